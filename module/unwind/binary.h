/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A *binary* is a file that is mapped as code, with its unwind table. Frames and code maps name a
 * binary by its slot, and each of them holds a reference to it. target/binaries.c fills the slots,
 * and frees a binary some time after its last reference has gone.
 */
#ifndef NMT_UNWIND_BINARY_H
#define NMT_UNWIND_BINARY_H

#include "compat/env.h"

#define NMT_BINARY_SLOTS 16384

struct nmt_table {
	u32 count;
	struct nmt_row rows[];
};

struct nmt_binary {
	atomic_t refs;
	u32 id; /* modulo NMT_BINARY_SLOTS, its slot */
	const struct nmt_table *table; /* NULL until it is set, once, with release semantics */
	/* These are set before the table is, and never change afterwards. */
	u32 runtime_kind; /* enum nmt_runtime_kind */
	const struct nmt_runtime *runtime; /* NULL unless it is a runtime whose layout is known */
};

extern struct nmt_binary *nmt_binary_slots[NMT_BINARY_SLOTS];
/* It rises, with release semantics, after each table that has come with a runtime's layout. */
extern u32 nmt_runtimes_loaded;

/* The caller must hold something that refers to the binary. */
static inline struct nmt_binary *nmt_binary_at(unsigned int slot)
{
	return nmt_binary_slots[slot];
}

static inline unsigned int nmt_binary_slot(const struct nmt_binary *binary)
{
	return binary->id % NMT_BINARY_SLOTS;
}

static inline struct nmt_binary *nmt_binary_get(struct nmt_binary *binary)
{
	atomic_inc(&binary->refs);
	return binary;
}

static inline void nmt_binary_put(struct nmt_binary *binary)
{
	/* The release keeps this user's reads of the table ahead of its freeing. */
	if (binary)
		WARN_ON_ONCE(atomic_dec_return_release(&binary->refs) < 0);
}

static inline const struct nmt_table *nmt_binary_table(const struct nmt_binary *binary)
{
	/* Pairs with the release that publishes the table. */
	return smp_load_acquire(&binary->table);
}

/* Returns the rule at a file offset, or NULL before the first row. */
const struct nmt_rule *nmt_table_find(const struct nmt_table *table, u64 offset);
/* Returns 0, -EOPNOTSUPP for a rule from a later release, or -EINVAL for rows out of order. */
int nmt_table_check(const struct nmt_table *table);

#endif /* NMT_UNWIND_BINARY_H */
