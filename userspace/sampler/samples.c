// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Each hash value has one slot in each layer, and a slot holds a second hash of its block's address.
 * Pages of a layer are touched only when needed, so memory follows the heap's size.
 *
 * A thread owns a slot from setting its bit, and only the thread that has a block looks for it.
 */
#include "samples.h"

/* Never 0, which a slot holds until its owner has filled it. */
static uint32_t mark_of(uintptr_t block)
{
	return (uint32_t)(block * 0x9e3779b97f4a7c15ULL >> 32) | 1;
}

bool samples_add(uintptr_t block)
{
	const uint32_t hash = samples_hash(block);

	for (int layer = 0; layer < SAMPLES_LAYERS; layer++) {
		const uint32_t bit = 1U << layer;

		if (!(__atomic_fetch_or(&data.taken[hash], bit, __ATOMIC_ACQ_REL) & bit)) {
			STORE(data.layers[layer][hash], mark_of(block));
			return true;
		}
	}
	return false;
}

bool samples_remove(uintptr_t block)
{
	const uint32_t hash = samples_hash(block);
	uint32_t taken = __atomic_load_n(&data.taken[hash], __ATOMIC_ACQUIRE);

	for (; taken; taken &= taken - 1) {
		const int layer = __builtin_ctz(taken);

		if (LOAD(data.layers[layer][hash]) == mark_of(block)) {
			STORE(data.layers[layer][hash], 0);
			__atomic_fetch_and(&data.taken[hash], ~(1U << layer), __ATOMIC_RELEASE);
			return true;
		}
	}
	return false;
}
