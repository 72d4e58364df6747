# SPDX-License-Identifier: GPL-2.0-only
# The store and `history`, on made-up services. ../services/recorder.py has the recorder itself.
HOST_ONLY := 1
TEST_PROGS := history.py trends.py durability.py
TEST_GEN_FILES := simulate

include ../common.mk
include simulate.mk
