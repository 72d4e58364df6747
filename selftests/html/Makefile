# SPDX-License-Identifier: GPL-2.0-only
HOST_ONLY := 1
TEST_PROGS := reports.py

include ../common.mk
