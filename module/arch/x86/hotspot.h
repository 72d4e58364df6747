/* SPDX-License-Identifier: GPL-2.0 */
/* HotSpot's frames on x86-64, which are the same from version 11 to 25. */
#ifndef NMT_ARCH_X86_HOTSPOT_H
#define NMT_ARCH_X86_HOTSPOT_H

#include "arch/unwind.h"

/* From the lowest word that is read of a frame which has a frame pointer. */
#define NMT_JAVA_BELOW_BP 64
#define NMT_JAVA_BYTECODE 0 /* in an interpreted frame */
#define NMT_JAVA_METHOD 40
#define NMT_JAVA_CALLER_SP 56
#define NMT_JAVA_SAVED_BX 8 /* in the frame of the stub through which Java is called */
#define NMT_JAVA_WRAPPER 16

/* Sets @regs from an anchor. If it has no return address, that lies below its stack pointer. */
static __always_inline bool nmt_arch_java_from_anchor(struct nmt_regs *regs, u64 sp, u64 pc, u64 fp,
						      u64 limit)
{
	if (!pc)
		nmt_peek(pc, sp - 8, limit, unreadable);
	*regs = (struct nmt_regs){ .pc = pc - 1, .sp = sp, .bp = fp, .word = 8 };
	return true;
unreadable:
	return false;
}

/* Makes the registers with which native code returns into generated code those of the frame there. */
static inline void nmt_arch_java_from_native(struct nmt_regs *regs)
{
}

/* Whether the frame pointer leads to the return address that nmt_arch_link() gives. */
static __always_inline bool nmt_arch_java_link_is_saved(const struct nmt_regs *regs, u64 limit)
{
	return false;
}

/* Leaves a frame of so many @words, which ends with the caller's frame pointer and return address. */
static __always_inline bool nmt_arch_java_leave_sized(struct nmt_regs *regs, u64 words, u64 limit)
{
	const u64 link = nmt_peek_confine(regs->sp + 8 * words - 16, limit);
	u64 bp, address;

	nmt_peek_confined(bp, link, unreadable);
	nmt_peek_confined(address, link + 8, unreadable);
	regs->pc = address - 1;
	regs->sp = link + 16;
	regs->bp = bp;
	return true;
unreadable:
	return false;
}

/* Leaves a stub that has no size but a frame pointer. */
static __always_inline bool nmt_arch_java_leave_linked(struct nmt_regs *regs, u64 limit)
{
	return regs->bp >= regs->sp &&
	       nmt_arch_java_leave_sized(regs, (regs->bp - regs->sp) / 8 + 2, limit);
}

/* Leaves a method that has not begun to build its frame. */
static __always_inline bool nmt_arch_java_leave_unbuilt(struct nmt_regs *regs, u64 limit)
{
	u64 address;

	nmt_peek(address, regs->sp, limit, unreadable);
	regs->pc = address - 1;
	regs->sp += 8;
	return true;
unreadable:
	return false;
}

/* Gives the method of an interpreted frame, and the bytecode at which it made its last call. */
static __always_inline bool nmt_arch_java_interpreted(const struct nmt_regs *regs, u64 limit,
						      u64 *method, u64 *bytecode)
{
	const u64 base = nmt_peek_confine(regs->bp - NMT_JAVA_BELOW_BP, limit);

	if (regs->bp < regs->sp)
		return false;
	nmt_peek_confined(*method, base + NMT_JAVA_METHOD, unreadable);
	nmt_peek_confined(*bytecode, base + NMT_JAVA_BYTECODE, unreadable);
	return true;
unreadable:
	return false;
}

/* The interpreter extends its caller's frame, and remembers where that ended before. */
static __always_inline bool nmt_arch_java_leave_interpreted(struct nmt_regs *regs, u64 limit)
{
	const u64 base = nmt_peek_confine(regs->bp - NMT_JAVA_BELOW_BP, limit);
	u64 sp, bp, address;

	nmt_peek_confined(sp, base + NMT_JAVA_CALLER_SP, unreadable);
	nmt_peek_confined(bp, base + NMT_JAVA_BELOW_BP, unreadable);
	nmt_peek_confined(address, base + NMT_JAVA_BELOW_BP + 8, unreadable);
	regs->pc = address - 1;
	regs->sp = sp;
	regs->bp = bp;
	return true;
unreadable:
	return false;
}

/* Leaves the stub through which native code has called Java, and gives its JavaCallWrapper. */
static __always_inline bool nmt_arch_java_leave_entry(struct nmt_regs *regs, u64 limit,
						      u64 *wrapper)
{
	const u64 base = nmt_peek_confine(regs->bp - NMT_JAVA_BELOW_BP, limit);
	u64 bx;

	nmt_peek_confined(*wrapper, base + NMT_JAVA_WRAPPER, unreadable);
	nmt_peek_confined(bx, base + NMT_JAVA_SAVED_BX, unreadable);
	if (!nmt_arch_java_leave_linked(regs, limit))
		return false;
	regs->bx = bx;
	return true;
unreadable:
	return false;
}

#endif /* NMT_ARCH_X86_HOTSPOT_H */
