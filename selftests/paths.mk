# SPDX-License-Identifier: GPL-2.0-only
# Where the tests' sources and results are, and how their C is compiled.

NMT_TOP := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))..)
NMT_BUILD := $(shell $(NMT_TOP)/selftests/vm/where build)/selftests
NMT_PREFIX := $(dir $(NMT_BUILD))prefix
NMT_CACHE := $(shell $(NMT_TOP)/selftests/vm/where cache)
KSELFTEST := $(NMT_CACHE)/kselftest/tools/testing/selftests

HELPERS := $(NMT_BUILD)/lib/libhelpers.a
TEST_HEADERS := $(wildcard $(addprefix $(NMT_TOP)/,selftests/lib/*.h include/*.h include/uapi/*/*.h))
TEST_CFLAGS := -O2 -g -Wall -pthread -D_GNU_SOURCE= -isystem $(KSELFTEST) \
	       $(addprefix -I$(NMT_TOP)/,include include/uapi selftests/lib)
