/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Changing a word that a process can write at the same time, in a bounded number of steps. Each
 * architecture supplies these, which are atomic and fully ordered. One that returns false has given
 * up, and has changed nothing.
 *
 * nmt_shared_word_take(word, &old)		makes it 0
 * nmt_shared_word_set_bits(word, bits)
 * nmt_shared_word_swap(word, from, to, &old)	makes it @to if it is @from
 */
#ifndef NMT_ARCH_SHARED_WORD_H
#define NMT_ARCH_SHARED_WORD_H

#ifdef CONFIG_ARM64
#include "arm64/shared_word.h"
#else
#include "x86/shared_word.h"
#endif

#endif /* NMT_ARCH_SHARED_WORD_H */
