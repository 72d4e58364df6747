# SPDX-License-Identifier: GPL-2.0-only
# simulate is linked with the parts of nmtctl that need no module.
TOOL := $(NMT_TOP)/userspace/nmtctl
BUILT := $(NMT_BUILD)/../userspace
PARTS := $(wildcard $(patsubst %,$(TOOL)/%/*.c,analysis format profile store util)) \
	 $(TOOL)/cli/present.c $(TOOL)/cli/recording.c
OBJECTS := $(wildcard $(PARTS:$(TOOL)/%.c=$(BUILT)/obj/nmtctl/%.o) $(BUILT)/gen/*.o $(BUILT)/obj/nmtctl/format/*.o)

$(OUTPUT)/simulate: $(NMT_TOP)/selftests/store/simulate.c $(OBJECTS)
	$(CC) $(CFLAGS) -I$(TOOL) $^ -o $@ -lsqlite3 -llzma -ljson-c -lprotobuf-c -lz -lunistring -lm
