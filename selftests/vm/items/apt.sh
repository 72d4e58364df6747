# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# For ../fetch: packages from Debian's archive, with no root and nothing installed.

# Points apt at a private, current index of bullseye, bookworm, bookworm-backports or trixie. $2 is
# the packages' architecture, if it is not amd64.
use_suite() {
	local state=$cache/apt/$1${2:+-$2} architecture=${2:-amd64} main security
	local deb="deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"

	main=$(main_mirror)
	security=$(mirror bookworm-security)
	mkdir -p "$state/lists/partial"
	{
		echo "$deb $main $1 main"
		case $1 in
		bullseye | bookworm) echo "$deb ${security:-$main-security} $1-security main" ;;
		trixie) printf '%s\n' {"$deb","${deb/deb/deb-src}"}" $main trixie-backports main" ;;
		esac
	} >"$state/sources.list"
	apt=(-qq -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state"
		-o Dir::State::Status=/dev/null -o "Dir::Etc::SourceList=$state/sources.list"
		-o Dir::Etc::SourceParts=/dev/null -o Dir::Etc::PreferencesParts=/dev/null
		-o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
		-o "APT::Sandbox::User=$(id -un)" -o Acquire::Retries=3 -o Acquire::Languages=none)
	[[ $1 != trixie ]] || apt+=(-o APT::Default-Release=trixie-backports)
	flock "$state/lock" apt-get "${apt[@]}" update
}

# Unpacks packages into ./root.
unpack() {
	local deb

	apt-get "${apt[@]}" download "$@"
	for deb in *.deb; do
		dpkg -x "$deb" root
		rm "$deb"
	done
}

# The dependencies of package $1 whose names match $2.
depends() {
	apt-cache "${apt[@]:1}" depends "$1" | sed -n 's/.*Depends: //p' | grep -E "$2"
}
