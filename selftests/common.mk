# SPDX-License-Identifier: GPL-2.0-only
# Each test directory's Makefile sets kselftest's variables, then includes this.
# Documentation/testing.md lists the variables.

include $(dir $(lastword $(MAKEFILE_LIST)))paths.mk

SUITE := $(notdir $(CURDIR))
OUTPUT := $(NMT_BUILD)/$(SUITE)
$(shell mkdir -p $(OUTPUT))

CFLAGS := $(TEST_CFLAGS) $(CFLAGS)
LOCAL_HDRS += $(TEST_HEADERS) $(wildcard *.h) $(wildcard $(HELPERS)) Makefile
LDFLAGS += -L$(NMT_PREFIX)/lib -Wl,-rpath,$(NMT_PREFIX)/lib -Wl,--as-needed
LDLIBS += $(wildcard $(HELPERS)) $(if $(wildcard $(NMT_PREFIX)/lib/libnmt.so),-lnmt) -ljson-c -lm

# For a run of nothing but "quick", ./run has only what that needs built.
ifdef NMT_ONLY_QUICK
TEST_GEN_FILES := $(if $(TEST_GEN_PROGS)$(TEST_PROGS),$(if $(QUICK),$(TEST_GEN_FILES)),$(TEST_GEN_FILES))
TEST_GEN_FILES := $(filter-out $(NOT_FOR_QUICK),$(TEST_GEN_FILES))
TEST_GEN_PROGS := $(filter $(QUICK),$(TEST_GEN_PROGS))
endif

include $(KSELFTEST)/lib.mk

# A rule that needs one of FETCH on the host has $(NMT_CACHE)/ITEM/recipe as a prerequisite.
all: $(FETCH:%=$(NMT_CACHE)/%/recipe)
$(NMT_CACHE)/%/recipe:
	$(NMT_TOP)/selftests/vm/fetch $*

.PRECIOUS: $(NMT_CACHE)/%/recipe

TIMEOUT ?= 300
programs = $(notdir $(TEST_GEN_PROGS) $(TEST_CUSTOM_PROGS) $(TEST_PROGS))
usual_kernels = $(if $(HOST_ONLY),host,$(filter-out host,$(KERNEL)))
# Both arm64 kernels answer to "6.12" and to "arm64".
kernel_names = $(KERNEL) $(if $(filter arm64%,$(KERNEL)),6.12 arm64)
runs_here = $(and $(filter $(kernel_names),$(or $(ONLY_ON_$1),$(ONLY_ON),$(usual_kernels))),\
		  $(if $(filter $(kernel_names),$(NOT_ON_$1) $(NOT_ON)),,yes))
groups = $(if $(LONG),long,$(if $(ON_REQUEST),,all)) \
	 $(if $(filter $1,$(QUICK)),quick) $(if $(filter $1,$(USUAL)),usual) \
	 $(if $(filter $1,$(HUNTS)),hunts)
is_wanted = $(filter $(call groups,$1) $(SUITE) $(SUITE)/ $(SUITE)/$1,$(TESTS))

# For ../run: "DIRECTORY/PROGRAM SECONDS" for each of TESTS that runs on KERNEL. A "+" marks FIRST.
list:
	@$(foreach p,$(programs),$(if $(and $(call runs_here,$p),$(call is_wanted,$p)),\
		echo $(if $(filter $p,$(FIRST)),+)$(SUITE)/$p $(or $(TIMEOUT_$p),$(TIMEOUT));)) :

.PHONY: list
