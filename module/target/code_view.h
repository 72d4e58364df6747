/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A space's *code view* is where its code lies now. The regions cannot say that, because they lag
 * by what is staged. Walks read it under rcu_read_lock() alone.
 */
#ifndef NMT_TARGET_CODE_VIEW_H
#define NMT_TARGET_CODE_VIEW_H

#include <linux/rcupdate.h>

#include "unwind/code_map.h"
#include "unwind/jit_ranges.h"

struct nmt_code_view {
	struct nmt_code_map __rcu *map;
	raw_spinlock_t lock; /* guards changes to every field */
	bool closed;
	unsigned int stale; /* the times it has fallen behind, which a check has yet to make good */
	struct nmt_jit_ranges jit;
};

/* Needs rcu_read_lock(). */
static inline bool nmt_code_view_overlaps(const struct nmt_code_view *view, u64 start, u64 end)
{
	return nmt_code_map_overlaps(rcu_dereference(view->map), start, end);
}

/* Where the first range that ends above @address starts, or U64_MAX. Needs rcu_read_lock(). */
static inline u64 nmt_code_view_next(const struct nmt_code_view *view, u64 address)
{
	const struct nmt_code_map *map = rcu_dereference(view->map);
	const struct nmt_code_range *range = map ? nmt_code_map_next(map, address) : NULL;

	return range ? range->start : U64_MAX;
}

static inline unsigned int nmt_code_view_staleness(const struct nmt_code_view *view)
{
	return READ_ONCE(view->stale);
}

void nmt_code_view_init(struct nmt_code_view *view);
/* Makes a view that nobody else sees yet the same as its parent's. */
void nmt_code_view_inherit(struct nmt_code_view *child, struct nmt_code_view *parent);
/* Lets go of the map, for good. */
void nmt_code_view_close(struct nmt_code_view *view);

/* Returns the map with a reference; it may be NULL. */
struct nmt_code_map *nmt_code_view_get(struct nmt_code_view *view);
/*
 * Puts @range in place of what was there. @executable says that code can run in it, even if it has
 * no kind. Without memory the view becomes stale, and the result is false.
 */
bool nmt_code_view_set(struct nmt_code_view *view, struct nmt_account *account,
		       const struct nmt_code_range *range, bool executable, unsigned int how);

void nmt_code_view_mark_stale(struct nmt_code_view *view);
/* A check that began when the view had this @staleness has set every range. */
void nmt_code_view_mark_checked(struct nmt_code_view *view, unsigned int staleness);

#endif /* NMT_TARGET_CODE_VIEW_H */
