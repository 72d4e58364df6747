# SPDX-License-Identifier: GPL-2.0-only
# nmtctl on live processes. The workloads are in ../programs.
TEST_PROGS := stacks.py hostile.py stuck.py parser.py field.py answer.py runtimes.py commands.py errors.py
TEST_GEN_FILES := direct trap.so
QUICK := stacks.py
ONLY_ON_parser.py := 6.12
ONLY_ON_answer.py := 6.12

include ../common.mk

$(OUTPUT)/trap.so: trap.c Makefile
	$(CC) $(CFLAGS) -shared -fPIC -o $@ $< -lelf
