# SPDX-License-Identifier: GPL-2.0-only
# Stacks and names for Go, for musl, and for programs whose symbols or text are not where they were.
include go.mk

LEAKS := $(addprefix leak-,glibc one-segment musl musl-static musl-bare)
GO_PROGRAMS := $(addprefix go-,$(GO_FLAVOURS))
TEST_GEN_PROGS := derived_rules
TEST_PROGS := go.py native.py
TEST_GEN_FILES := $(LEAKS) leak-mini $(GO_PROGRAMS)
ONLY_ON := 6.12
ONLY_ON_derived_rules := host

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

.PHONY: FORCE
