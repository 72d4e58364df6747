# SPDX-License-Identifier: GPL-2.0-only
TEST_PROGS := preload.py life.py probes.py library.py runtimes.py mounts.py
TEST_GEN_FILES := blocks blocks-own objects.so tags Buffers.class
QUICK := life.py library.py

include ../common.mk

# Each function keeps its name and its frame, and each call to the allocator is really made.
CFLAGS += -fomit-frame-pointer -fno-optimize-sibling-calls -fno-ipa-icf -fno-builtin
BLOCKS := blocks.c family.c threads.c life.c self.c blocks.h Makefile

$(OUTPUT)/blocks-own: bump.c
$(OUTPUT)/blocks $(OUTPUT)/blocks-own: $(BLOCKS) $(TEST_HEADERS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) -lnmt

$(OUTPUT)/objects.so: objects.cc Makefile
	$(CXX) $(filter-out -D%,$(CFLAGS)) -std=c++17 -shared -fPIC -o $@ $<

$(OUTPUT)/tags: $(NMT_TOP)/userspace/examples/tags.c
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $< -lnmt

$(OUTPUT)/Buffers.class: Buffers.java
	javac -d $(@D) $<
