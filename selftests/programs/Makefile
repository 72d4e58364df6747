# SPDX-License-Identifier: GPL-2.0-only
# Workloads for ../cli and the demo. They are built as distributions build: no frame pointers.
TEST_GEN_FILES := leaks leaks-static leaks-32 plugin.so plugin-other.so plugin-stripped.so Leaky.class
SIGNED := $(if $(filter arm64,$(NMT_ARCH)),leaks-signed leaks-signed-b)
TEST_GEN_FILES += $(SIGNED)
NOT_FOR_QUICK := Leaky.class

include ../common.mk

CFLAGS += -O2 -fomit-frame-pointer -fno-optimize-sibling-calls -fno-ipa-icf
LEAKS := leaks.c cases.c culprits.c leaks.h

$(OUTPUT)/leaks-static: FLAVOUR := -static -DNO_DLOPEN
$(OUTPUT)/leaks-32: CC := $(CC32)
$(OUTPUT)/leaks-signed: FLAVOUR := -mbranch-protection=standard
$(OUTPUT)/leaks-signed-b: FLAVOUR := -march=armv8.3-a -mbranch-protection=pac-ret+leaf+b-key
$(addprefix $(OUTPUT)/,leaks leaks-static leaks-32 $(SIGNED)): $(LEAKS) Makefile
	$(CC) $(CFLAGS) $(FLAVOUR) -o $@ $(filter %.c,$^)

$(OUTPUT)/plugin-other.so: FLAVOUR := -Dplugin_leak=impost_leak
$(OUTPUT)/plugin.so $(OUTPUT)/plugin-other.so: plugin.c leaks.h Makefile
	$(CC) $(CFLAGS) $(FLAVOUR) -shared -fPIC -Wl,--build-id=0x0123456789abcdef -o $@ $<

$(OUTPUT)/plugin-stripped.so: $(OUTPUT)/plugin.so
	objcopy --only-keep-debug --compress-debug-sections $< $(@D)/plugin.debug
	objcopy --strip-all --add-gnu-debuglink=$(@D)/plugin.debug $< $@

$(OUTPUT)/Leaky.class: Leaky.java
	javac -d $(@D) $<
