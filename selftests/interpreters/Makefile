# SPDX-License-Identifier: GPL-2.0-only
# Python and Java frames, with Debian's runtimes. ../interpreter_versions runs the same on others.
TEST_PROGS := python.py java.py arrays.py
TEST_GEN_FILES := Traced.class
QUICK := python.py
USUAL := java.py
HUNTS := $(TEST_PROGS)
NOT_FOR_QUICK := Traced.class
ONLY_ON_java.py := 6.12
ONLY_ON_arrays.py := 6.12

include ../common.mk

$(OUTPUT)/Traced.class: Traced.java
	javac --release 11 -encoding UTF-8 -d $(@D) $<
