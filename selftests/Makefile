# SPDX-License-Identifier: GPL-2.0-only
# Builds every directory here that has a Makefile. vm/build calls this, after building libnmt.

include paths.mk

SUITES := $(patsubst %/Makefile,%,$(wildcard */Makefile))
HOST := $(patsubst %/Makefile,%,$(shell grep -ls '^HOST_ONLY' */Makefile))
# ./run builds these only when it runs them, since they fetch whole runtimes.
LONG := $(patsubst %/Makefile,%,$(shell grep -ls '^LONG' */Makefile))
# The benchmarks count x86 instructions.
GUEST := $(filter-out $(HOST) $(LONG) $(if $(filter arm64,$(NMT_ARCH)),bench),$(SUITES))
HELPER_OBJECTS := $(patsubst %.c,$(NMT_BUILD)/%.o,$(wildcard lib/*.c))

all: $(SUITES)
guest: $(GUEST)

$(SUITES): $(if $(HELPER_OBJECTS),$(HELPERS))
	$(MAKE) -C $@ all

$(HELPERS): $(HELPER_OBJECTS)
	$(RM) $@
	$(AR) rcs $@ $^

# Its stacks are walked without tables, where a stray frame pointer makes a new site at each call.
$(NMT_BUILD)/lib/churn.o: TEST_CFLAGS += -fno-omit-frame-pointer

$(NMT_BUILD)/lib/%.o: lib/%.c $(TEST_HEADERS)
	mkdir -p $(@D)
	$(CC) $(TEST_CFLAGS) -c $< -o $@

list:
	@for suite in $(SUITES); do \
		$(MAKE) -C $$suite list || exit; \
	done

.PHONY: all guest list $(SUITES)
