/* SPDX-License-Identifier: GPL-2.0 */
/* Hooks on x86, where a kprobe at a function's entry is placed through ftrace. */
#ifndef NMT_ARCH_X86_FTRACE_H
#define NMT_ARCH_X86_FTRACE_H

#include <linux/ftrace.h>
#include <linux/kprobes.h>

static inline unsigned long nmt_arch_hook_site(struct kprobe *probe)
{
	return kprobe_ftrace(probe) ? (unsigned long)probe->addr : 0;
}

#endif /* NMT_ARCH_X86_FTRACE_H */
