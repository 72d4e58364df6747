# SPDX-License-Identifier: GPL-2.0-only
TEST_GEN_PROGS := calls attribution streams lives endings last_states mid_attach
TEST_GEN_PROGS += joined_attach tables helper pages thp scale hooks tagged kernels
TEST_GEN_FILES := puppet puppet32 puppet-static stand_in
# The test needs stall_in_exec() to keep an attach waiting, which it does not on the newest kernel.
ONLY_ON_joined_attach := oldest 6.1 6.12
ONLY_ON_tagged := arm64
NOT_ON_thp := rt
TIMEOUT_scale := 600
QUICK := calls attribution streams lives endings last_states mid_attach tables helper pages hooks tagged
QUICK += kernels
USUAL := joined_attach thp

# When optimized, the harness forgets at a failed ASSERT which process is to tear down.
CFLAGS += -O0

include ../common.mk

$(OUTPUT)/puppet: LDLIBS :=
# The shared C library of 32-bit Arm cannot be loaded where pages are larger than 4 KiB.
$(OUTPUT)/puppet32: puppet.c $(LOCAL_HDRS)
	$(CC32) $(CFLAGS) $(if $(filter arm64,$(NMT_ARCH)),-static -z max-page-size=65536) $< -o $@
$(OUTPUT)/puppet-static: puppet.c $(LOCAL_HDRS)
	$(CC) $(CFLAGS) -static $< -o $@
