# SPDX-License-Identifier: GPL-2.0-only
# Each NAME_fuzz.c is a libFuzzer harness. It is linked with what it uses of nmtctl and libnmt,
# and starts from seeds/NAME/ and NAME.dict where they exist. To give one more sources or flags,
# add prerequisites or FUZZ_CFLAGS for $(OUTPUT)/NAME_fuzz at the end of this file.
HOST_ONLY := 1
TEST_PROGS := quick.sh
TIMEOUT := 600
TEST_GEN_FILES := $(basename $(wildcard *_fuzz.c))

include ../common.mk

PARTS := $(OUTPUT)/userspace/parts
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
# Debian 11's clang knows only this older name of -fsanitize-ignorelist.
SANITIZE += -fsanitize-blacklist=$(CURDIR)/unchecked.txt
FUZZ_CFLAGS := -Wall -D_GNU_SOURCE $(addprefix -I$(NMT_TOP)/,userspace/nmtctl include include/uapi)
# Debian 11's clang would otherwise fold the made-up addresses into relocations that cannot hold them.
FUZZ_CFLAGS += -fPIE

$(PARTS).a: FORCE
	@$(MAKE) -s -C $(NMT_TOP)/userspace O=$(@D) CC=clang CPPFLAGS= LDFLAGS= \
		CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' $@

$(TEST_GEN_FILES): $(OUTPUT)/%: %.c $(PARTS).a
	clang $(FUZZ_CFLAGS) $(SANITIZE) -fsanitize=fuzzer -o $@ $(filter %.c,$^) $(PARTS).a \
		$$(cat $(PARTS).libs)

.PHONY: FORCE

# Small ELF files: 64-bit with .eh_frame, 32-bit, and with compressed .debug_frame.
ELF_SEEDS := $(addprefix $(OUTPUT)/seeds/table/,amd64 i386 debug-frame)
$(OUTPUT)/table_fuzz: $(ELF_SEEDS)
$(OUTPUT)/seeds/table/i386: FLAVOUR := -m32 -gdwarf-4 -Wl,-soname,ld-linux.so.2,-e,plugin_entry
$(OUTPUT)/seeds/table/debug-frame: FLAVOUR := -fno-asynchronous-unwind-tables -gz
$(ELF_SEEDS): ../programs/plugin.c
	@mkdir -p $(@D)
	$(CC) -O2 -g1 -shared -fPIC -nostdlib -Wl,-z,noseparate-code,-z,norelro $(FLAVOUR) -o $@ $<

# And one with inlined calls, some of which have no mangled name.
$(OUTPUT)/table_fuzz: $(OUTPUT)/seeds/table/inlined
$(OUTPUT)/seeds/table/inlined: ../cli/inlined.cc
	@mkdir -p $(@D)
	$(CC) -std=c++17 -O2 -g -fno-exceptions -shared -fPIC -nostdlib -Wl,-z,noseparate-code -o $@ $<

# One with MiniDebugInfo, and one of Go's.
$(OUTPUT)/table_fuzz: $(OUTPUT)/seeds/table/mini $(OUTPUT)/seeds/table/go
$(OUTPUT)/seeds/table/mini: $(OUTPUT)/seeds/table/amd64
	xz --check=none <$< >$(OUTPUT)/mini.xz
	objcopy --strip-all --add-section .gnu_debugdata=$(OUTPUT)/mini.xz $< $@

$(OUTPUT)/go_fuzz: $(OUTPUT)/seeds/go/pie
$(OUTPUT)/seeds/go/pie $(OUTPUT)/seeds/table/go: go_seed.S
	@mkdir -p $(@D)
	$(CC) -s -shared -nostdlib -Wl,-z,noseparate-code,-z,norelro -o $@ $<

$(OUTPUT)/code_fuzz: $(OUTPUT)/seeds/code/amd64 $(OUTPUT)/seeds/code/i386
$(OUTPUT)/seeds/code/%: $(OUTPUT)/seeds/table/%
	@mkdir -p $(@D)
	objcopy -O binary --only-section .text $< $@

include ../unit/module.mk
$(OUTPUT)/walker_fuzz $(OUTPUT)/runtimes_fuzz: $(MODULE_SOURCES) $(MODULE_HEADERS)
$(OUTPUT)/walker_fuzz $(OUTPUT)/runtimes_fuzz: FUZZ_CFLAGS += $(MODULE_CFLAGS)

$(OUTPUT)/jvm_fuzz: $(OUTPUT)/jvm_tables
$(OUTPUT)/jvm_fuzz: FUZZ_CFLAGS += -DJVM_TABLES='"$(OUTPUT)/jvm_tables"'
$(OUTPUT)/jvm_tables: jvm_tables.c
	$(CC) -O1 -fno-pie -static -nostdlib -Wl,-Ttext-segment=0,-e,start -o $@ $<
