# SPDX-License-Identifier: GPL-2.0-only
TEST_GEN_PROGS := hazards storms limits recovery neighbours overnight faults shortage
ONLY_ON_faults := debug
ONLY_ON_overnight := 6.12
TIMEOUT_faults := 900
FIRST := shortage
QUICK := hazards storms limits
USUAL := shortage recovery

# When optimized, the harness forgets at a failed ASSERT which process is to tear down.
CFLAGS += -O0

include ../common.mk

$(OUTPUT)/storms: storm.c workloads.c clients.c upsets.c
