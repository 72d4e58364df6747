# SPDX-License-Identifier: GPL-2.0-only
# The checks of ../interpreters, on other versions of Python and Java.
LONG := 1
TEST_PROGS := python.py java.py
TEST_GEN_FILES := Traced.class
FETCH := $(addprefix conda-python-,3.7 3.8 3.9 3.10 3.12 3.13 3.14 3.15) \
	 $(addprefix conda-python-freethreading-,3.13 3.14) $(addprefix conda-openjdk-,8 11 21 23 25)
TIMEOUT := 1800

include ../common.mk

$(OUTPUT)/Traced.class: ../interpreters/Traced.java
	javac --release 11 -encoding UTF-8 -d $(@D) $<
