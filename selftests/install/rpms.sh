#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Installs, reinstalls and erases the RPM packages in dist/. The guest is Debian, so dependencies are not
# checked, and DKMS and systemctl are stand-ins that log how the scriptlets call them.

[[ -d /run/guest/changes ]] || { echo "This installs packages: use make test-install" >&2 && exit 1; }

# shellcheck source=selftests/install/steps.sh
. "$NMT_TOP/selftests/install/steps.sh"

release=$(uname -r)
packages=("$NMT_TOP"/dist/{nmt-dkms,nmtctl,libnmt,libnmt-devel}-"$version"-*.rpm)
libdir=$(rpm --eval '%{_libdir}')
# Debian's loader does not look there.
export LD_LIBRARY_PATH=$libdir
wanted=/etc/systemd/system/multi-user.target.wants/nmt-record@app.service
# An overlay of their own keeps the stand-ins from the other tests in this guest.
[[ ${1:-} == --unshared ]] || exec unshare --mount "$0" --unshared
cd /tmp || exit

rpm() {
	command rpm --dbpath /tmp/rpmdb "$@"
}

# The calls since the last look are just these, in this order.
calls_were() {
	diff <(printf '%s\n' "$@") calls
	: >calls
}

set_up() {
	mkdir -p stand-ins /run/systemd/system "${wanted%/*}"
	# shellcheck disable=SC2016
	printf '#!/bin/sh\necho "${0##*/} $*" >>/tmp/calls\n' |
		install -m 755 /dev/stdin stand-ins/dkms
	cp stand-ins/dkms stand-ins/systemctl
	mount -t overlay stand-ins -o lowerdir=/tmp/stand-ins:/usr/sbin /usr/sbin
	ln -s "$(realpath "$NMT_KDIR")" "/lib/modules/$release/build"
}

hold_what_make_installs() {
	rpm -qlp "${packages[@]}" | sed "s,^$libdir/,/usr/lib/,; s,\.gz$,," >packaged
	(cd "$NMT_PREFIX" && find . ! -type d -printf '/usr/%P\n') >installed
	(cd "$NMT_TOP" && find Kbuild VERSION dkms.conf module include -type f \
		! -name '*.o' ! -name '.*' -printf "/usr/src/nmt-$version/%p\n") >>installed
	[[ $(wc -l <installed) -gt 100 && $(grep -vxFf packaged installed) == '' ]]
	rpm -qp --provides "${packages[@]}" | grep '^libnmt\.so\.1'
	rpm -qp --requires "${packages[1]}" | grep '^libnmt\.so\.1'
}

install_packages() {
	rpm -i --nodeps "${packages[@]}"
	calls_were 'systemctl daemon-reload' "dkms add nmt/$version" "dkms install nmt/$version -k $release"
	grep -x "PACKAGE_VERSION=\"$version\"" "/usr/src/nmt-$version/dkms.conf"
	grep '^ExecStart=/usr/bin/nmtctl record ' /usr/lib/systemd/system/nmt-record@.service
	[[ -z $(compgen -G '/etc/systemd/system/*.wants/nmt-record*') ]]
}

work() {
	/usr/bin/nmtctl check
}

upgrade() {
	nmtctl load
	ln -s /usr/lib/systemd/system/nmt-record@.service $wanted
	rpm --reinstall --nodeps "${packages[@]}"
	grep -x "systemctl try-restart nmt-record@\*.service" calls
	sed -i /^systemctl/d calls
	calls_were "dkms remove nmt/$version --all" "dkms add nmt/$version" \
		"dkms install nmt/$version -k $release"
	[[ -L $wanted && -d /sys/module/nmt ]]
}

erase() {
	rpm -qa --qf '[%{FILENAMES}\n]' >files
	rpm -e --nodeps nmtctl libnmt-devel libnmt
	calls_were 'systemctl stop nmt-record@*.service' 'systemctl daemon-reload'
	rpm -e --nodeps nmt-dkms
	calls_were "dkms remove nmt/$version --all"
	[[ $(xargs ls -d <files 2>/dev/null | grep nmt) == '' ]]
	[[ ! -L $wanted && ! -d /sys/module/nmt && ! -e /run/nmt ]]
}

ktap_print_header
ktap_set_plan 6
for step in set_up hold_what_make_installs install_packages work upgrade erase; do
	check rpm "$step"
done
rm -r /run/systemd "/lib/modules/$release/build"
ktap_finished
