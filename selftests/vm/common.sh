# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
# Where things are, for the scripts that run on the host.

set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

vm=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
top=$(realpath "$vm/../..")
cache=$(realpath -m "${NMT_CACHE:-$HOME/.cache/nmt}")
# Checkouts share the cache, and each has a build directory of its own inside it.
builds=$cache/build/$(basename "$top" | tr -cd '[:alnum:]')-$(cksum <<<"$top" | cut -d' ' -f1)
kernels=(oldest 6.1 6.12 6.18 rt latest debug kcsan arm64 arm64-16k)

# These scripts start builds of their own, which a calling make's variables must not reach.
unset MAKEFLAGS MAKELEVEL MFLAGS

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

check_kernel() {
	[[ " ${kernels[*]} " == *" $1 "* ]] || die "no kernel named '$1': choose from ${kernels[*]}"
}

# Chooses the machine that is built for and run, x86 or arm64, here and in the scripts that this one
# starts.
use_arch() {
	export NMT_ARCH=$1
	case $1 in
	x86) build=$builds guest_root=/ ;;
	arm64) build=$builds/arm64 guest_root=$cache/root-arm64/root ;;
	*) die "no architecture named '$1': set NMT_ARCH to x86 or arm64" ;;
	esac
}
use_arch "${NMT_ARCH:-x86}"

use_arch_of() {
	case $1 in
	arm64*) use_arch arm64 ;;
	*) use_arch x86 ;;
	esac
}

# The environment of the tests, as NAME=VALUE lines. Debian's programs come before local ones.
test_environment() {
	echo "PATH=$build/prefix/bin:$cache/tools/bin:/usr/sbin:/usr/bin:/sbin:/bin:$PATH"
	echo "NMT_TOP=$top"
	echo "NMT_BUILD=$build/selftests"
	echo "NMT_PREFIX=$build/prefix"
	echo "NMT_CACHE=$cache"
	echo "NMT_RELEASE=$cache/release"
	echo "KSELFTEST=$cache/kselftest/tools/testing/selftests"
	echo "LANG=C.UTF-8"
}

# The address that apt's own configuration has for a suite.
mirror() {
	# shellcheck disable=SC2016
	apt-get indextargets --no-release-info --format '$(REPO_URI)' \
		"Release: $1" 'Component: main' | sed -n '1s,/$,,p'
}

main_mirror() {
	local main=${NMT_MIRROR:-$(mirror "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)")}

	[[ $main ]] || die "apt's sources name no Debian mirror: set NMT_MIRROR to one"
	echo "$main"
}
