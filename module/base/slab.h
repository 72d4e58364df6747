/* SPDX-License-Identifier: GPL-2.0 */
/* Getting memory from the kernel and giving it back, in any context. account.c does the counting. */
#ifndef NMT_BASE_SLAB_H
#define NMT_BASE_SLAB_H

#include <linux/preempt.h>

#include "memory.h"

/* Set while the hooks are being removed, because ftrace does not wait for one that is blocked. */
extern bool nmt_unhooking;

/*
 * Whether a spinlock_t may be taken here, and so whether the allocator and d_path() may be called.
 * On PREEMPT_RT that is not so in a hook that runs with preemption off, as it does when another
 * tracer shares its function.
 */
static inline bool nmt_may_lock(unsigned int how)
{
	return !IS_ENABLED(CONFIG_PREEMPT_RT) || how & NMT_ALLOC_SLEEP ||
	       (preemptible() && !READ_ONCE(nmt_unhooking));
}

void *nmt_slab_alloc(struct nmt_cache *cache, unsigned int how);
void *nmt_slab_alloc_bytes(size_t size, unsigned int how);
/* @cache is NULL for memory from nmt_slab_alloc_bytes(), which must be NMT_SLAB_MIN or larger. */
void nmt_slab_free(struct nmt_cache *cache, void *memory);
#define NMT_SLAB_MIN (2 * sizeof(void *))

/* Hands what has been freed back to the kernel. May sleep. */
void nmt_slab_flush(void);

/* @caches ends with NULL. */
int nmt_slab_init(struct nmt_cache *const *caches);
void nmt_slab_exit(void);

#endif /* NMT_BASE_SLAB_H */
