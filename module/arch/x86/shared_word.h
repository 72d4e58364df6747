/* SPDX-License-Identifier: GPL-2.0 */
/* On x86 each change of a shared word is one locked instruction, which cannot fail. */
#ifndef NMT_ARCH_X86_SHARED_WORD_H
#define NMT_ARCH_X86_SHARED_WORD_H

#include <linux/atomic.h>

static inline bool nmt_shared_word_take(u64 *word, u64 *old)
{
	*old = xchg(word, 0);
	return true;
}

/* atomic64_fetch_or() would be a loop. */
static inline bool nmt_shared_word_set_bits(u64 *word, u64 bits)
{
	atomic64_or(bits, (atomic64_t *)word);
	return true;
}

static inline bool nmt_shared_word_swap(u64 *word, u64 from, u64 to, u64 *old)
{
	*old = cmpxchg64(word, from, to);
	return true;
}

#endif /* NMT_ARCH_X86_SHARED_WORD_H */
