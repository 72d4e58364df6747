/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hooks on arm64. A function starts with two instructions that ftrace owns, after its landing pad if
 * it has one. The first saves the link register, and the second is the call.
 */
#ifndef NMT_ARCH_ARM64_FTRACE_H
#define NMT_ARCH_ARM64_FTRACE_H

#include <linux/ftrace.h>
#include <linux/kprobes.h>

#define NMT_ARM64_BTI 0xd503241f
#define NMT_ARM64_BTI_MASK 0xffffff3f

/* The probe has the function's own first instruction, even if another probe has replaced it. */
static inline unsigned long nmt_arch_hook_site(struct kprobe *probe)
{
	const u32 first = le32_to_cpu((__force __le32)probe->opcode);
	const bool has_pad = (first & NMT_ARM64_BTI_MASK) == NMT_ARM64_BTI;

	return (unsigned long)probe->addr + (has_pad ? 2 : 1) * sizeof(first);
}

#endif /* NMT_ARCH_ARM64_FTRACE_H */
