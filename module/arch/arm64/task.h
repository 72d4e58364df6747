/* SPDX-License-Identifier: GPL-2.0 */
/* The user registers of a task on arm64. A 32-bit program is counted, but its stack is not walked. */
#ifndef NMT_ARCH_ARM64_TASK_H
#define NMT_ARCH_ARM64_TASK_H

#include <linux/compat.h>
#include <linux/sched/task_stack.h>
#include <linux/unistd.h>

#include "arch/unwind.h"

static inline enum nmt_cause nmt_arm64_aarch32_cause(int number)
{
	switch (number) {
	case 192: /* mmap2 */
		return NMT_CAUSE_MMAP;
	case 125: /* mprotect */
	case 394: /* pkey_mprotect */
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
	const int number = task_pt_regs(current)->syscallno;

	if (unlikely(is_compat_task()))
		return nmt_arm64_aarch32_cause(number);
	switch (number) {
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

/* The first argument of the current system call, as an address. A tracer may have changed x0. */
static inline unsigned long nmt_arch_syscall_address(void)
{
	const u64 address = task_pt_regs(current)->regs[0];

	return is_compat_task() ? (u32)address : nmt_arch_untagged(address);
}

static __always_inline u64 nmt_arm64_stack_pointer(const struct pt_regs *regs)
{
	return unlikely(compat_user_mode(regs)) ? (u32)regs->compat_sp : regs->sp;
}

/*
 * A checksum of the current system call's arguments and stack pointer, which is never 0. The hooks
 * of one call get the same value, and those of two different calls almost never do.
 */
static __always_inline u64 nmt_arch_syscall_cookie(void)
{
	const struct pt_regs *regs = task_pt_regs(current);
	u64 sum = regs->orig_x0 * 0x9e3779b97f4a7c15ULL + nmt_arm64_stack_pointer(regs);

	/* Calls from one leaf function have the same stack pointer, and differ in the link. */
	sum += rol64(regs->regs[30], 8) + rol64(regs->regs[1], 20) + rol64(regs->regs[3], 40) +
	       rol64(regs->regs[2], 56);
	return sum | BIT_ULL(63);
}

static inline u8 nmt_arch_word_size(struct pt_regs *regs)
{
	return compat_user_mode(regs) ? 4 : 8;
}

/* Argument @n of the function at whose first instruction @regs stand. Only 64-bit code has probes. */
static inline u64 nmt_arch_function_argument(struct pt_regs *regs, unsigned int n)
{
	return regs->regs[n];
}

static inline u64 nmt_arch_function_result(struct pt_regs *regs)
{
	return regs->regs[0];
}

/* Whether @regs, at a return, are past the function that was entered with @entry_sp. */
static inline bool nmt_arch_has_returned(struct pt_regs *regs, u64 entry_sp)
{
	return regs->sp >= entry_sp;
}

/* Where a walk of the current task's user stack starts. */
static __always_inline void nmt_arch_first_frame(struct nmt_regs *to)
{
	struct pt_regs *regs = task_pt_regs(current);
	const bool interrupted = !in_syscall(regs);

	*to = (struct nmt_regs){
		.pc = regs->pc - !interrupted,
		.sp = nmt_arm64_stack_pointer(regs),
		.bp = regs->regs[29],
		.link = nmt_arch_code_address(regs->regs[30]),
		.goroutine = regs->regs[28],
		.word = nmt_arch_word_size(regs),
		.interrupted = interrupted,
	};
}

/* It points just above the C library's record of the thread, which lies above the thread's stack. */
static inline u64 nmt_arch_thread_pointer(void)
{
	return is_compat_task() ? 0 : read_sysreg(tpidr_el0);
}

/* Another task's user stack pointer. If @task is exiting, the answer is 0 or does not matter. */
static inline u64 nmt_arch_task_stack_pointer(struct task_struct *task)
{
	const bool is_compat = is_compat_thread(task_thread_info(task));
	const struct pt_regs *regs = task_pt_regs(task);
	u64 sp = 0;

	if (READ_ONCE(task->stack))
		copy_from_kernel_nofault(&sp, is_compat ? &regs->compat_sp : &regs->sp, sizeof(sp));
	sp = is_compat ? (u32)sp : nmt_arch_untagged(sp);
	return sp < TASK_SIZE_64 ? sp : 0;
}

/* Whether @mm's program has the kernel's own word size, as the sampler does. */
static inline bool nmt_arch_mm_is_native(const struct mm_struct *mm)
{
	return mm->task_size > BIT_ULL(32);
}

/* Whether stacks pass through @mm's vDSO, and so need nmt_arch_leave_vdso(). */
static inline bool nmt_arch_vdso_has_frames(const struct mm_struct *mm)
{
	return nmt_arch_mm_is_native(mm);
}

#endif /* NMT_ARCH_ARM64_TASK_H */
