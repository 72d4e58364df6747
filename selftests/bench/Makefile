# SPDX-License-Identifier: GPL-2.0-only
# The programs that ./run measures, and a test of how it judges its figures.
TEST_PROGS := verdicts.py
ONLY_ON := 6.1
TEST_GEN_FILES := workload libstacks.so meter again Job.class Deep.class

include ../common.mk

# Each function keeps a frame of its own, and only an unwind table leads out of it.
FRAMES := -fomit-frame-pointer -fno-optimize-sibling-calls -fno-ipa-icf
SOURCES := $(filter-out %/meter.c %/again.c,$(wildcard workload/*.c))
HEADERS := $(wildcard workload/*.h)

$(OUTPUT)/workload: $(SOURCES) $(HEADERS) Makefile
	$(CC) $(CFLAGS) $(FRAMES) $(SOURCES) -o $@

$(OUTPUT)/libstacks.so: workload/stacks.c $(HEADERS) Makefile
	$(CC) $(CFLAGS) $(FRAMES) -shared -fPIC $< -o $@

$(OUTPUT)/meter: workload/meter.c $(HEADERS) Makefile
	$(CC) $(CFLAGS) $< -o $@

$(OUTPUT)/again: workload/again.c Makefile
	$(CC) $(CFLAGS) -static $< -o $@

$(OUTPUT)/%.class: workload/%.java
	javac -XDignore.symbol.file -d $(OUTPUT) $<
