# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# For ../fetch: an arm64 guest's root, and the tools that build for it. The cross compilers are
# unpacked too, since their packages cannot be installed beside gcc-multilib.

arm64_packages() {
	sed -n 's/^arm64-root://p' "$vm/packages"
	grep ^build: "$vm/packages" | grep -oE '[^ ]+-dev\b'
}

# Does what the tests need of the packages' installation scripts, which cannot run here.
configure_arm64_root() {
	local libs=root/usr/lib/aarch64-linux-gnu link

	cp root/usr/share/base-passwd/passwd.master root/etc/passwd
	cp root/usr/share/base-passwd/group.master root/etc/group
	echo '127.0.0.1 localhost' >root/etc/hosts
	ln -sfr root/usr/bin/mawk root/usr/bin/awk
	ln -sfr root/usr/bin/fakeroot-sysv root/usr/bin/fakeroot
	ln -sfr root/usr/lib/jvm/java-17-openjdk-arm64/bin/{java,jcmd} root/usr/bin
	ln -sfr $libs/blas/libblas.so.3 $libs/lapack/liblapack.so.3 $libs
	ln -s ../arm-linux-gnueabihf/lib root/usr/lib/arm-linux-gnueabihf
	ln -s arm-linux-gnueabihf/ld-linux-armhf.so.3 root/usr/lib
	# The linker follows these on the host.
	find root/usr/lib/aarch64-linux-* -lname '/*' | while read -r link; do
		ln -sfnr "root$(readlink "$link")" "$link"
	done
	/usr/bin/python3 -m compileall -qq -x '/tests?/' -s root -p / root/usr/lib/python3{,.11} || true
}

arm64_root() {
	local deb dir

	use_suite bookworm arm64
	mkdir -p debs/partial root/usr/{bin,sbin,lib}
	for dir in bin sbin lib; do
		ln -s usr/$dir root/$dir
	done
	# shellcheck disable=SC2046
	apt-get "${apt[@]}" -o "Dir::Cache::Archives=$PWD/debs" -o Debug::NoLocking=1 install -y \
		--download-only --no-install-recommends $(arm64_packages)
	for deb in debs/*.deb; do
		dpkg --fsys-tarfile "$deb" | tar -x -C root --keep-directory-symlink --no-same-owner \
			--exclude=./usr/share/{doc,info,locale,man} --exclude=jmods
	done
	rm -r debs
	configure_arm64_root
}

# Makes bin/$1, which runs the rest of the arguments and then its own.
wrapper() {
	printf '#!/bin/sh\nexec %s "$@"\n' "${*:2}" >"bin/$1"
	chmod +x "bin/$1"
}

arm64_toolchain() {
	local sysroot=$cache/root-arm64/root target=aarch64-linux-gnu tool
	local run="env 'LD_LIBRARY_PATH=$PWD/root/usr/lib/x86_64-linux-gnu' '$PWD/root/usr/bin'"

	use_suite bookworm
	unpack {gcc-12,cpp-12,binutils}-{$target,arm-linux-gnueabihf} g++-12-$target \
		{libgcc-12-dev,libgcc-s1}-{arm64,armhf}-cross {libstdc++-12-dev,libstdc++6,libasan8}-arm64-cross \
		{libc6,libc6-dev,linux-libc-dev}-armhf-cross
	mkdir bin
	for tool in ar as ld nm objcopy objdump readelf strip; do
		wrapper $target-$tool "$run/$target-$tool"
		ln -s $target-$tool bin/$tool
	done
	wrapper $target-gcc-12 "$run/$target-gcc-12"
	wrapper gcc "$run/$target-gcc-12 '--sysroot=$sysroot'"
	wrapper g++ "$run/$target-g++-12 '--sysroot=$sysroot'"
	ln -s gcc bin/cc
	wrapper gcc32 "$run/arm-linux-gnueabihf-gcc-12 '--sysroot=$PWD/root'"
	wrapper clang "/usr/bin/clang --target=$target '--sysroot=$sysroot' '--gcc-toolchain=$PWD/root/usr'"
	sed -E "s, /usr/(include|lib)/, $sysroot/usr/\1/,g; s,-L/usr/,-L$sysroot/usr/,g; s,:/usr/lib/,:$sysroot/usr/lib/,g" \
		"$sysroot/usr/lib/aarch64-linux-musl/musl-gcc.specs" >musl.specs
	wrapper musl-gcc "$run/$target-gcc-12 -specs '$PWD/musl.specs'"
	wrapper pkg-config "env 'PKG_CONFIG_SYSROOT_DIR=$sysroot'" \
		"'PKG_CONFIG_LIBDIR=$sysroot/usr/lib/$target/pkgconfig' /usr/bin/pkg-config"
	wrapper go env GOARCH=arm64 /usr/bin/go
	wrapper rustc "env 'LD_LIBRARY_PATH=$cache/rust-arm64/root/usr/lib/x86_64-linux-gnu'" \
		"'$cache/rust-arm64/root/usr/bin/rustc' --sysroot '$cache/rust-arm64/root/usr'" \
		--target aarch64-unknown-linux-gnu
}

# A standard library serves only the compiler that built it, so both are Debian's.
arm64_rust() {
	use_suite bookworm
	unpack rustc libstd-rust-1.63
	use_suite bookworm arm64
	unpack libstd-rust-dev
}
