/* SPDX-License-Identifier: GPL-2.0 */
/* The names that a ledger's ranges and blocks may be tagged with. Tag 0 is "none". */
#ifndef NMT_LEDGER_TAGS_H
#define NMT_LEDGER_TAGS_H

#include "base/memory.h"
#include "figures.h"
#include "params.h"

struct nmt_ledger;

struct nmt_tag {
	char name[NMT_TAG_SIZE]; /* never changes */
	struct nmt_figure malloc, arena_bytes, arenas;
};

/* Tags are few, and are never removed. */
struct nmt_tags {
	struct nmt_tag none;
	struct nmt_tag **table; /* from tag 1; NULL until the first is added */
	unsigned int count; /* raised with release semantics, so names can be read without the lock */
};

extern struct nmt_cache nmt_tag_cache;

static inline struct nmt_tag *nmt_tag_at(struct nmt_tags *tags, u8 tag)
{
	return tag ? tags->table[tag - 1] : &tags->none;
}

static inline bool nmt_tags_are_full(const struct nmt_tags *tags)
{
	return READ_ONCE(tags->count) >= min_t(u32, nmt_limit(max_tags), NMT_TAGS_MAX);
}

/* None of these is called with the lock. */

/* Returns the tag with @name, which is added if need be; 0 if a limit or lack of memory forbids. */
u8 nmt_tags_intern(struct nmt_ledger *ledger, const char *name, unsigned int how);
/* Gives a new ledger its parent's tags, with the same numbers. Returns false without memory. */
bool nmt_tags_inherit(struct nmt_ledger *child, const struct nmt_ledger *parent);
void nmt_tags_destroy(struct nmt_tags *tags, struct nmt_account *account);

#endif /* NMT_LEDGER_TAGS_H */
