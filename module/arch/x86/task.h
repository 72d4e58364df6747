/* SPDX-License-Identifier: GPL-2.0 */
/* The user registers of a task on x86, in 64-bit and 32-bit programs. */
#ifndef NMT_ARCH_X86_TASK_H
#define NMT_ARCH_X86_TASK_H

#include <linux/compat.h>
#include <linux/sched/task_stack.h>
#include <linux/unistd.h>

#include "arch/unwind.h"

static inline enum nmt_cause nmt_x86_ia32_cause(int number)
{
	switch (number) {
	case 90: /* mmap */
	case 192: /* mmap2 */
		return NMT_CAUSE_MMAP;
	case 125: /* mprotect */
	case 380: /* pkey_mprotect */
		return NMT_CAUSE_MPROTECT;
	case 163:
		return NMT_CAUSE_MREMAP;
	case 45:
		return NMT_CAUSE_BRK;
	}
	return NMT_CAUSE_OTHER;
}

/* The system call that the current task is in. */
static __always_inline enum nmt_cause nmt_arch_syscall_cause(void)
{
	const int number = task_pt_regs(current)->orig_ax;

	if (unlikely(in_ia32_syscall()))
		return nmt_x86_ia32_cause(number);
	switch (number & ~__X32_SYSCALL_BIT) {
	case __NR_mmap:
		return NMT_CAUSE_MMAP;
	case __NR_mprotect:
	case __NR_pkey_mprotect:
		return NMT_CAUSE_MPROTECT;
	case __NR_mremap:
		return NMT_CAUSE_MREMAP;
	case __NR_brk:
		return NMT_CAUSE_BRK;
	}
	return NMT_CAUSE_OTHER;
}

/* The first argument of the current system call, as an address. */
static inline unsigned long nmt_arch_syscall_address(void)
{
	const struct pt_regs *regs = task_pt_regs(current);

	return in_ia32_syscall() ? (u32)regs->bx : regs->di;
}

/*
 * A checksum of the current system call's arguments and stack pointer, which is never 0. The hooks
 * of one call get the same value, and those of two different calls almost never do.
 */
static __always_inline u64 nmt_arch_syscall_cookie(void)
{
	const struct pt_regs *regs = task_pt_regs(current);
	u64 sum = regs->di * 0x9e3779b97f4a7c15ULL + regs->sp + regs->bx;

	sum += rol64(regs->cx, 8) + rol64(regs->si, 20) + rol64(regs->r10, 40) +
	       rol64(regs->dx, 56);
	return sum | BIT_ULL(63);
}

static inline u8 nmt_arch_word_size(struct pt_regs *regs)
{
	return user_64bit_mode(regs) ? 8 : 4;
}

/* Argument @n, from 0 to 2, of the function at whose first instruction @regs stand. */
static inline u64 nmt_arch_function_argument(struct pt_regs *regs, unsigned int n)
{
	u32 word = 0;

	if (unlikely(!user_64bit_mode(regs))) {
		nmt_peek_bytes(&word, (u32)regs->sp + 4 * (n + 1), sizeof(word));
		return word;
	}
	if (n == 0)
		return regs->di;
	return n == 1 ? regs->si : regs->dx;
}

static inline u64 nmt_arch_function_result(struct pt_regs *regs)
{
	return user_64bit_mode(regs) ? regs->ax : (u32)regs->ax;
}

/* Whether @regs, at a return, are past the function that was entered with @entry_sp. */
static inline bool nmt_arch_has_returned(struct pt_regs *regs, u64 entry_sp)
{
	return user_stack_pointer(regs) > entry_sp;
}

/* Where a walk of the current task's user stack starts. */
static __always_inline void nmt_arch_first_frame(struct nmt_regs *to)
{
	struct pt_regs *regs = task_pt_regs(current);
	const u64 mask = user_64bit_mode(regs) ? U64_MAX : U32_MAX;

	to->word = nmt_arch_word_size(regs);
	/* A 64-bit system call is like any other call. The 32-bit stub needs its exact address. */
	to->interrupted = (int)regs->orig_ax < 0 || to->word == 4;
	to->pc = regs->ip - !to->interrupted;
	to->sp = regs->sp & mask;
	to->bp = regs->bp & mask;
	to->bx = regs->bx & mask;
}

/* The current thread's control block, which C libraries keep just above its stack. */
static inline u64 nmt_arch_thread_pointer(void)
{
	return current->thread.fsbase;
}

/* Another task's user stack pointer. If @task is exiting, the answer is 0 or does not matter. */
static inline u64 nmt_arch_task_stack_pointer(struct task_struct *task)
{
	unsigned long sp = 0;

	if (READ_ONCE(task->stack))
		copy_from_kernel_nofault(&sp, &task_pt_regs(task)->sp, sizeof(sp));
	return sp < TASK_SIZE_MAX ? sp : 0;
}

/* Whether @mm's program has the kernel's own word size, as the sampler does. */
static inline bool nmt_arch_mm_is_native(const struct mm_struct *mm)
{
	return mm->task_size > BIT_ULL(32);
}

/* Whether stacks pass through @mm's vDSO, and so need nmt_arch_leave_vdso(). */
static inline bool nmt_arch_vdso_has_frames(const struct mm_struct *mm)
{
	return mm->task_size <= BIT_ULL(32);
}

#endif /* NMT_ARCH_X86_TASK_H */
