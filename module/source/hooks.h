/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel functions that nmt hooks, and the source that each one calls. */
#ifndef NMT_SOURCE_HOOKS_H
#define NMT_SOURCE_HOOKS_H

#include <linux/ftrace.h>

struct nmt_hook {
	const char *name;
	ftrace_func_t call;
	bool hot; /* every mmap or munmap on the machine passes it */
	int (*check)(unsigned long site); /* for arguments that the compiler cannot vouch for */
	unsigned long site; /* where ftrace hooks it; found when the module loads */
};

#define NMT_HOOKS 10

extern struct nmt_hook nmt_hooks[NMT_HOOKS];

#endif /* NMT_SOURCE_HOOKS_H */
