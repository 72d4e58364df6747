# SPDX-License-Identifier: GPL-2.0-only
# Stacks and names for Go, for musl, and for programs whose symbols or text are not where they were.
include go.mk

LEAKS := $(addprefix leak-,glibc one-segment musl musl-static musl-bare)
GO_PROGRAMS := $(addprefix go-,$(GO_FLAVOURS))
TEST_GEN_PROGS := derived_rules $(if $(filter arm64,$(NMT_ARCH)),,cfi_rows derived_rules_arm64 arm64_rules)
TEST_PROGS := go.py native.py
TEST_GEN_FILES := $(LEAKS) leak-mini $(GO_PROGRAMS)
ONLY_ON := 6.12
ONLY_ON_cfi_rows := host
ONLY_ON_derived_rules := host
ONLY_ON_derived_rules_arm64 := host
ONLY_ON_arm64_rules := host
USUAL := go.py
HUNTS := go.py native.py

# Debian 11's Go has no generics, and its C library is too old for the cross compiler.
ifdef NMT_OLDEST_ROOT
TEST_GEN_PROGS := derived_rules cfi_rows
TEST_GEN_FILES :=
endif

include ../common.mk

GO := go
$(addprefix $(OUTPUT)/,$(GO_PROGRAMS)): $(GO_SOURCES) go.mk
	$(go_build)

$(OUTPUT)/leak-musl $(OUTPUT)/leak-musl-%: CC := musl-gcc
$(OUTPUT)/leak-musl-static: FLAVOUR := -static
$(OUTPUT)/leak-musl-bare: FLAVOUR := -g0 -Os -fno-asynchronous-unwind-tables
$(OUTPUT)/leak-one-segment: FLAVOUR := -no-pie -Wl,-z,noseparate-code
$(addprefix $(OUTPUT)/,$(LEAKS)): leak.c Makefile
	$(CC) -O2 -g -Wall -D_GNU_SOURCE -pthread $(FLAVOUR) -o $@ $<

# Stripped, with MiniDebugInfo.
$(OUTPUT)/leak-mini: $(OUTPUT)/leak-glibc
	objcopy --only-keep-debug $< $@.symbols
	objcopy --strip-debug $@.symbols
	xz --force $@.symbols
	objcopy --strip-all --add-section .gnu_debugdata=$@.symbols.xz $< $@

PARTS := $(abspath $(NMT_BUILD)/../userspace/parts)
$(PARTS).a: FORCE
	@$(MAKE) -s -C $(NMT_TOP)/userspace O=$(@D) PREFIX=$(NMT_PREFIX) $@

$(OUTPUT)/derived_rules: derived_rules.c $(PARTS).a
	$(CC) $(CFLAGS) -I$(NMT_TOP)/userspace/nmtctl -o $@ $< $(PARTS).a $$(cat $(PARTS).libs)

ARM64_ROOT := $(if $(NMT_OLDEST_ROOT),,$(NMT_CACHE)/root-arm64)
$(OUTPUT)/cfi_rows: cfi_rows.c $(PARTS).a $(OUTPUT)/cfi_rare.so $(ARM64_ROOT:=/recipe)
	$(CC) $(CFLAGS) -I$(NMT_TOP)/userspace/nmtctl -o $@ $< $(PARTS).a $$(cat $(PARTS).libs) \
		-DRARE='"$(OUTPUT)/cfi_rare.so"' $(ARM64_ROOT:%=-DARM64_ROOT='"%/root"')

$(OUTPUT)/cfi_rare.so: cfi_rare.S
	$(CC) -nostdlib -shared -o $@ $<

# arm64's rules, on this host. Their objects take the place of the host's own in the archive.
ARM64_DIR := $(NMT_TOP)/userspace/nmtctl/arch
ARM64_OBJECTS := $(patsubst %.c,$(OUTPUT)/arm64/%.o,code_rules.c $(notdir $(wildcard $(ARM64_DIR)/arm64/*.c)))
ARM64_CFLAGS := -DNMT_FOR_ARM64 -I$(NMT_TOP)/userspace/nmtctl -isystem /usr/include/capstone
ARM64_LINK = $(CC) $(CFLAGS) $(ARM64_CFLAGS) -o $@ $< $(ARM64_OBJECTS) $(PARTS).a $$(cat $(PARTS).libs)
vpath %.c $(ARM64_DIR) $(ARM64_DIR)/arm64

$(OUTPUT)/arm64/%.o: %.c $(wildcard $(ARM64_DIR)/*.h $(ARM64_DIR)/arm64/*.h) $(TEST_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(ARM64_CFLAGS) -c -o $@ $<

$(OUTPUT)/derived_rules_arm64: derived_rules.c $(ARM64_OBJECTS) $(PARTS).a $(NMT_CACHE)/root-arm64/recipe
	$(ARM64_LINK) -DARM64_ROOT='"$(NMT_CACHE)/root-arm64/root"'

$(OUTPUT)/arm64_rules: arm64_rules.c $(ARM64_OBJECTS) $(PARTS).a $(OUTPUT)/arm64_frames.so
	$(ARM64_LINK) -DFRAMES='"$(OUTPUT)/arm64_frames.so"'

$(OUTPUT)/arm64_frames.so: arm64_frames.S $(NMT_CACHE)/cross-arm64/recipe
	PATH=$(NMT_CACHE)/cross-arm64/bin:$$PATH gcc -nostdlib -shared -o $@ $<

.PHONY: FORCE
