/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Getting from one frame's registers to its caller's. The walker in unwind/ finds the rule for each
 * frame, and the architecture applies it. Besides the functions below, each architecture supplies
 * struct nmt_regs, with at least @pc, @sp, @bp, @word and @interrupted, and the rest of
 * x86/unwind.h.
 */
#ifndef NMT_ARCH_UNWIND_H
#define NMT_ARCH_UNWIND_H

#include "peek.h"

#ifdef CONFIG_ARM64
#include "arm64/unwind.h"
#else
#include "x86/unwind.h"
#endif

/* An architecture need not have a shorter step for near frames. */
#ifndef NMT_RULE_NEAR
static inline void nmt_arch_mark_if_near(struct nmt_rule *rule)
{
}

static inline bool nmt_arch_leave_near_frame(struct nmt_regs *regs, const struct nmt_rule *rule)
{
	return false;
}
#endif

/* The stack's memory, which is the calling task's own or a copy of it. */
struct nmt_stack_reader {
	bool (*read)(const struct nmt_stack_reader *reader, u64 address, u8 size, u64 *value);
};

/* A step returns this, or the enum nmt_stack_end that says why the walk is over. */
#define NMT_WALK_ON (-1)

int nmt_arch_leave_frame(struct nmt_regs *regs, const struct nmt_rule *rule,
			 const struct nmt_stack_reader *reader);
int nmt_arch_leave_vdso(struct nmt_regs *regs, const struct nmt_stack_reader *reader);

/* The rule to guess for code that has none. */
struct nmt_rule nmt_arch_frame_pointer_rule(const struct nmt_regs *regs);
/* Whether the code where @regs stand ends a call instruction, or cannot be read. */
bool nmt_arch_may_follow_call(const struct nmt_regs *regs, const struct nmt_stack_reader *reader);
/* False if @rule has a kind or a flag from a later release, or for another machine. */
bool nmt_arch_rule_is_known(const struct nmt_rule *rule);

#endif /* NMT_ARCH_UNWIND_H */
