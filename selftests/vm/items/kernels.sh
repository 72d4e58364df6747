# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# For ../fetch: the guests' kernels.

# Kept from each stock kernel, with whatever they depend on.
guest_modules=(virtio_pci virtio_console virtio_blk 9pnet_virtio 9p overlay loop ext4 crc32c_generic)
# Kept too, for single tests. A cached kernel serves if it has at least these, so checkouts whose
# lists differ can share it. The kernels debug and kcsan have none of them.
test_modules=(btrfs xxhash_generic blake2b_generic fuse)

# Takes the image and the guest's modules out of ./root.
keep_kernel() {
	local release=$1 modules

	modules=$(find root -type d -path "*/lib/modules/$release")
	mv "$(find root -type f -name 'vmlinuz*' -size +1M)" vmlinuz
	depmod -b "${modules%/lib/modules/*}" "$release"
	mkdir modules
	cp "$modules"/modules.{builtin,builtin.modinfo,order} modules
	modprobe -C /dev/null -d "${modules%/lib/modules/*}" -S "$release" -qa --show-depends \
		"${guest_modules[@]}" "${test_modules[@]}" >needed || true
	printf '%s\n' "${test_modules[@]}" >test_modules
	awk '$1 == "insmod" { print $2 }' needed | sort -u | xargs cp -t modules
	find modules -name '*.xz' -exec xz -d {} +
	rm -r needed "$modules"
}

# A stock kernel, through its meta-package, since exact versions leave the archive. The
# arguments are the suite, the kernel's flavour, and its architecture if that is not amd64.
stock() {
	local headers release kbuild

	use_suite "$1" "${3:-}"
	headers=$(depends "linux-headers-$2" '^linux-headers-')
	release=${headers#linux-headers-}
	kbuild=$(depends "$headers" '^linux-kbuild-')
	# shellcheck disable=SC2046
	unpack "$headers" $(depends "$headers" '^linux-(headers|base)-') "linux-image-$release" \
		$(depends "linux-image-$release" '^linux-(binary|modules)-')
	# kbuild's programs run on the host.
	[[ ! ${3:-} ]] || use_suite "$1"
	unpack "$kbuild"
	keep_kernel "$release"
	echo "$release" >release
	ln -s "root/usr/src/$headers" build
	sed -i "s,\([ =]\)/usr/src/,\1$PWD/root/usr/src/," build/Makefile
	# With this present kbuild would want pahole, to add BTF to the module.
	rm -f build/vmlinux
}

# trixie's compiler and kbuild programs need its C library, so each gets a wrapper that uses it.
trixie_toolchain() {
	local libs=$PWD/root/usr/lib/x86_64-linux-gnu gcc program

	gcc=$(depends "linux-headers-$(<release)" '^gcc-' | grep -o 'gcc-[0-9]*')
	unpack {gcc,cpp}-"${gcc#gcc-}"-x86-64-linux-gnu libc6 libelf1t64 libisl23 libmpc3 libmpfr6
	find "$PWD"/root/usr/{bin,libexec,lib/linux-kbuild-*} -type f -executable -print0 |
		while read -rd '' program; do
			cmp -sn 4 "$program" /bin/sh || continue
			mv "$program" "$program.elf"
			printf '#!/bin/sh\nexec %q --library-path %q --argv0 %q %q "$@"\n' \
				"$libs/ld-linux-x86-64.so.2" "$libs" "$program" "$program.elf" >"$program"
			chmod +x "$program"
		done
	ln -s root/usr/bin bin
}

# A series that trixie-backports has left behind, such as 6.18. The archive keeps its image and its
# source but not its headers, so they are made here. They have no Module.symvers.
superseded() {
	local release version

	use_suite trixie
	release=$(apt-cache "${apt[@]:1}" pkgnames "linux-image-$1." |
		sed -n 's/^linux-image-\(.*+deb13-amd64\)$/\1/p' | sort -V | tail -n 1)
	[[ $release ]] || die "trixie-backports no longer has a kernel $1"
	version=$(apt-cache "${apt[@]:1}" show "linux-image-$release" | sed -n 's/^Version: //p')
	unpack "linux-image-$release"
	apt-get "${apt[@]}" source --tar-only --download-only --only-source "linux=$version"
	mkdir build bin
	tar -xf linux_*.orig.tar.xz -C build --strip-components=1 --exclude='*/drivers/*.[ch]'
	rm linux_*
	cp "$(find root -type f -name "config-$release")" build/.config
	echo "+${release#*+}" >build/localversion
	keep_kernel "$release"
	echo "$release" >release
	# Kconfig drops BTF if it finds no pahole, and struct module would then differ from the image's.
	# No BTF is made, so the version is all that is asked of it.
	awk -F= '$1 == "CONFIG_PAHOLE_VERSION" { printf "#!/bin/sh\necho v%d.%d\n", $2 / 100, $2 % 100 }' \
		build/.config >bin/pahole
	chmod +x bin/pahole
	PATH=$PWD/bin:$PATH make -sC build -j"$(nproc)" CONFIG_DEBUG_INFO_BTF= olddefconfig modules_prepare
	echo 'export KBUILD_MODPOST_WARN := 1' >>build/Makefile
}

own_options() {
	grep -h ^CONFIG "$vm/base.config" "$vm/$1.config"
}

# Builds the kernel named $1 from source. The other arguments are for make.
own_kernel() {
	mkdir build modules
	tar -xf "$cache/source/linux.tar.xz" -C build --strip-components=1
	own_options "$1" >options
	make -sC build KCONFIG_ALLCONFIG="$PWD/options" allnoconfig
	if grep -vxFf build/.config options; then
		die "the kernel did not take these options of base.config and $1.config"
	fi
	echo "Building the $1 kernel: up to 20 minutes of CPU time" >&2
	make -sC build -j"$(nproc)" "${@:2}" bzImage modules
	cp build/arch/x86/boot/bzImage vmlinuz
	cp build/include/config/kernel.release release
	cp build/modules.{builtin,builtin.modinfo,order} modules
}
