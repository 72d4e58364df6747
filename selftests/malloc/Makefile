# SPDX-License-Identifier: GPL-2.0-only
TEST_GEN_PROGS := rounds
TEST_PROGS := run.py redirect.py undo.py unchanged.py life.py probes.py library.py runtimes.py
TEST_PROGS += mounts.py
TEST_GEN_FILES := blocks blocks-own objects.so own_new.so plugin.so bump.so busy tags Buffers.class
TEST_GEN_FILES += session session-musl session-asan keeper
QUICK := life.py library.py undo.py
USUAL := rounds redirect.py
HUNTS := redirect.py unchanged.py mounts.py
NOT_FOR_QUICK := busy keeper Buffers.class

include ../common.mk

# Each function keeps its name and its frame, and each call to the allocator is really made.
CFLAGS += -fomit-frame-pointer -fno-optimize-sibling-calls -fno-ipa-icf -fno-builtin
BLOCKS := blocks.c family.c threads.c life.c self.c redirects.c blocks.h Makefile

$(OUTPUT)/blocks-own: bump.c
$(OUTPUT)/blocks $(OUTPUT)/blocks-own: $(BLOCKS) $(TEST_HEADERS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) -lnmt

$(OUTPUT)/objects.so $(OUTPUT)/own_new.so: $(OUTPUT)/%.so: %.cc Makefile
	$(CXX) $(filter-out -D%,$(CFLAGS)) -std=c++17 -shared -fPIC -o $@ $<

$(OUTPUT)/plugin.so $(OUTPUT)/bump.so: $(OUTPUT)/%.so: %.c Makefile
	$(CC) $(CFLAGS) -shared -fPIC -o $@ $<

$(OUTPUT)/busy: busy.cc Makefile
	$(CXX) -O2 -Wall -std=c++17 -pthread -o $@ $<

$(OUTPUT)/session-musl: CC := musl-gcc
$(OUTPUT)/session-asan: SANITIZER := -fsanitize=address
$(OUTPUT)/session $(OUTPUT)/session-musl $(OUTPUT)/session-asan: session.c Makefile
	$(CC) -O2 -Wall -fno-builtin -fno-optimize-sibling-calls $(SANITIZER) -o $@ $<

$(OUTPUT)/keeper: keeper.rs $(RUST)
	MAKEFLAGS= rustc -O -o $@ $<

TOOL := $(NMT_TOP)/userspace/nmtctl
TOOL_PARTS := $(addprefix $(TOOL)/,capture/redirect.c binary/redirect_plan.c binary/child.c \
	binary/sandbox.c util/alloc.c util/message.c util/name.c util/progress.c) \
	$(wildcard $(TOOL)/../sampler/plan/*.c)
$(OUTPUT)/redirect.o: $(TOOL_PARTS)
	$(CC) $(CFLAGS) -I$(TOOL) -I$(TOOL)/.. -ffunction-sections -r -Wl,--gc-sections,-u,redirect_process -o $@ $^
	objcopy --strip-unneeded --keep-global-symbol=redirect_process $@

$(OUTPUT)/rounds: CFLAGS += -I$(TOOL)
$(OUTPUT)/rounds: LDLIBS += -lunistring
$(OUTPUT)/rounds: $(OUTPUT)/redirect.o

$(OUTPUT)/tags: $(NMT_TOP)/userspace/examples/tags.c
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $< -lnmt

$(OUTPUT)/Buffers.class: Buffers.java
	javac -d $(@D) $<
