# SPDX-License-Identifier: GPL-2.0-only
# Where the tests' sources and results are, and how their C is compiled.

NMT_TOP := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))..)
NMT_BUILD := $(shell $(NMT_TOP)/selftests/vm/where build)/selftests
NMT_PREFIX := $(dir $(NMT_BUILD))prefix
NMT_CACHE := $(shell $(NMT_TOP)/selftests/vm/where cache)
KSELFTEST := $(NMT_CACHE)/kselftest/tools/testing/selftests

# The compiler of 32-bit programs, and rustc's cache item, for the architecture that vm/build chose.
ifeq ($(NMT_ARCH),arm64)
CC32 := gcc32
RUST := $(NMT_CACHE)/rust-arm64/recipe
else
CC32 := gcc -m32 -idirafter /usr/include/x86_64-linux-gnu
endif

HELPERS := $(NMT_BUILD)/lib/libhelpers.a
TEST_HEADERS := $(wildcard $(addprefix $(NMT_TOP)/,selftests/lib/*.h include/*.h include/uapi/*/*.h))
TEST_CFLAGS := -O2 -g -Wall -pthread -D_GNU_SOURCE= -isystem $(KSELFTEST) \
	       $(addprefix -I$(NMT_TOP)/,include include/uapi selftests/lib)
