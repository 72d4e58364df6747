/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A *touch* names the site that first wrote to a sampled page. It says nothing of whether the page
 * is still there: a count asks the page tables, and drops the touches whose pages have gone. So an
 * unmap, a discard and reclaim cost nothing here, and a new page at the address replaces the touch.
 */
#ifndef NMT_LEDGER_TOUCHES_H
#define NMT_LEDGER_TOUCHES_H

#include "compat/env.h"

struct nmt_ledger;
struct nmt_site;

/* One page in each so many bytes is sampled. */
#define NMT_TOUCH_SHIFT 18
#define NMT_TOUCH_BYTES BIT_ULL(NMT_TOUCH_SHIFT)

/* What the last count found. */
enum nmt_touch_state {
	NMT_TOUCH_PRESENT,
	NMT_TOUCH_GIVEN_UP, /* by MADV_FREE, which the next write undoes without a fault */
	NMT_TOUCH_MISSING, /* perhaps only because its fault had not finished */
};

struct nmt_touch {
	struct rb_node node;
	struct hlist_node fresh; /* listed until a count for the peak has included it */
	u64 address;
	struct nmt_site *site;
	u8 state;
	bool had_own_fault; /* so it was written, whatever huge page it has become a part of */
	u8 flags, huge_shift; /* as in struct nmt_touch_info */
};

struct nmt_touches {
	struct rb_root tree;
	struct hlist_head fresh;
	u64 count, fresh_count;
};

/* Records that @site has the page at @address now, and adds a user to it. Needs NMT_NEED_TOUCHES. */
void nmt_touch_add(struct nmt_ledger *ledger, u64 address, struct nmt_site *site,
		   bool had_own_fault);
void nmt_touch_drop(struct nmt_ledger *ledger, struct nmt_touch *touch);
/* Notes that a count for the peak has included @touch. */
void nmt_touch_counted(struct nmt_ledger *ledger, struct nmt_touch *touch);
/* It takes the place of any other touch at @address. */
void nmt_touch_move(struct nmt_ledger *ledger, struct nmt_touch *touch, u64 address);

/* Returns the first touch at @address or above, or NULL. */
struct nmt_touch *nmt_touches_find(struct nmt_ledger *ledger, u64 address);
struct nmt_touch *nmt_touch_next(struct nmt_touch *touch);

/* Returns a touch that no count for the peak has included, or NULL. */
static inline struct nmt_touch *nmt_touches_first_fresh(const struct nmt_touches *touches)
{
	return hlist_entry_safe(touches->fresh.first, struct nmt_touch, fresh);
}

/* Returns false if there was none. */
bool nmt_touches_drop_one(struct nmt_ledger *ledger);

#endif /* NMT_LEDGER_TOUCHES_H */
