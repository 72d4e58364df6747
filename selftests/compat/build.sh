#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What decides how the module is built, and whether: run-probes and check-kernel.
# shellcheck disable=SC2317

# shellcheck disable=SC1091
. "$KSELFTEST/kselftest/ktap_helpers.sh"

compat=$NMT_TOP/module/compat
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work" || exit

cat >probes.c <<'END'
#include "kernel.h"
#define DECLARED(name) _Static_assert(sizeof(__typeof__(name) *), "")
#ifdef NMT_HAVE_OLD
DECLARED(old);
#else
enum { old };
#endif
#ifdef NMT_HAVE_NEW
DECLARED(new);
DECLARED(unrelated);
#else
enum { new };
#endif
#ifdef NMT_EXPORTS_old
#endif
#ifdef NMT_EXPORTS_new
#endif
END
printf '0x1\told\tvmlinux\n0x2\tnew_one\tvmlinux\n' >symvers

# Probes a kernel whose header is $2, with the compiler $1.
probe() {
	echo "$2" >kernel.h
	sh "$compat/run-probes" probes.c symvers "$1" | cut -d' ' -f2 | xargs
}

probes_choose_with_each_compiler() {
	for compiler in gcc clang; do
		[[ $(probe $compiler 'int old(void);') == 'NMT_HAVE_OLD NMT_EXPORTS_old' ]]
		[[ $(probe $compiler 'int new(void), unrelated;') == 'NMT_HAVE_NEW NMT_EXPORTS_old' ]]
	done
}

a_probe_that_fails_for_another_reason_stops_the_build() {
	for header in 'int new(void);' '#include "absent.h"' 'int old(void) oops;'; do
		if probe gcc "$header" 2>errors; then false; fi
		grep 'neither branch of a probe' errors
	done
}

# Makes the headers of release $1, with the usual options as the sed script $2 changes them.
headers() {
	mkdir -p kernel/include/{config,generated}
	echo "#define UTS_RELEASE \"$1\"" >kernel/include/generated/utsrelease.h
	printf 'CONFIG_%s=y\n' X86_64 DYNAMIC_FTRACE{,_WITH_REGS} KPROBES PERF_EVENTS UPROBES CGROUPS |
		sed "${2:-}" >kernel/include/config/auto.conf
	printf '0x1\tmmput_async\tvmlinux\n' >kernel/Module.symvers
}

is_accepted() {
	[[ $(sh "$compat/check-kernel" kernel) == '' ]]
}

is_refused_for() {
	local line

	line=$(sh "$compat/check-kernel" kernel)
	[[ $line == *"$1"* && $line != *$'\n'* ]]
}

supported_kernels_are_built_for() {
	for release in 5.10.0-46-amd64 5.14.0-570.el9.x86_64 5.15.0-130-generic 6.12.0-55.el10 10.1; do
		headers $release
		is_accepted
	done
	headers 6.12.1-arm64 's/X86_64/ARM64/; s/_REGS/_ARGS/'
	is_accepted
}

other_kernels_are_refused_with_one_line() {
	for release in 4.18.0-553.el8.x86_64 5.4.0-200-generic 5.9.16; do
		headers $release
		is_refused_for '5.10 or later'
	done
	headers 6.12.1 s/X86_64/PPC64/
	is_refused_for 'x86-64 or arm64'
	for option in DYNAMIC_FTRACE DYNAMIC_FTRACE_WITH_REGS KPROBES PERF_EVENTS UPROBES CGROUPS; do
		headers 6.12.1 "/_$option=/d"
		is_refused_for "CONFIG_$option"
	done
	headers 6.12.1 '1a CONFIG_LTO=y'
	is_refused_for CONFIG_LTO
	headers 5.15.0-25-generic
	printf '0x1\tmmput\tvmlinux\n' >kernel/Module.symvers
	is_refused_for mmput_async
}

cases=(probes_choose_with_each_compiler a_probe_that_fails_for_another_reason_stops_the_build
	supported_kernels_are_built_for other_kernels_are_refused_with_one_line)
ktap_print_header
ktap_set_plan ${#cases[@]}
for name in "${cases[@]}"; do
	(set -ex -o pipefail && "$name") &>log
	status=$?
	if ((status)); then
		sed 's/^/# /' log
		ktap_test_fail "$name"
	else
		ktap_test_pass "$name"
	fi
done
ktap_finished
