# SPDX-License-Identifier: GPL-2.0-only
TEST_GEN_PROGS := hazards storms limits recovery neighbours overnight faults shortage
TEST_GEN_FILES := soaker
ONLY_ON_faults := debug
ONLY_ON_overnight := 6.12
TIMEOUT_faults := 900
FIRST := shortage
QUICK := hazards storms limits
USUAL := shortage recovery
NOT_FOR_QUICK := soaker

# When optimized, the harness forgets at a failed ASSERT which process is to tear down.
CFLAGS += -O0

include ../common.mk

$(OUTPUT)/storms $(OUTPUT)/soaker: storm.c workloads.c clients.c upsets.c
