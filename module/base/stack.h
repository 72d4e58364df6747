/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Call stacks, as unwind/ makes them and ledger/ keeps them. A *trace* is the result of one walk,
 * and lives as long as its event. A *stack* is an immutable copy of a trace, which a parent shares
 * with its children. The frames mean nothing here; unwind/frame.h says what is in them.
 *
 * A stack that ends with NMT_END_NO_TABLE is *waiting*: it has saved the memory that the rest of
 * its walk needs, and is finished when the table comes.
 */
#ifndef NMT_BASE_STACK_H
#define NMT_BASE_STACK_H

#include "memory.h"

struct nmt_saved_stack;

union nmt_stack_head {
	struct {
		u16 depth;
		u8 kind; /* enum nmt_site_kind */
		u8 end; /* enum nmt_stack_end */
		u8 flags; /* NMT_SITE_* */
		u8 tag;
	};
	u64 all;
};

struct nmt_trace {
	union nmt_stack_head head;
	u64 hash; /* of the frames and, if it is waiting, of the calls that lie beyond them */
	u64 *frames; /* room for NMT_MAX_FRAMES, or in a mixed walk for NMT_MAX_MIXED_FRAMES */
};

struct nmt_stack {
	refcount_t refs;
	union nmt_stack_head head;
	u64 hash;
	void (*release)(struct nmt_stack *stack); /* NULL for the built-in stacks */
	struct nmt_account *account;
	struct nmt_saved_stack *rest; /* set if it is waiting */
	u64 frames[];
};

static inline u64 nmt_hash_mix(u64 hash, u64 word)
{
	return (hash << 23 | hash >> 41) * 0x61c88647 + word;
}

static inline struct nmt_stack *nmt_stack_get(struct nmt_stack *stack)
{
	if (stack->release)
		refcount_inc(&stack->refs);
	return stack;
}

static inline void nmt_stack_put(struct nmt_stack *stack)
{
	if (stack && stack->release && refcount_dec_and_test(&stack->refs))
		stack->release(stack);
}

#endif /* NMT_BASE_STACK_H */
