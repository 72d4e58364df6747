# SPDX-License-Identifier: GPL-2.0-only
HOST_ONLY := 1
TEST_PROGS := reports.py timeline.py
TEST_GEN_FILES := simulate

include ../common.mk
include ../store/simulate.mk
