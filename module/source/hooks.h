/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel functions that nmt hooks, and the source that each one calls. */
#ifndef NMT_SOURCE_HOOKS_H
#define NMT_SOURCE_HOOKS_H

#include <linux/ftrace.h>
#include <linux/kprobes.h>

struct nmt_hook {
	const char *name;
	ftrace_func_t call;
	const char *instead; /* a function that takes its place where the kernel has it */
	bool hot; /* every mmap, munmap or anonymous fault on the machine passes it */
	bool for_touches; /* it is armed only while some process records touches */
	u32 feature; /* the NMT_FEATURE_* that alone needs it, or 0 if nmt cannot do without it */
	int (*check)(unsigned long site); /* for arguments that the compiler cannot vouch for */
	struct kprobe *kprobe; /* does the job where ftrace cannot hook the function, or NULL */
	unsigned long site; /* where ftrace hooks it; found when the module loads, or left 0 */
};

#define NMT_HOOKS (11 + IS_ENABLED(CONFIG_TRANSPARENT_HUGEPAGE))

extern struct nmt_hook nmt_hooks[NMT_HOOKS];

#endif /* NMT_SOURCE_HOOKS_H */
