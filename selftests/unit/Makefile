# SPDX-License-Identifier: GPL-2.0-only
HOST_ONLY := 1
TEST_GEN_PROGS := ledger_test blocks_test sites_test peaks_test unwind_test runtimes_test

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

$(TEST_GEN_PROGS): $(OBJECTS)

# Counts from an older build would be refused, noisily.
$(shell $(RM) $(OUTPUT)/*.gcda)

coverage: all
	@for test in $(TEST_GEN_PROGS); do $$test >/dev/null || exit; done
	@gcov -n $(OUTPUT)/*.gcda | awk -f coverage.awk

.PHONY: coverage
