/* SPDX-License-Identifier: GPL-2.0-only */
/* Planning the redirect of a running process's malloc, from its memory and in the sandbox. */
#ifndef NMTCTL_REDIRECT_PLAN_H
#define NMTCTL_REDIRECT_PLAN_H

#include <sys/types.h>

#include "sampler/plan/plan.h"

#define PLAN_MISSED (1U << 31) /* the process's sampler says that a call has passed unseen */

/*
 * The process can make the plan say anything, which harms only itself: the module swaps nothing but
 * words in that process's own private pages.
 */
struct redirect_plan {
	uint32_t flags; /* PLAN_* */
	uint32_t nr_pending;
	uint64_t program; /* an address in the program's file, below its code */
	uint64_t nr_swaps;
	struct nmt_swap swaps[];
};

/* @sampler is its address, or 0 if there is none yet. NULL if the process cannot be read. */
struct redirect_plan *redirect_plan_new(pid_t pid, uint64_t sampler, bool is_exact);

#endif
