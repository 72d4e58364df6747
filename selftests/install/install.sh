#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Installs nmt as a user would, from a clone of the last commit and then from the packages in
# dist/, uses it with its source gone, and checks that uninstalling leaves nothing.

[[ -d /run/guest/changes ]] || { echo "This installs a module: use make test-install" >&2 && exit 1; }

# It hides the checkout, which others in this guest still need.
[[ ${1:-} == --unshared ]] || exec unshare --mount "$0" --unshared

# shellcheck source=selftests/install/steps.sh
. "$NMT_TOP/selftests/install/steps.sh"

cache=$(realpath "$NMT_PREFIX/../../..")
test_module=$NMT_KO
unset NMT_KO
# With ccache, the second way of installing reuses what the first has compiled.
PATH=/usr/lib/ccache:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
export DEBIAN_FRONTEND=noninteractive CCACHE_DIR=/tmp/ccache CCACHE_DEPEND=1 PYTHONDONTWRITEBYTECODE=1
cd /tmp || exit

# The files that this guest has added, less the records that dpkg, DKMS and the linker keep.
added_files() {
	find /run/guest/changes \( ! -type c ! -type d -o -type d -iname '*nmt*' \) -printf '/%P\n' |
		grep -vE '^/(var/(log|cache/(ldconfig|man|debconf))/|etc/ld.so.cache|var/lib/dkms/mok\.)' |
		grep -vE '^/var/lib/dpkg/([^/]*|(triggers|updates)/.*)$' | sort
}

# A machine with DKMS and its kernel's headers, and no sign of this checkout or its build.
set_up() {
	rm "$test_module"
	depmod
	ln -s "$(realpath "$NMT_KDIR")" "/lib/modules/$(uname -r)/build"
	rm -f /var/lib/man-db/auto-update
	dpkg -i "$cache"/dkms/*.deb
	cp "$NMT_TOP"/dist/*_"$version"_{all,"$(dpkg --print-architecture)"}.deb .
	git config --global safe.directory '*'
	git clone -q --bare "file://$NMT_TOP" nmt.git
	mount -t tmpfs hidden "$NMT_PREFIX/.."
	mount -t tmpfs hidden "$NMT_TOP"
	added_files >before
}

install_packages() {
	dpkg -i ./*.deb
}

install_clone() {
	git clone -q file:///tmp/nmt.git clone
	make -C clone -j"$(nproc)" install
	rm -r clone
}

loads_only_on_first_use() {
	local size

	[[ ! -d /sys/module/nmt ]]
	[[ $(grep -rlw nmt /etc/modules* /usr/lib/modules-load.d 2>/dev/null) == '' ]]
	sleep 600 &>/dev/null &
	until [[ $(</proc/$!/stat) == *'(sleep) S'* ]]; do sleep 1; done
	sleep 1
	size=$(awk '$1 == "VmSize:" { print $2 }' /proc/$!/status)
	nmtctl snapshot --pid $! --format json | jq -e ".total.reserved == $size * 1024"
	kill $!
	[[ $(modinfo -n nmt) == */updates/dkms/* ]]
}

tracks_malloc() {
	nmtctl run --malloc=exact --format json -o run.json -- \
		python3 -c 'import ctypes; ctypes.CDLL(None).malloc(50000000)'
	jq -e '.total.malloc >= 50000000 and .total.malloc < 60000000' run.json
	nmtctl run --malloc -- true
}

has_one_version() {
	[[ $(modinfo -F version nmt) == "$version" ]]
	[[ $(pkg-config --modversion libnmt) == "$version" ]]
	nmtctl --version | grep -wF "$version"
}

has_library_and_manual() {
	local prefix

	printf '#include <libnmt.h>\nint main(void) { return 0; }\n' >user.c
	# shellcheck disable=SC2046
	gcc user.c -Wl,--no-as-needed $(pkg-config --cflags --libs libnmt) -o user
	./user
	prefix=$(dirname "$(command -v nmtctl)")/..
	ls "$prefix"/share/man/man8/nmtctl.8* "$prefix/share/bash-completion/completions/nmtctl"
	grep "^ExecStart=$(command -v nmtctl) record " "$prefix/lib/systemd/system/nmt-record@.service"
	[[ -z $(compgen -G '/etc/systemd/system/*.wants/nmt-record*') ]]
}

uninstall_packages() {
	dpkg --purge nmt-dkms nmtctl libnmt-dev libnmt1
}

uninstall_clone() {
	git clone -q file:///tmp/nmt.git clone
	make -C clone uninstall
}

leaves_nothing() {
	added_files | diff before -
	[[ ! -d /sys/module/nmt && ! -e /run/nmt && $(dkms status nmt) == '' ]]
}

ktap_print_header
ktap_set_plan 15
check guest set_up
for way in clone packages; do
	for step in "install_$way" loads_only_on_first_use tracks_malloc has_one_version \
		has_library_and_manual "uninstall_$way" leaves_nothing; do
		check "$way" "$step"
	done
done
ktap_finished
