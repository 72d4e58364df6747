# SPDX-License-Identifier: GPL-2.0-only
HOST_ONLY := 1
TEST_GEN_PROGS := layout categories
TEST_PROGS := usage.py load.py text.py diff.py answer.py exports.py names.py series.py cgroup.py
TEST_PROGS += pages.py members.py progress.py
TEST_GEN_FILES := render

include ../common.mk

# These two are linked with the parts of nmtctl that need no module.
TOOL := $(NMT_TOP)/userspace/nmtctl
BUILT := $(NMT_BUILD)/../userspace
SOURCES := $(wildcard $(patsubst %,$(TOOL)/%/*.c,analysis format profile util)) $(TOOL)/cli/present.c
LINKED := $(OUTPUT)/render $(OUTPUT)/categories
$(LINKED): $(wildcard $(SOURCES:$(TOOL)/%.c=$(BUILT)/obj/nmtctl/%.o) $(BUILT)/gen/*.o)
$(LINKED): CFLAGS += -I$(TOOL)
$(LINKED): LDLIBS += -lprotobuf-c -lz -lunistring
