/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From Armv8.1 each of the kernel's atomics is one instruction. Before that it is a loop of an
 * exclusive load and store, which a process can keep failing by writing next to the word.
 */
#ifndef NMT_ARCH_ARM64_SHARED_WORD_H
#define NMT_ARCH_ARM64_SHARED_WORD_H

#include <linux/atomic.h>
#include <asm/cpufeature.h>

/* As many as the kernel allows a futex. */
#define NMT_EXCLUSIVE_TRIES 128

static inline bool nmt_arm64_atomics_are_bounded(void)
{
	return cpus_have_final_cap(ARM64_HAS_LSE_ATOMICS);
}

/* If the word's bits in @mask are those of @from, keeps its bits in @keep and sets those in @set. */
static inline bool nmt_arm64_update_exclusive(u64 *word, u64 mask, u64 from, u64 keep, u64 set,
					      u64 *old)
{
	unsigned int tries;
	u64 found, next;
	u32 failed;

	for (tries = 0; tries < NMT_EXCLUSIVE_TRIES; tries++) {
		asm volatile("	mov	%w[failed], #0\n"
			     "	ldxr	%[found], %[word]\n"
			     "	and	%[next], %[found], %[mask]\n"
			     "	cmp	%[next], %[from]\n"
			     "	b.ne	1f\n"
			     "	and	%[next], %[found], %[keep]\n"
			     "	orr	%[next], %[next], %[set]\n"
			     "	stlxr	%w[failed], %[next], %[word]\n"
			     "1:	dmb	ish\n"
			     : [found] "=&r"(found), [next] "=&r"(next), [failed] "=&r"(failed),
			       [word] "+Q"(*word)
			     : [mask] "r"(mask), [from] "r"(from), [keep] "r"(keep), [set] "r"(set)
			     : "cc", "memory");
		if (!failed) {
			*old = found;
			return true;
		}
	}
	return false;
}

static inline bool nmt_shared_word_take(u64 *word, u64 *old)
{
	if (!nmt_arm64_atomics_are_bounded())
		return nmt_arm64_update_exclusive(word, 0, 0, 0, 0, old);
	*old = xchg(word, 0);
	return true;
}

static inline bool nmt_shared_word_set_bits(u64 *word, u64 bits)
{
	u64 old;

	if (!nmt_arm64_atomics_are_bounded())
		return nmt_arm64_update_exclusive(word, 0, 0, U64_MAX, bits, &old);
	atomic64_fetch_or(bits, (atomic64_t *)word);
	return true;
}

static inline bool nmt_shared_word_swap(u64 *word, u64 from, u64 to, u64 *old)
{
	if (!nmt_arm64_atomics_are_bounded())
		return nmt_arm64_update_exclusive(word, U64_MAX, from, 0, to, old);
	*old = cmpxchg64(word, from, to);
	return true;
}

#endif /* NMT_ARCH_ARM64_SHARED_WORD_H */
