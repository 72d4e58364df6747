# SPDX-License-Identifier: GPL-2.0-only
# How the module's ledger and unwinder are compiled in user space, with the kernel's own lists and
# trees from tools/.
KTOOLS := $(KSELFTEST)/../..
MODULE_SOURCES := $(wildcard $(addprefix $(NMT_TOP)/module/,ledger/*.c unwind/*.c arch/x86/*.c)) \
		  $(NMT_TOP)/selftests/unit/env.c $(KTOOLS)/lib/rbtree.c
MODULE_HEADERS := $(wildcard $(addprefix $(NMT_TOP)/,module/*.h module/*/*.h module/arch/*/*.h \
						     selftests/unit/*.h))
MODULE_CFLAGS := -fno-strict-aliasing -isystem $(KTOOLS)/include -iquote $(NMT_TOP)/module \
		 -I$(NMT_TOP)/selftests/unit
