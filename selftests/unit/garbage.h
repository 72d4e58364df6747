/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One walk over whatever stack and table it is given, three ways: with a cold cache, with a warm
 * one (the fast path), and from a saved stack once the table has come. They must agree.
 */
#ifndef NMT_GARBAGE_H
#define NMT_GARBAGE_H

#include "unwind/stack.h"

#define CODE 0x400000ULL
#define CODE_SIZE 0x10000ULL
#define VDSO (CODE + 2 * CODE_SIZE)
#define URETPROBE (CODE + 3 * CODE_SIZE)
#define JIT (CODE + 4 * CODE_SIZE + ENV_PAGE)

static const struct nmt_jit_ranges usual_jit = { { { JIT - ENV_PAGE, JIT + ENV_PAGE } } };

/* Its frames last as long as the block that it is written in. */
#define EMPTY_TRACE ((struct nmt_trace){ .frames = (u64[NMT_MAX_FRAMES]){} })

static inline struct nmt_code_map *with_range(struct nmt_account *account, struct nmt_code_map *old,
					      u64 start, u32 kind, u32 slot)
{
	const struct nmt_code_range range = { start, start + CODE_SIZE, -start, slot, kind };
	struct nmt_code_map *code = nmt_code_map_with(account, old, &range, 0);

	nmt_code_map_put(old);
	return code;
}

/* Binaries 0 and 1, one after the other, then the two special pages. */
static inline struct nmt_code_map *usual_code(struct nmt_account *account)
{
	struct nmt_code_map *code = with_range(account, NULL, CODE, NMT_CODE_BINARY, 0);

	code = with_range(account, code, CODE + CODE_SIZE, NMT_CODE_BINARY, 1);
	code = with_range(account, code, VDSO, NMT_CODE_VDSO, 0);
	return with_range(account, code, URETPROBE, NMT_CODE_URETPROBE, 0);
}

static inline bool same_trace(const struct nmt_trace *a, const struct nmt_trace *b)
{
	return a->head.all == b->head.all && a->hash == b->hash &&
	       !memcmp(a->frames, b->frames, a->head.depth * sizeof(u64));
}

/* Leaves @walk where the second walk ended. */
static inline void walk_twice(struct nmt_trace *trace, struct nmt_walk *walk,
			      struct nmt_code_map *code)
{
	/* As in the module, it keeps what earlier walks of other maps have left in it. */
	static struct nmt_rule_cache cache;
	struct nmt_trace cold = EMPTY_TRACE;
	struct nmt_walk first;

	walk->jit = &usual_jit;
	first = *walk;
	trace->head.all = 0;
	nmt_walk_live(&cold, &first, code, &cache);
	nmt_walk_live(trace, walk, code, &cache);
	assert(trace->head.depth <= NMT_MAX_FRAMES && !env.peeking);
	assert(same_trace(trace, &cold));
}

/* A saved stack holds less than the stack does, so that walk may only stop sooner. */
static inline void walk_every_way(struct nmt_trace *trace, const struct nmt_walk *start,
				  const struct nmt_table *table)
{
	struct nmt_account account = {};
	struct nmt_code_map *code = usual_code(&account);
	struct nmt_walk walk = *start;
	struct nmt_stack *waiting = NULL;
	struct nmt_trace late = EMPTY_TRACE;

	nmt_binary_at(0)->table = table;
	nmt_binary_at(1)->table = NULL;
	walk_twice(&late, &walk, code);
	if (late.head.end == NMT_END_NO_TABLE) {
		late.hash += nmt_stack_rest_hash(&walk, 0, code, &usual_jit);
		waiting = nmt_stack_new(&account, &late,
					nmt_saved_stack_new(&account, &walk, 0, code), 0);
	}
	nmt_binary_at(1)->table = table;
	walk = *start;
	walk_twice(trace, &walk, code);
	if (waiting) {
		assert(nmt_stack_resume(waiting, &late));
		assert(late.head.depth <= trace->head.depth);
		assert(!memcmp(late.frames, trace->frames, late.head.depth * sizeof(u64)));
		assert(late.head.end != NMT_END_COMPLETE || same_trace(&late, trace));
	}
	nmt_stack_put(waiting);
	nmt_code_map_put(code);
	assert(env_clean());
}

/* Makes a word that is likely to mean something to a walk out of any bits. */
static inline u64 plausible(u32 bits)
{
	switch (bits % 8) {
	case 0:
		return bits & 8 ? bits * 0x9e3779b97f4a7c15ULL : 0;
	case 1:
	case 2:
		return ENV_MEMORY + (bits >> 3) % sizeof(env.memory) / 4 * 4;
	case 3:
		return CODE + (bits >> 3) % (5 * CODE_SIZE);
	}
	return CODE + (bits >> 3 & 1) * CODE_SIZE + (bits >> 4) % 256;
}

#endif
