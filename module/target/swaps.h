/* SPDX-License-Identifier: GPL-2.0 */
/* A *swap* changes one word of a process, so that it leads to the sampler. */
#ifndef NMT_TARGET_SWAPS_H
#define NMT_TARGET_SWAPS_H

#include "space.h"

/* The swaps of one request. They never change, and forked children share them. */
struct nmt_swaps {
	refcount_t refs;
	struct nmt_swaps *earlier; /* those of the request before; a reference */
	struct nmt_account *account;
	u64 sampler; /* its address */
	u32 total; /* with the earlier ones */
	u32 count;
	unsigned int how; /* NMT_REMOTE_* */
	struct nmt_swap all[];
};

/* Copies @count swaps from the caller. Returns them with one reference, or an error. */
struct nmt_swaps *nmt_swaps_new(struct nmt_space *space, const struct nmt_swap __user *from,
				u64 count, unsigned int how);
void nmt_swaps_put(struct nmt_swaps *swaps);

/*
 * Notes @swaps in @space, so that they will be undone, and then makes them in order. The caller
 * keeps its reference. Returns how many words were out of reach, or an error. Needs nmt_remote_lock().
 */
int nmt_swaps_make(struct nmt_space *space, struct mm_struct *mm, struct nmt_swaps *swaps);
/* Undoes the swaps of a space that is not open, if its process still runs. May sleep. */
void nmt_swaps_undo(struct nmt_space *space);
/* Tries that a last time, and lets go of them. */
void nmt_swaps_finish(struct nmt_space *space);
/* For the fork hook: the child has a copy of each swapped word, which @child will undo. */
void nmt_swaps_inherit(struct nmt_space *child, struct nmt_space *parent);

#endif /* NMT_TARGET_SWAPS_H */
