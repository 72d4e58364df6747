# SPDX-License-Identifier: GPL-2.0-only
# nmtctl on live processes. The workloads are in ../programs.
TEST_PROGS := stacks.py hostile.py stuck.py parser.py field.py answer.py runtimes.py commands.py errors.py
TEST_PROGS += inlined.py unattended.py own.py large_pages.py check.py untested.py
INLINED := $(addprefix inlined-,gcc dwarf4 lto clang $(if $(filter arm64,$(NMT_ARCH)),,32))
TEST_GEN_FILES := direct trap.so $(INLINED) overnight
QUICK := stacks.py
USUAL := field.py answer.py commands.py errors.py inlined.py hostile.py own.py
HUNTS := answer.py inlined.py unattended.py large_pages.py
NOT_FOR_QUICK := $(INLINED)
ONLY_ON_parser.py := 6.12
ONLY_ON_answer.py := 6.12
ONLY_ON_inlined.py := 6.12
ONLY_ON_own.py := 6.12
ONLY_ON_untested.py := 6.12
ONLY_ON_unattended.py := oldest 6.12
ONLY_ON_large_pages.py := 6.12
TIMEOUT_unattended.py := 600

include ../common.mk

$(OUTPUT)/overnight: CFLAGS += -O2 -fomit-frame-pointer

$(OUTPUT)/trap.so: trap.c Makefile
	$(CC) $(CFLAGS) -shared -fPIC -o $@ $< -lelf

$(OUTPUT)/inlined-dwarf4: FLAVOUR := -gdwarf-4 -gz -ffunction-sections -Wl,--gc-sections
$(OUTPUT)/inlined-lto: FLAVOUR := -flto
$(OUTPUT)/inlined-clang: CC := clang
$(OUTPUT)/inlined-32: CC := $(CC32)
$(addprefix $(OUTPUT)/,$(INLINED)): inlined.cc Makefile
	$(CC) -std=c++17 -O2 -g -fno-exceptions -fno-optimize-sibling-calls $(FLAVOUR) -o $@ $<
