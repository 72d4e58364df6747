/* SPDX-License-Identifier: GPL-2.0 */
/* HotSpot's frames on arm64. Each ends with its frame record, from version 11 to 25. */
#ifndef NMT_ARCH_ARM64_HOTSPOT_H
#define NMT_ARCH_ARM64_HOTSPOT_H

#include "arch/unwind.h"

/* How far these lie below the frame pointer. */
#define NMT_JAVA_CALLER_SP 8 /* in an interpreted frame */
#define NMT_JAVA_METHOD 24
#define NMT_JAVA_BYTECODE 72
#define NMT_JAVA_WRAPPER 64 /* in the frame of the stub through which Java is called */

/* "add sp, sp, #16", and "ldp" of any two registers from "[sp], #16". */
#define NMT_ARM64_DROP_PAIR 0x910043ff
#define NMT_ARM64_POP_PAIR 0xa8c103e0
#define NMT_ARM64_POP_PAIR_MASK 0xffff83e0

/* Sets @regs from an anchor. If it has no return address, that lies below its stack pointer. */
static __always_inline bool nmt_arch_java_from_anchor(struct nmt_regs *regs, u64 sp, u64 pc, u64 fp,
						      u64 limit)
{
	if (!pc)
		nmt_peek(pc, sp - 8, limit, unreadable);
	*regs = (struct nmt_regs){
		.pc = nmt_arch_code_address(pc) - 1,
		.sp = sp,
		.bp = fp,
		.word = 8,
	};
	return true;
unreadable:
	return false;
}

/* Compiled code pushes two words around a call that leaves no anchor. This one needs no peek. */
static inline void nmt_arch_java_from_native(struct nmt_regs *regs)
{
	u32 next;

	if (!regs->interrupted && nmt_peek_value(next, regs->pc + 1) &&
	    (next == NMT_ARM64_DROP_PAIR || (next & NMT_ARM64_POP_PAIR_MASK) == NMT_ARM64_POP_PAIR))
		regs->sp += 16;
}

/* Leaves the frame that has its record at @record, for a caller that has @sp. */
static __always_inline bool nmt_arm64_java_leave(struct nmt_regs *regs, u64 record, u64 sp,
						 u64 limit)
{
	u64 bp, address;

	nmt_peek(bp, record, limit, unreadable);
	nmt_peek(address, record + 8, limit, unreadable);
	regs->bp = bp;
	nmt_arm64_return_to(regs, nmt_arch_code_address(address), sp, false);
	return true;
unreadable:
	return false;
}

/* Leaves a frame of so many @words. */
static __always_inline bool nmt_arch_java_leave_sized(struct nmt_regs *regs, u64 words, u64 limit)
{
	const u64 sp = regs->sp + 8 * words;

	return !regs->sp_is_low && nmt_arm64_java_leave(regs, sp - 16, sp, limit);
}

/* Leaves a stub that has no size but a frame pointer. */
static __always_inline bool nmt_arch_java_leave_linked(struct nmt_regs *regs, u64 limit)
{
	return regs->bp >= regs->sp && nmt_arm64_java_leave(regs, regs->bp, regs->bp + 16, limit);
}

/* Whether the frame pointer leads to the return address that is in the link register. */
static __always_inline bool nmt_arch_java_link_is_saved(const struct nmt_regs *regs, u64 limit)
{
	u64 address;

	nmt_peek(address, regs->bp + 8, limit, unreadable);
	return nmt_arch_code_address(address) == regs->link;
unreadable:
	return false;
}

/* Leaves a method that has not begun to build its frame, or a stub that builds none. */
static __always_inline bool nmt_arch_java_leave_unbuilt(struct nmt_regs *regs, u64 limit)
{
	if (!regs->link)
		return false;
	nmt_arm64_return_to(regs, regs->link, regs->sp, false);
	return true;
}

/* Gives the method of an interpreted frame, and the bytecode at which it made its last call. */
static __always_inline bool nmt_arch_java_interpreted(const struct nmt_regs *regs, u64 limit,
						      u64 *method, u64 *bytecode)
{
	if (regs->bp < regs->sp)
		return false;
	nmt_peek(*method, regs->bp - NMT_JAVA_METHOD, limit, unreadable);
	nmt_peek(*bytecode, regs->bp - NMT_JAVA_BYTECODE, limit, unreadable);
	return true;
unreadable:
	return false;
}

/*
 * The interpreter extends a compiled caller's frame, and remembers where that ended before. An
 * interpreted caller lends it the room that it does not use, and so may have ended lower.
 */
static __always_inline bool nmt_arch_java_leave_interpreted(struct nmt_regs *regs, u64 limit)
{
	const u64 end = regs->bp + 16;
	u64 sp;

	nmt_peek(sp, regs->bp - NMT_JAVA_CALLER_SP, limit, unreadable);
	return nmt_arm64_java_leave(regs, regs->bp, sp > end ? sp : end, limit);
unreadable:
	return false;
}

/* Leaves the stub through which native code has called Java, and gives its JavaCallWrapper. */
static __always_inline bool nmt_arch_java_leave_entry(struct nmt_regs *regs, u64 limit,
						      u64 *wrapper)
{
	nmt_peek(*wrapper, regs->bp - NMT_JAVA_WRAPPER, limit, unreadable);
	return nmt_arch_java_leave_linked(regs, limit);
unreadable:
	return false;
}

#endif /* NMT_ARCH_ARM64_HOTSPOT_H */
