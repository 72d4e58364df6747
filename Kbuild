# SPDX-License-Identifier: GPL-2.0-only

obj-m := nmt.o

ifdef NMT_REFUSAL
nmt-y := module/compat/refusal.o
else

# Calls go from each line only to those below it: see Documentation/design.md.
parts := main
parts += $(addprefix abi/, ioctl device self_device binary_ioctls malloc_ioctls debugfs dump)
parts += $(addprefix source/, arming hooks hook_check features mappings tasks fork blocks probes \
	probe_calls exec sampler door redirect tagging touches origin)
parts += $(addprefix report/, snapshot snapshot_regions snapshot_sites snapshot_touches rebuild \
	resident strings vector describe events)
parts += $(addprefix sync/, attach space_work check count touch_check unused_pages page_walk \
	borrow mmap_walk)
parts += $(addprefix target/, exited tracee identity probe_set promotion waiting_stacks space \
	space_code code_view free_log helper binaries workspaces paths moved_text vma)
parts += $(addprefix target/, standing charges swaps remote)
parts += $(addprefix ledger/, ledger fold promote staging fork_copy blocks touches threads tags \
	regions sites peaks stock)
parts += $(addprefix unwind/, runtime python python_line hotspot hotspot_line workspace \
	stack saved_stack other_stack line walk code_map jit_ranges binary)
parts += $(addprefix base/, account slab work random rwsem user_array)
parts += params
parts += arch/$(SRCARCH)/unwind

nmt-y := $(parts:%=module/%.o)

compat := $(src)/module/compat
probed := $(obj)/nmt.probed

ccflags-y := -I$(src)/module -include $(probed) -include $(compat)/compat.h \
	-DNMT_VERSION='"$(shell cat $(src)/VERSION)"'
ifneq ($(filter -std=gnu89,$(KBUILD_CFLAGS)),)
ccflags-y += -std=gnu11 -Wno-declaration-after-statement
endif

# The probes run again only if they, the compiler's flags or a header that they read have changed.
quiet_cmd_probe = PROBE   $@
      cmd_probe = $(CONFIG_SHELL) $(compat)/check-kernel $(objtree) | { ! grep . >&2; } && \
	$(CONFIG_SHELL) $(compat)/run-probes $< $(objtree)/Module.symvers $(CC) $(c_flags) >$@

targets += nmt.probed
$(probed): ccflags-y :=
$(probed): $(compat)/probes.c $(compat)/run-probes $(compat)/check-kernel FORCE
	$(call if_changed_dep,probe)

$(addprefix $(obj)/,$(nmt-y)): $(probed)

endif
