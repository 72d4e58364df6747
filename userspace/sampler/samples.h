/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The set of live blocks that were sampled, so that freeing any other need not be reported. */
#ifndef NMT_SAMPLER_SAMPLES_H
#define NMT_SAMPLER_SAMPLES_H

#include "data.h"

/* One multiplication by a small constant, since every call pays for it. Blocks are 8 bytes apart. */
static inline uint32_t samples_hash(uintptr_t block)
{
	return (uint32_t)block * 0x1e3779b1U >> (32 - SAMPLES_HASH_BITS);
}

/* 0 if the block is certainly not in the set. */
static inline uint32_t samples_may_hold(uintptr_t block)
{
	return LOAD(data.taken[samples_hash(block)]);
}

/* False if there is no room. */
bool samples_add(uintptr_t block);

/* False if it was not there. */
bool samples_remove(uintptr_t block);

#endif
