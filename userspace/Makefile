# SPDX-License-Identifier: GPL-2.0-only
#
# nmtctl, libnmt, the sampler and the library that asks for it. Sources are found by wildcard.
#
#   make [O=DIR]     build in DIR (default ./build), laid out as bin/ and lib/
#   make install     [PREFIX=/usr/local] [LIBDIR=PREFIX/lib] [DESTDIR=] [RUNPATH=no]
#   make uninstall | clean | tidy
#
# nmtctl finds its libraries relative to itself, so an installed tree can be moved.
# RUNPATH=no leaves libnmt to the system's search path, as distributions prefer.

O		?= build
PREFIX		?= /usr/local
BINDIR		?= $(PREFIX)/bin
LIBDIR		?= $(PREFIX)/lib
INCLUDEDIR	?= $(PREFIX)/include
DATADIR		?= $(PREFIX)/share
UNITDIR		?= $(PREFIX)/lib/systemd/system
RUNPATH		?= yes

CFLAGS		?= -O2 -g
PKG_CONFIG	?= pkg-config
PROTOC_C	?= protoc-c
CLANG_TIDY	?= clang-tidy
INSTALL		?= install

VERSION		:= $(file <../VERSION)
SONAME		:= libnmt.so.1
relative	= $(shell realpath -ms --relative-to='$(1)' '$(2)')
BIN_TO_LIB	:= $(call relative,$(BINDIR),$(LIBDIR))
LIB_OUT		:= $(abspath $(O)/bin/$(BIN_TO_LIB))

PACKAGES	:= json-c libprotobuf-c zlib libdw libelf libkmod capstone liblzma sqlite3
TOOL_LIBS	:= $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -lunistring -liberty -lm -ldl -pthread
NMT_CPPFLAGS	:= -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I../include -I../include/uapi \
		   -DNMT_VERSION='"$(VERSION)"'
TOOL_CPPFLAGS	:= -Inmtctl -I. -isystem $(O)/gen -DNMT_BIN_TO_LIB='"$(BIN_TO_LIB)"' \
		   $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES)))
NMT_CFLAGS	:= -std=gnu11 -Wall -Wextra -Wshadow -Wmissing-prototypes
# For code that runs in any process, with no library, whatever flags the rest is built with. The
# sampler's operator new depends on its last call being a jump.
BARE_CFLAGS	:= -O2 -fPIC -fvisibility=hidden -ffreestanding -fno-stack-protector -U_FORTIFY_SOURCE \
		   -fasynchronous-unwind-tables -foptimize-sibling-calls -mgeneral-regs-only

# The folder under nmtctl/arch/, named as the kernel names it.
TOOL_CPU	:= $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
TOOL_ARCH	:= $(patsubst aarch64,arm64,$(patsubst x86_64,x86,$(TOOL_CPU)))
ifeq ($(TOOL_ARCH),arm64)
# GCC's atomics would call libgcc.
BARE_CFLAGS	+= -mno-outline-atomics -mbranch-protection=bti
endif

TOOL_SRCS	:= $(wildcard nmtctl/*/*.c nmtctl/arch/$(TOOL_ARCH)/*.c)
LIB_SRCS	:= $(wildcard libnmt/*.c)
PRELOAD_SRCS	:= $(wildcard preload/*.c)
PLAN_SRCS	:= $(wildcard sampler/plan/*.c)
SAMPLER_SRCS	:= $(wildcard sampler/*.c) $(PLAN_SRCS)
PAGE		:= nmtctl/format/page
PROTOS		:= $(wildcard nmtctl/format/*.proto)
GEN_SRCS	:= $(PROTOS:nmtctl/format/%.proto=$(O)/gen/%.pb-c.c)

TOOL_OBJS	:= $(TOOL_SRCS:%.c=$(O)/obj/%.o) $(PLAN_SRCS:%.c=$(O)/obj/%.o) $(GEN_SRCS:.c=.o) \
		   $(O)/gen/page.o
LIB_OBJS	:= $(LIB_SRCS:%.c=$(O)/obj/%.o) $(O)/obj/libnmt/sampler_image.o
PRELOAD_OBJS	:= $(PRELOAD_SRCS:%.c=$(O)/obj/%.o)
SAMPLER_OBJS	:= $(SAMPLER_SRCS:%.c=$(O)/obj/image/%.o) $(O)/obj/image/entry.o
OBJS		:= $(TOOL_OBJS) $(LIB_OBJS) $(PRELOAD_OBJS) $(SAMPLER_OBJS)

TOOL		:= $(O)/bin/nmtctl
LIB		:= $(if $(LIB_SRCS),$(LIB_OUT)/$(SONAME))
SAMPLER		:= $(O)/obj/image/nmt-sampler
PRELOAD		:= $(if $(PRELOAD_SRCS),$(LIB_OUT)/nmt/libnmt-malloc.so)

ifeq ($(RUNPATH),yes)
TOOL_LDFLAGS	:= -Wl,--enable-new-dtags,-rpath,'$$ORIGIN/$(BIN_TO_LIB)'
endif

ifeq ($(V),1)
say		:= @:
else
say		:= @printf '  %-7s %s\n'
Q		:= @
endif

all: $(TOOL) $(LIB) $(PRELOAD)

# Everything is rebuilt when a setting that ends up in the binaries changes.
SETTINGS	:= $(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $(VERSION) $(BIN_TO_LIB) $(RUNPATH)
ifneq ($(strip $(SETTINGS)),$(strip $(file <$(O)/settings)))
.PHONY: $(O)/settings
endif
$(O)/settings:
	@mkdir -p $(@D)
	@printf '%s\n' '$(subst ','\'',$(SETTINGS))' >$@

$(TOOL_OBJS): PART_FLAGS := $(TOOL_CPPFLAGS)
$(LIB_OBJS): PART_FLAGS := -fPIC -fno-plt
$(PRELOAD_OBJS): override CFLAGS := $(BARE_CFLAGS)
$(SAMPLER_OBJS): override CFLAGS := $(BARE_CFLAGS) -Isampler
$(O)/obj/libnmt/sampler_image.o: PART_FLAGS := -DSAMPLER_FILE='"$(SAMPLER)"'
$(O)/gen/page.o: PART_FLAGS := -DPAGE_FILE='"$(O)/gen/page.html"'
$(OBJS): $(O)/settings Makefile
$(TOOL_OBJS): | $(GEN_SRCS)

define compile
$(say) CC $<
@mkdir -p $(@D)
$(Q)$(CC) $(NMT_CPPFLAGS) $(CPPFLAGS) $(NMT_CFLAGS) $(CFLAGS) $(PART_FLAGS) -MMD -MP -c -o $@ $<
endef

$(O)/obj/%.o: %.c
	$(compile)

$(O)/obj/image/%.o: %.c
	$(compile)

$(O)/obj/image/entry.o: sampler/arch/$(TOOL_ARCH)/entry.S
	$(compile)

$(O)/obj/libnmt/sampler_image.o: libnmt/sampler_image.S $(SAMPLER)
	$(compile)

$(SAMPLER): sampler/sampler.lds.S $(SAMPLER_OBJS)
	$(say) LD $@
	$(Q)$(CC) $(NMT_CPPFLAGS) -E -P -o $@.lds $<
	$(Q)$(CC) -nostdlib -shared -o $@ $(SAMPLER_OBJS) \
		-Wl,-T,$@.lds,-Bsymbolic,--no-undefined,--build-id,--eh-frame-hdr,-z,max-page-size=4096

$(O)/gen/%.o: $(O)/gen/%.c
	$(compile)

$(O)/gen/page.o: $(PAGE)/template.S $(O)/gen/page.html
	$(compile)

$(O)/gen/page.html: $(PAGE)/assemble $(wildcard $(addprefix $(PAGE)/*.,html css js))
	$(say) GEN $@
	@mkdir -p $(@D)
	$(Q)$< >$@

$(O)/gen/%.pb-c.c: nmtctl/format/%.proto
	$(say) PROTOC $<
	@mkdir -p $(@D)
	$(Q)$(PROTOC_C) --proto_path=$(<D) --c_out=$(@D) $<

$(TOOL): $(TOOL_OBJS) $(LIB)
	$(say) LD $@
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) $(TOOL_LDFLAGS) -o $@ -Wl,--as-needed $^ $(TOOL_LIBS)

$(LIB_OUT)/$(SONAME): $(LIB_OBJS) libnmt/libnmt.map
	$(say) LD $@
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME) \
		-Wl,--version-script=libnmt/libnmt.map -o $@ $(LIB_OBJS) -pthread
	$(Q)ln -sf $(SONAME) $(@D)/libnmt.so

$(LIB_OUT)/nmt/libnmt-malloc.so: $(PRELOAD_OBJS)
	$(say) LD $@
	@mkdir -p $(@D)
	$(Q)$(CC) -nostdlib -shared -Wl,--build-id,-z,initfirst,-z,now,-z,relro -o $@ $^

# For the fuzzers: nmtctl without main(), and libnmt.
$(O)/parts.a: $(filter-out %/nmtctl/cli/main.o,$(TOOL_OBJS)) $(LIB_OBJS)
	$(say) AR $@
	$(Q)rm -f $@ && $(AR) qcs $@ $^
	$(Q)echo '$(TOOL_LIBS)' >$(O)/parts.libs

# put MODE,SOURCE,TARGET
put = $(if $(wildcard $(2)),$(say) INSTALL '$(3)'; $(INSTALL) -D -m $(1) $(2) '$(DESTDIR)$(3)')

MANPAGE		:= $(DATADIR)/man/man8/nmtctl.8
COMPLETION	:= $(DATADIR)/bash-completion/completions/nmtctl
UNIT		:= $(UNITDIR)/nmt-record@.service

install: all
	$(call put,755,$(abspath $(TOOL)),$(BINDIR)/nmtctl)
	$(call put,644,$(LIB),$(LIBDIR)/$(SONAME))
	$(call put,644,$(PRELOAD),$(LIBDIR)/nmt/libnmt-malloc.so)
	$(call put,644,../include/libnmt.h,$(INCLUDEDIR)/libnmt.h)
	$(call put,644,../include/uapi/linux/nmt.h,$(INCLUDEDIR)/linux/nmt.h)
	$(call put,644,../include/uapi/linux/nmt_sampler.h,$(INCLUDEDIR)/linux/nmt_sampler.h)
	$(call put,644,../Documentation/nmtctl.8,$(MANPAGE))
	$(call put,644,dist/nmtctl.bash,$(COMPLETION))
	$(Q)$(INSTALL) -d '$(DESTDIR)$(LIBDIR)/pkgconfig' '$(DESTDIR)$(UNITDIR)'
	$(Q)sed 's|@BINDIR@|$(BINDIR)|' dist/nmt-record@.service.in >'$(DESTDIR)$(UNIT)'
	$(Q)ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libnmt.so'
	$(Q)sed -e '/^#/d' -e 's|@VERSION@|$(VERSION)|' \
		-e 's|@PC_TO_INCLUDE@|$(call relative,$(LIBDIR)/pkgconfig,$(INCLUDEDIR))|' \
		dist/libnmt.pc.in >'$(DESTDIR)$(LIBDIR)/pkgconfig/libnmt.pc'
	$(Q)chmod 644 '$(DESTDIR)$(LIBDIR)/pkgconfig/libnmt.pc' '$(DESTDIR)$(UNIT)'

uninstall:
	$(Q)rm -f '$(DESTDIR)$(BINDIR)/nmtctl' '$(DESTDIR)$(MANPAGE)' '$(DESTDIR)$(COMPLETION)' \
		'$(DESTDIR)$(INCLUDEDIR)/libnmt.h' '$(DESTDIR)$(INCLUDEDIR)/linux/nmt.h' \
		'$(DESTDIR)$(INCLUDEDIR)/linux/nmt_sampler.h' '$(DESTDIR)$(UNIT)' \
		$(foreach f,$(SONAME) libnmt.so nmt/libnmt-malloc.so pkgconfig/libnmt.pc, \
			'$(DESTDIR)$(LIBDIR)/$(f)')
	$(Q)for dir in '$(DESTDIR)$(LIBDIR)/nmt' '$(DESTDIR)$(INCLUDEDIR)/linux'; do \
		[ ! -d "$$dir" ] || rmdir --ignore-fail-on-non-empty "$$dir"; done

clean:
	$(Q)rm -rf $(O)/obj $(O)/gen $(O)/settings $(O)/parts.* $(TOOL) $(LIB) $(PRELOAD) $(LIB_OUT)/libnmt.so

TIDY := $(addprefix tidy/,$(sort $(TOOL_SRCS) $(wildcard nmtctl/arch/arm64/*.c)) \
			  $(LIB_SRCS) $(PRELOAD_SRCS) $(SAMPLER_SRCS))
tidy: $(TIDY)
tidy/nmtctl/arch/arm64/%: TOOL_CPPFLAGS += -DNMT_FOR_ARM64
$(TIDY): tidy/%: % $(GEN_SRCS)
	$(say) TIDY $<
	$(Q)$(CLANG_TIDY) --quiet $< -- $(NMT_CPPFLAGS) $(TOOL_CPPFLAGS) $(NMT_CFLAGS)

.PHONY: all install uninstall clean tidy $(TIDY)
.DELETE_ON_ERROR:
.SECONDARY: $(GEN_SRCS)

-include $(OBJS:.o=.d)
