/* SPDX-License-Identifier: GPL-2.0 */
/* What a task's registers say: its system call, its function's arguments, and its stack. */
#ifndef NMT_ARCH_TASK_H
#define NMT_ARCH_TASK_H

/* Why an address space is changing. */
enum nmt_cause {
	NMT_CAUSE_OTHER, /* another system call, or a fault */
	NMT_CAUSE_MMAP,
	NMT_CAUSE_MPROTECT,
	NMT_CAUSE_MREMAP,
	NMT_CAUSE_BRK,
	NMT_CAUSE_EXEC,
	NMT_CAUSE_FOREIGN, /* a task that does not run the address space's code */
};

#ifdef CONFIG_ARM64
#include "arm64/task.h"
#else
#include "x86/task.h"
#endif

#endif /* NMT_ARCH_TASK_H */
