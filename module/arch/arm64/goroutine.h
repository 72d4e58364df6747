/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding a goroutine's stack from its thread's own. On arm64, Go drops the frame pointer when it
 * calls C, and up to 1.20 whenever it changes stacks.
 */
#ifndef NMT_ARCH_ARM64_GOROUTINE_H
#define NMT_ARCH_ARM64_GOROUTINE_H

#include "arch/unwind.h"

/* In a goroutine, which Go calls a g. A thread's own stack has one too. */
#define GO_STACK_LOW 0
#define GO_STACK_HIGH 8
#define GO_THREAD 48
#define GO_SAVED_SP 56
/* In a thread, which Go calls an m. The second holds for the versions that need it. */
#define GO_OWN_STACK 0
#define GO_RUNNING 192

/* Returns the stack pointer with which Go has called C, from the two words at @sp; or 0. */
static inline u64 goroutine_sp_at_call(const struct nmt_stack_reader *reader, u64 sp)
{
	u64 goroutine, depth, high;

	if (!reader->read(reader, sp, 8, &goroutine) || !reader->read(reader, sp + 8, 8, &depth))
		return 0;
	/* The call was made on the thread's own stack. */
	if (!goroutine)
		return depth;
	return reader->read(reader, goroutine + GO_STACK_HIGH, 8, &high) ? high - depth : 0;
}

/*
 * Returns the goroutine that the thread has left for its own stack, or 0. Other code may have anything
 * in x28, so each structure must point back at the one that led to it.
 */
static inline u64 goroutine_that_switched(const struct nmt_regs *regs)
{
	const u64 own = regs->goroutine;
	u64 stack[2], thread, running, word;

	if (!own || own % 8 || !nmt_peek_value(stack, own + GO_STACK_LOW) || regs->sp < stack[0] ||
	    regs->sp >= stack[1])
		return 0;
	if (!nmt_peek_value(thread, own + GO_THREAD) ||
	    !nmt_peek_value(word, thread + GO_OWN_STACK) || word != own)
		return 0;
	if (!nmt_peek_value(running, thread + GO_RUNNING) || !running || running == own ||
	    !nmt_peek_value(word, running + GO_THREAD) || word != thread)
		return 0;
	return running;
}

/* Returns the stack pointer of that goroutine, or 0. */
static inline u64 goroutine_sp_at_switch(const struct nmt_regs *regs)
{
	u64 running, sp;

	if (regs->is_settled)
		return regs->goroutine;
	running = goroutine_that_switched(regs);
	return running && nmt_peek_value(sp, running + GO_SAVED_SP) ? sp : 0;
}

#endif /* NMT_ARCH_ARM64_GOROUTINE_H */
