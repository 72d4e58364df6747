# SPDX-License-Identifier: GPL-2.0-only
# --malloc on programs and allocators that were not written for these tests.
LONG := 1
FETCH := servers conda-libjemalloc-5.3.1 conda-gperftools-2.18
TEST_PROGS := programs.py allocators.py
TIMEOUT := 1800

include ../common.mk
