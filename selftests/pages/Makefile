# SPDX-License-Identifier: GPL-2.0-only
# Who touched the pages, who shares them, and who had them at the peak and at the end.
TEST_GEN_PROGS := touches counts reaped huge
TEST_PROGS := field.py huge_field.py
TEST_GEN_FILES := grower
NOT_ON_reaped := oldest
NOT_ON_huge := rt
NOT_ON_huge_field.py := rt
QUICK := touches counts reaped huge
USUAL := field.py huge_field.py
HUNTS := $(TEST_PROGS)

# When optimized, the harness forgets at a failed ASSERT which process is to tear down.
CFLAGS += -O0

include ../common.mk

$(OUTPUT)/grower: LDLIBS := -lpthread
