# SPDX-License-Identifier: GPL-2.0-only
# The error of the estimates of touched, over enough runs to judge it.
LONG := 1
TEST_PROGS := touched.sh
TIMEOUT := 1800

include ../common.mk
