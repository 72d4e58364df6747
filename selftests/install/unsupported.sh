#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# usage: unsupported.sh [CASE...]
# The hook that installing a kernel runs must succeed, also if nmt cannot support that kernel.
# shellcheck disable=SC2317

[[ -d /run/guest/changes ]] || { echo "This installs a module: use make test-install" >&2 && exit 1; }

# shellcheck disable=SC1091
. "$KSELFTEST/kselftest/ktap_helpers.sh"

release=$(uname -r)
source=/usr/src/nmt-0.0
config=$NMT_KDIR/include/config/auto.conf
cd /tmp || exit

set_up() {
	dpkg -x "$NMT_CACHE"/dkms/*.deb dkms
	cp -r dkms/{etc,usr} /
	mkdir -p /var/lib/dkms $source
	ln -s "$(realpath "$NMT_KDIR")" "/lib/modules/$release/build"
	cp -r "$NMT_TOP"/{Kbuild,VERSION,module,include} $source
	sed 's/#MODULE_VERSION#/0.0/' "$NMT_TOP/dkms.conf" >$source/dkms.conf
	echo 'sign_file=/absent' >/etc/dkms/framework.conf
	dkms add nmt/0.0
}

a_kernel_that_lacks_an_option_is_installed() {
	sed -i.whole /CONFIG_KPROBES=/d "$config"
	/etc/kernel/postinst.d/dkms "$release"
	mv "$config.whole" "$config"
	grep -r --include=make.log 'it needs CONFIG_KPROBES' /var/lib/dkms/nmt
	dkms unbuild nmt/0.0
}

one_for_which_it_does_not_compile_gets_a_module_that_says_so() {
	# A missing header stops the compiler at once, which saves minutes under emulation.
	sed -i '1i #include "a later kernel"' $source/module/compat/probes.c
	/etc/kernel/postinst.d/dkms "$release"
	if insmod "/lib/modules/$release/updates/dkms/nmt.ko"; then false; fi
	dmesg | grep 'nmt: this version did not compile for this kernel'
	grep -r --include=make.log 'a later kernel' /var/lib/dkms/nmt
}

but_make_install_is_told() {
	dkms unbuild nmt/0.0
	if NMT_MUST_BUILD=1 dkms build nmt/0.0; then false; fi
	grep 'a later kernel' /var/lib/dkms/nmt/0.0/build/make.log
}

tear_down() {
	dkms remove nmt/0.0 --all
	rm -rf $source /var/lib/dkms "/lib/modules/$release/build"
	find dkms/{etc,usr} ! -type d -printf '/%p\n' | sed 's,^/dkms,,' | xargs rm
}

cases=(set_up a_kernel_that_lacks_an_option_is_installed
	one_for_which_it_does_not_compile_gets_a_module_that_says_so but_make_install_is_told tear_down)
(($# == 0)) || cases=(set_up "$@" tear_down)
ktap_print_header
ktap_set_plan ${#cases[@]}
for name in "${cases[@]}"; do
	(set -ex -o pipefail && "$name") 2>&1 | sed -u 's/^/# /'
	if ((PIPESTATUS[0])); then
		ktap_test_fail "$name"
	else
		ktap_test_pass "$name"
	fi
done
ktap_finished
