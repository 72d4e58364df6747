# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# For ./run: each machine_ARCH() fetches what that kind of guest needs, completes $qemu and
# $cmdline, and names the strip that knows its module.

# /dev/kvm can exist where guests do not run, so boot a kernel as far as its missing root, once.
kvm_works() {
	local verdict
	verdict=$cache/kvm-$(</proc/sys/kernel/random/boot_id)

	[[ -w /dev/kvm ]] || return
	if [[ ! -s $verdict ]]; then
		timeout --foreground -s KILL 10 "${qemu[@]}" -accel kvm -cpu host -smp 2 -m 1G \
			-append "$cmdline" -serial "file:$tmp/probe" &>/dev/null || true
		grep -cs 'Unable to mount root' "$tmp/probe" >"$verdict" || echo 0 >"$verdict"
	fi
	(($(<"$verdict")))
}

# $1 is the CPU's model.
emulate() {
	if ((icount)); then
		qemu+=(-accel tcg -icount "shift=0,sleep=off" -cpu "${NMT_CPU:-$1}" -smp 1)
	else
		qemu+=(-accel "tcg,thread=multi" -cpu "${NMT_CPU:-$1}" -smp "$cpus")
	fi
}

machine_x86() {
	local usr=$cache/qemu/root/usr

	"$vm/fetch" qemu
	qemu=("$usr/bin/qemu-system-x86_64" -L "$usr/share/qemu" -L "$usr/share/seabios" -M q35 "${qemu[@]}")
	# Under emulation the watchdog distrusts the TSC.
	cmdline+=" console=ttyS0 tsc=reliable no_timer_check"
	strip="strip"
	if ((!icount)) && { [[ ${NMT_ACCEL:-} == kvm ]] || { [[ ! ${NMT_ACCEL:-} ]] && kvm_works; }; }; then
		qemu+=(-accel kvm -cpu "${NMT_CPU:-host}" -smp "$cpus")
	else
		emulate qemu64,+smap,+smep,+ssse3,+sse4.1,+sse4.2,+popcnt,+rdrand,+rdtscp
	fi
}

# shellcheck disable=SC2034
machine_arm64() {
	"$vm/fetch" qemu-arm64 root-arm64 cross-arm64
	qemu=("$cache/qemu-arm64/root/usr/bin/qemu-system-aarch64" -M "virt,gic-version=3" "${qemu[@]}")
	cmdline+=" console=ttyAMA0 cryptomgr.notests"
	strip=$cache/cross-arm64/bin/strip
	# Return addresses are signed, with QEMU's own algorithm, which costs far less than Arm's.
	emulate max,pauth-impdef=on,sve=off,sme=off,lpa2=off
}
