/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The registers that a walk follows on arm64, and the step through an ordinary frame.
 *
 * A call leaves its return address in the link register, and a function that calls another saves it
 * somewhere in its frame. Mostly the caller's x29 lies just below it. The two are a *frame record*,
 * and x29 then points at it. A record does not say where its frame ends.
 */
#ifndef NMT_ARCH_ARM64_UNWIND_H
#define NMT_ARCH_ARM64_UNWIND_H

#include "arch/peek.h"

#define NMT_MACHINE NMT_MACHINE_ARM64
/* How far below its stack pointer a function may keep data. */
#define NMT_RED_ZONE 16
/* How far below it the frame pointer may point. Go's frame records begin there. */
#define NMT_RECORD_BELOW 8
/* How far from the initial stack pointer the entry point's own frame may reach, either way. */
#define NMT_ENTRY_FRAME_BELOW 0
#define NMT_ENTRY_FRAME_ABOVE 64
/* No C library's record of a thread is larger. */
#define NMT_ARM64_THREAD_RECORD 4096

struct nmt_regs {
	u64 pc; /* the instruction; after a call, the call's last byte */
	u64 sp, bp; /* bp is x29 */
	u64 link; /* x30 in a first or an interrupted frame, and 0 in any other */
	u64 goroutine : 48; /* x28 of the first frame, or if @is_settled what it has led to */
	u64 word : 8; /* 8, or 4 in a 32-bit program */
	bool interrupted : 1; /* @pc is not at a call */
	bool sp_is_low : 1; /* a frame record has led here, so the true sp may be higher */
	bool is_settled : 1;
};

/* An address without the tag in its top byte. One of the kernel's stays as it is. */
static __always_inline u64 nmt_arch_untagged(u64 address)
{
	return address & (u64)((s64)(address << 8) >> 8);
}

/* A return address without its signature. */
static __always_inline u64 nmt_arch_code_address(u64 value)
{
	return value & nmt_peek_limit();
}

/* A return address that is in a register, and perhaps not on the stack; or 0. */
static __always_inline u64 nmt_arch_link(const struct nmt_regs *regs)
{
	return regs->link;
}

/* Whether the last step has had to guess where the caller's frame starts. */
static inline bool nmt_arch_sp_is_guessed(const struct nmt_regs *regs)
{
	return regs->sp_is_low;
}

/* What a return probe knows the call by that led to this frame. */
static inline u64 nmt_arch_return_slot(const struct nmt_regs *regs)
{
	return regs->sp;
}

/* Whether @id is what pthread_self() gives the thread that has @thread_pointer. */
static inline bool nmt_arch_is_thread(u64 id, u64 thread_pointer)
{
	return thread_pointer - id - 1 < NMT_ARM64_THREAD_RECORD;
}

/* Whether nmt_arch_leave_plain_frame() may be tried. */
static inline bool nmt_arch_frame_may_be_plain(const struct nmt_regs *regs)
{
	return regs->word == 8 && regs->sp;
}

/* It leaves @interrupted alone. */
static __always_inline void nmt_arm64_return_to(struct nmt_regs *regs, u64 address, u64 sp,
						bool sp_is_low)
{
	regs->pc = address - 1;
	regs->sp = sp;
	regs->link = 0;
	regs->sp_is_low = sp_is_low;
}

/*
 * Does what nmt_arch_leave_frame() would, for the common rules, between nmt_peek_begin() and
 * nmt_peek_end(). For any other rule, or if a read fails, it changes nothing and returns false.
 */
static __always_inline bool nmt_arch_leave_plain_frame(struct nmt_regs *regs,
						       const struct nmt_rule *rule, u64 limit)
{
	u64 base, cfa, address = regs->link, bp = regs->bp;

	if (likely(rule->cfa == NMT_CFA_SP && !regs->sp_is_low))
		base = regs->sp;
	else if (rule->cfa == NMT_CFA_BP)
		base = regs->bp;
	else
		return false;
	cfa = base + rule->cfa_offset;
	if (unlikely(!base || cfa < regs->sp))
		return false;
	if (!(rule->flags & NMT_RULE_FROM_BASE))
		base = cfa;
	if (likely(rule->flags & NMT_RULE_LINK_SAVED)) {
		if (unlikely(cfa == regs->sp))
			return false;
		nmt_peek(address, base + rule->link_offset, limit, unreadable);
		address &= limit; /* as nmt_arch_code_address() does */
	}
	if (unlikely(!address))
		return false;
	if (likely(rule->flags & NMT_RULE_BP_SAVED))
		nmt_peek(bp, base + rule->bp_offset, limit, unreadable);
	regs->bp = bp;
	nmt_arm64_return_to(regs, address, cfa, rule->flags & NMT_RULE_LOW_CFA);
	return true;
unreadable:
	return false;
}

/* Whether the callers are on a stack that no frame pointer need lead to, and which part they use. */
bool nmt_arch_detached_stack(const struct nmt_regs *regs, u64 *start, u64 *end);
/* Reads now what a walk from @regs would need later, and a copy of the stack will not have. */
void nmt_arch_settle(struct nmt_regs *regs);

#endif /* NMT_ARCH_ARM64_UNWIND_H */
