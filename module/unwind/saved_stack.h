/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The *rest* of a stack is the memory above a walk that has stopped for lack of a table. It is saved
 * once for each chain of calls, so that the walk can be finished later.
 */
#ifndef NMT_UNWIND_SAVED_STACK_H
#define NMT_UNWIND_SAVED_STACK_H

#include "jit_ranges.h"
#include "walk.h"

#define NMT_SAVED_BYTES 32768
#define NMT_SAVED_CHUNK 1024 /* it lies within a page, so it can be read whole or not at all */

struct nmt_saved_stack {
	struct nmt_stack_reader reader;
	struct nmt_walk walk;
	struct nmt_code_map *code;
	struct nmt_jit_ranges jit; /* for @walk, since the stack may outlive its space */
	struct nmt_groups *groups; /* of a mixed walk: those that end the waiting stack */
	struct nmt_saved_stack *other; /* only the memory of other_stack.h's stack; or NULL */
	struct nmt_account *account;
	u64 start, end;
	u8 *chunks[NMT_SAVED_BYTES / NMT_SAVED_CHUNK + 1]; /* NULL where the page was absent */
};

extern struct nmt_cache nmt_saved_stack_cache, nmt_saved_chunk_cache;

/*
 * Hashes what decides the rest of a walk without unwinding it: the words that point into code, and
 * where they are. Two calls that differ only in their data get the same hash. @top is where the
 * stack is thought to end.
 */
u64 nmt_stack_rest_hash(const struct nmt_walk *walk, u64 top, const struct nmt_code_map *code,
			const struct nmt_jit_ranges *jit);

/* Saves the rest of the calling task's stack, and holds @code. Returns NULL without memory. */
struct nmt_saved_stack *nmt_saved_stack_new(struct nmt_account *account,
					    const struct nmt_walk *walk, u64 top,
					    struct nmt_code_map *code);
/*
 * Marks @saved as that of a mixed walk, which has placed only the first @placed of @groups. The
 * frames of the others end its trace, which has @depth. Returns false without memory.
 */
bool nmt_saved_stack_add_groups(struct nmt_saved_stack *saved, const struct nmt_groups *groups,
				unsigned int placed, unsigned int depth);
void nmt_saved_stack_free(struct nmt_saved_stack *saved);

#endif /* NMT_UNWIND_SAVED_STACK_H */
