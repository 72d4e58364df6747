/* SPDX-License-Identifier: GPL-2.0 */
/* The registers that a walk follows on x86, and the step through an ordinary frame. */
#ifndef NMT_ARCH_X86_UNWIND_H
#define NMT_ARCH_X86_UNWIND_H

#include "arch/peek.h"

#define NMT_MACHINE NMT_MACHINE_X86
/* How far below its stack pointer a function may keep data. */
#define NMT_RED_ZONE 128
/* How far below it the frame pointer may point. */
#define NMT_RECORD_BELOW 0
/* How far from the initial stack pointer the entry point's own frame may reach, either way. */
#define NMT_ENTRY_FRAME_BELOW 32
#define NMT_ENTRY_FRAME_ABOVE 64

/*
 * A *near* frame is counted from sp, is smaller than a page, and has its saved registers within it.
 * Its words lie less than a page after one that has been read, so they need no confining. Only the
 * walker's cache has this flag, which no table may set.
 */
#define NMT_RULE_NEAR (1U << 7)
#define NMT_NEAR_BYTES 4088

struct nmt_regs {
	u64 pc; /* the instruction; after a call, the call's last byte */
	u64 sp, bp, bx;
	bool interrupted; /* @pc is not at a call */
	u8 word; /* 8, or 4 in a 32-bit program */
};

/* An address without the bits that the processor ignores. */
static __always_inline u64 nmt_arch_untagged(u64 address)
{
	return address;
}

/* Where a word leads that has been saved as a return address. */
static __always_inline u64 nmt_arch_code_address(u64 value)
{
	return value;
}

/* A return address that is in a register, and perhaps not on the stack; or 0. */
static __always_inline u64 nmt_arch_link(const struct nmt_regs *regs)
{
	return 0;
}

/* Whether the last step has had to guess where the caller's frame starts. */
static inline bool nmt_arch_sp_is_guessed(const struct nmt_regs *regs)
{
	return false;
}

/* Whether @id is what pthread_self() gives the thread that has @thread_pointer. */
static inline bool nmt_arch_is_thread(u64 id, u64 thread_pointer)
{
	return id == thread_pointer;
}

/* Whether the callers are on a stack that no frame pointer need lead to, and which part they use. */
static inline bool nmt_arch_detached_stack(const struct nmt_regs *regs, u64 *start, u64 *end)
{
	return false;
}

/* Reads now what a walk from @regs would need later, and a copy of the stack will not have. */
static inline void nmt_arch_settle(struct nmt_regs *regs)
{
}

/* Where the return address was that led to this frame. */
static inline u64 nmt_arch_return_slot(const struct nmt_regs *regs)
{
	return regs->sp - regs->word;
}

/* Whether the two steps below may be tried. nmt_peek_begin() ends any speculation past this. */
static inline bool nmt_arch_frame_may_be_plain(const struct nmt_regs *regs)
{
	return regs->word == 8 && regs->sp < nmt_peek_limit();
}

static inline bool nmt_x86_is_within_frame(const struct nmt_rule *rule, u8 flag, s16 offset)
{
	return !(rule->flags & flag) || (offset <= -8 && offset >= -rule->cfa_offset);
}

static inline void nmt_arch_mark_if_near(struct nmt_rule *rule)
{
	if (rule->cfa == NMT_CFA_SP && !(rule->flags & NMT_RULE_FROM_BP) && rule->cfa_offset >= 8 &&
	    rule->cfa_offset <= NMT_NEAR_BYTES &&
	    nmt_x86_is_within_frame(rule, NMT_RULE_BP_SAVED, rule->bp_offset) &&
	    nmt_x86_is_within_frame(rule, NMT_RULE_BX_SAVED, rule->bx_offset))
		rule->flags |= NMT_RULE_NEAR;
}

/*
 * Does what nmt_arch_leave_plain_frame() does, for a near frame. It lets a return address of 0 pass, which the next step finds to be in
 * no code. If a read fails it may have restored a register, which does a second try no harm.
 */
static __always_inline bool nmt_arch_leave_near_frame(struct nmt_regs *regs,
						      const struct nmt_rule *rule)
{
	const u64 cfa = regs->sp + rule->cfa_offset;
	const u8 flags = rule->flags;
	u64 value;

	if (flags != NMT_RULE_NEAR) {
		if (unlikely(!(flags & NMT_RULE_NEAR)))
			return false;
		if (flags & NMT_RULE_BP_SAVED) {
			nmt_peek_confined(value, cfa + rule->bp_offset, unreadable);
			regs->bp = value;
		}
		if (flags & NMT_RULE_BX_SAVED) {
			nmt_peek_confined(value, cfa + rule->bx_offset, unreadable);
			regs->bx = value;
		}
	}
	nmt_peek_confined(value, cfa - 8, unreadable);
	regs->sp = cfa;
	regs->pc = value - 1;
	return true;
unreadable:
	return false;
}

/*
 * Does what nmt_arch_leave_frame() would, for the common rules, between nmt_peek_begin() and
 * nmt_peek_end(). For any other rule, or if a read fails, it changes nothing and returns false.
 */
static __always_inline bool nmt_arch_leave_plain_frame(struct nmt_regs *regs,
						       const struct nmt_rule *rule, u64 limit)
{
	u64 cfa = rule->cfa_offset, address, bp, bx;

	if (likely(rule->cfa == NMT_CFA_SP))
		cfa += regs->sp;
	else if (rule->cfa == NMT_CFA_BP)
		cfa += regs->bp;
	else
		return false;
	if (unlikely(cfa <= regs->sp))
		return false;
	cfa = nmt_peek_confine(cfa - 8, limit) + 8;
	nmt_peek_confined(address, cfa - 8, unreadable);
	if (unlikely(!address))
		return false;
	if (rule->flags) {
		if (unlikely(rule->flags & NMT_RULE_FROM_BP))
			return false;
		bx = regs->bx;
		if (rule->flags & NMT_RULE_BX_SAVED)
			nmt_peek(bx, cfa + rule->bx_offset, limit, unreadable);
		if (rule->flags & NMT_RULE_BP_SAVED) {
			nmt_peek(bp, cfa + rule->bp_offset, limit, unreadable);
			regs->bp = bp;
		}
		regs->bx = bx;
	}
	regs->sp = cfa;
	regs->pc = address - 1;
	return true;
unreadable:
	return false;
}

#endif /* NMT_ARCH_X86_UNWIND_H */
