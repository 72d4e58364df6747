/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The set of live blocks that were sampled, so that freeing any other need not be reported. */
#ifndef NMT_SAMPLER_SAMPLES_H
#define NMT_SAMPLER_SAMPLES_H

#include "data.h"

/* One multiplication by a small constant, since every call pays for it. Blocks are 8 bytes apart. */
static inline uint32_t samples_hash(uintptr_t block)
{
	return (uint32_t)block * SAMPLES_HASH_FACTOR >> (32 - SAMPLES_HASH_BITS);
}

/* 0 if the block is certainly not in the set. */
static inline uint32_t samples_may_hold(uintptr_t block)
{
	return LOAD(data.taken[samples_hash(block)]);
}

/* For exact mode, which keeps no set: samples_may_hold() is true for the block from now on. */
static inline void samples_suspect(uintptr_t block)
{
	if (!samples_may_hold(block))
		STORE(data.taken[samples_hash(block)], 1);
}

/* False if there is no room. */
bool samples_add(uintptr_t block);

/* False if it was not there. */
bool samples_remove(uintptr_t block);

#endif
