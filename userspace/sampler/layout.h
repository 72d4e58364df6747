/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What the sampler's image holds where, beyond what the module knows of it.
 *
 * A redirected word leads to a *thunk*. Each thunk has an *entry*, which says what function the call
 * was meant for, and hands that entry to the handler of its *bank*. An entry never changes once it is
 * filled, but for its route, because the process may keep the thunk's address for good. The thunks of
 * the commonest functions deal themselves with a block that is no sample.
 */
#ifndef NMT_SAMPLER_LAYOUT_H
#define NMT_SAMPLER_LAYOUT_H

#include <linux/nmt_sampler.h>

#define PAGE_MISSED_AT 528 /* these two are within struct nmt_sampler_page */
#define PAGE_ENTRY_AT 536
#define THUNKS_AT 0x400
#define THUNK_SIZE 128
/* Within the thunk of a malloc, the code that calls it and checks the block. */
#define THUNK_CHECK_AT 64
#define ENTRY_ROUTE_AT 24
#define ENTRIES_AT (NMT_SAMPLER_DATA + 0x1000)
#define ENTRY_SIZE 32
#define BANK_SIZE 64
/* A counter is chosen by the bits of the stack pointer from COUNTER_SHIFT to 31. */
#define COUNTER_SHIFT 17
#define NR_COUNTERS (1 << (32 - COUNTER_SHIFT))
#define COUNTDOWNS_AT NMT_SAMPLER_TALLY
#define TAKEN_AT (COUNTDOWNS_AT + 8 * NR_COUNTERS + 4096)
/* Python has a counter to itself, whose thunks may leave it below 0. */
#define PYTHON_COUNTER NR_COUNTERS
#define PYTHON_COUNTDOWN_AT (COUNTDOWNS_AT + 8 * PYTHON_COUNTER)
#define SAMPLES_HASH_BITS 15
#define SAMPLES_HASH_FACTOR 0x1e3779b1

#ifndef __ASSEMBLER__

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * Words are swapped in this order, so that no block is recorded before its end can be seen. The
 * thunks in arch/ have the same order.
 */
enum bank {
	BANK_FREE, /* f(block, ...) */
	BANK_PYTHON_FREE, /* f(context, block) */
	BANK_REALLOC, /* f(block, size, ...) */
	BANK_PYTHON_REALLOC, /* f(context, block, size) */
	BANK_OTHER, /* as its entry's shape says */
	BANK_MALLOC, /* f(size, ...) */
	BANK_CALLOC, /* f(count, size, ...) */
	BANK_NEW, /* f(size) or f(size, alignment), which may throw */
	BANK_PYTHON_MALLOC, /* f(context, size) */
	BANK_PYTHON_CALLOC, /* f(context, count, size) */
	BANK_UNSEEN, /* it handles blocks in a way that the sampler does not know */
	NR_BANKS
};

#define NR_ENTRIES (NR_BANKS * BANK_SIZE)
#define MAX_ARGUMENTS 5

enum result {
	RESULT_BLOCK,
	RESULT_STORED, /* an error number; the block is stored through the first argument */
	RESULT_STRING, /* a block that is as long as the string in it */
	RESULT_USABLE, /* the size that the old block has now, in its old place */
};

/* Which arguments of a function matter, counted from 1. 0 means that it has none of that kind. */
struct shape {
	uint8_t size, count, old;
	uint8_t alignment; /* only for BANK_NEW */
	uint8_t result; /* enum result */
	uint8_t may_nest; /* its allocator's functions call one another through the sampler */
	uint8_t pad[2];
};

struct entry {
	uintptr_t next; /* the allocator's function, or 0 while the entry is vacant */
	/*
	 * For BANK_NEW, its allocator's malloc or memalign. For Python, pymalloc's free. For BANK_MALLOC,
	 * the thunk's own check.
	 */
	uintptr_t plain;
	union {
		struct shape shape;
		uint64_t shape_word;
	};
	uintptr_t route; /* for BANK_MALLOC: @plain or @next, for a block that is no sample */
};

_Static_assert(sizeof(struct entry) == ENTRY_SIZE &&
		       offsetof(struct entry, route) == ENTRY_ROUTE_AT,
	       "the thunks know these");
_Static_assert(ENTRIES_AT + NR_ENTRIES * ENTRY_SIZE <= NMT_SAMPLER_TALLY, "the entries fit");

#endif /* __ASSEMBLER__ */

#endif
