/* SPDX-License-Identifier: GPL-2.0 */
/* A *redirect* turns a space's sampler on, and makes the swaps that lead the process's calls to it. */
#ifndef NMT_SOURCE_REDIRECT_H
#define NMT_SOURCE_REDIRECT_H

#include "target/tracee.h"

/* Where a field of the shared page is, from the sampler's start. */
#define NMT_PAGE_FIELD(name) (NMT_SAMPLER_DATA + offsetof(struct nmt_sampler_page, name))

/* Makes swaps that user space has planned for the sampler at @sampler, which must be the space's. */
int nmt_redirect(struct nmt_space *space, const struct nmt_sampling *sampling, u64 sampler,
		 const struct nmt_swap __user *swaps, u32 count);

/*
 * Lets the sampler of the current task's space plan its own swaps, once. With @in_code they may
 * change executable pages.
 */
int nmt_redirect_allow_self(struct nmt_space *space, const struct nmt_sampling *sampling,
			    bool in_code);
/* The sampler has planned them, or with NULL gives up its leave to. */
void nmt_redirect_begin_self(const struct nmt_swap __user *swaps, u64 count);

void nmt_redirect_mark_incomplete(struct nmt_space *space);

#endif /* NMT_SOURCE_REDIRECT_H */
