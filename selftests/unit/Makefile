# SPDX-License-Identifier: GPL-2.0-only
HOST_ONLY := 1
X86_PROGS := ledger_test blocks_test sites_test peaks_test unwind_test runtimes_test
TEST_GEN_PROGS := $(X86_PROGS) arm64_test

include ../common.mk
include module.mk

OBJECTS := $(patsubst %.c,$(OUTPUT)/%.o,$(notdir $(MODULE_SOURCES)))
CFLAGS += $(MODULE_CFLAGS) -O1 --coverage -fsanitize=address,undefined -fno-sanitize-recover=all
# The harness leaves each test by _exit(), which would skip the leak check and the counts.
CFLAGS += -D_exit=exit
LDLIBS :=
vpath %.c $(sort $(dir $(MODULE_SOURCES)))

$(OUTPUT)/%.o: %.c $(MODULE_HEADERS) $(TEST_HEADERS)
	$(CC) $(CFLAGS) -c $(abspath $<) -o $@

$(addprefix $(OUTPUT)/,$(X86_PROGS)): $(OBJECTS)

# The walker again, with arm64's frames.
ARM64_SOURCES := $(wildcard $(addprefix $(NMT_TOP)/module/,unwind/*.c arch/arm64/*.c)) env.c
ARM64_OBJECTS := $(patsubst %.c,$(OUTPUT)/arm64/%.o,$(notdir $(ARM64_SOURCES)))
$(OUTPUT)/arm64_test: private CFLAGS += -DCONFIG_ARM64
$(OUTPUT)/arm64_test: $(ARM64_OBJECTS) $(OUTPUT)/rbtree.o

$(OUTPUT)/arm64/%.o: %.c $(MODULE_HEADERS) $(TEST_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -DCONFIG_ARM64 -c $(abspath $(filter %/$*.c $*.c,$(ARM64_SOURCES))) -o $@

$(OUTPUT)/arm64/unwind.o: $(NMT_TOP)/module/arch/arm64/unwind.c

# Counts from an older build would be refused, noisily.
$(shell $(RM) $(OUTPUT)/*.gcda $(OUTPUT)/arm64/*.gcda)

coverage: all
	@for test in $(TEST_GEN_PROGS); do $$test >/dev/null || exit; done
	@gcov -n $(OUTPUT)/*.gcda | awk -f coverage.awk

.PHONY: coverage
