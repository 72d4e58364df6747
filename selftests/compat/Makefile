# SPDX-License-Identifier: GPL-2.0-only
TEST_PROGS := build.sh
HOST_ONLY := 1

include ../common.mk
