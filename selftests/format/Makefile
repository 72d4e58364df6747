# SPDX-License-Identifier: GPL-2.0-only
HOST_ONLY := 1
TEST_GEN_PROGS := layout
TEST_PROGS := usage.sh load.sh text.sh diff.sh exports.sh names.sh series.sh
TEST_GEN_FILES := render

include ../common.mk

OBJECTS := $(addprefix $(NMT_BUILD)/../userspace/,gen $(addprefix obj/nmtctl/,analysis format profile util))
$(OUTPUT)/render: $(filter-out %/categories.o %/stack_rules.o,$(wildcard $(addsuffix /*.o,$(OBJECTS))))
$(OUTPUT)/render: CFLAGS += -I$(NMT_TOP)/userspace/nmtctl
$(OUTPUT)/render: LDLIBS += -lprotobuf-c -lz -lunistring
