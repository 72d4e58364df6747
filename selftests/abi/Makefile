# SPDX-License-Identifier: GPL-2.0-only
TEST_GEN_PROGS := layout layout32 structs structs32 errors access free_log redirect fuzz
QUICK := structs errors access free_log redirect fuzz
USUAL := layout layout32 structs32

# When optimized, the harness forgets at a failed ASSERT which process is to tear down.
CFLAGS += -O0

include ../common.mk

HELPERS32 := $(addprefix ../lib/,basics.c compare.c device.c machine.c stub.c suite.c target.c view.c)

$(OUTPUT)/layout32: layout.c $(LOCAL_HDRS)
	$(CC32) $(CFLAGS) $< -o $@

# 32-bit Arm has only mmap2.
$(OUTPUT)/structs32: structs.c $(LOCAL_HDRS)
	$(CC32) $(CFLAGS) $(if $(filter arm64,$(NMT_ARCH)),-DSYS_mmap=SYS_mmap2) $< $(HELPERS32) -o $@
