/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A ledger's *stock* is its spare objects of each type, so that code under its lock can take and
 * return them without the allocator. They are charged to its account like those in use.
 */
#ifndef NMT_LEDGER_STOCK_H
#define NMT_LEDGER_STOCK_H

#include "base/memory.h"

enum nmt_item {
	NMT_ITEM_RECORD,
	NMT_ITEM_REGION,
	NMT_ITEM_SITE,
	NMT_ITEM_BLOCK,
	NMT_ITEM_THREAD,
	NMT_ITEM_TOUCH,
	NMT_ITEMS,
};

#define NMT_NEED_RECORDS BIT(NMT_ITEM_RECORD)
#define NMT_NEED_REGIONS BIT(NMT_ITEM_REGION)
#define NMT_NEED_SITES BIT(NMT_ITEM_SITE)
#define NMT_NEED_BLOCKS BIT(NMT_ITEM_BLOCK)
#define NMT_NEED_THREADS BIT(NMT_ITEM_THREAD)
#define NMT_NEED_TOUCHES BIT(NMT_ITEM_TOUCH)

/* No event, and no step of promotion, takes more than this many of one type. */
#define NMT_STOCK_LOW 2

struct nmt_stock {
	struct nmt_spares items[NMT_ITEMS];
	struct nmt_account *account;
};

extern struct nmt_cache nmt_item_caches[NMT_ITEMS];

/* Without the lock, the answers of these two are hints. */
static __always_inline bool nmt_stock_is_low(const struct nmt_stock *stock, enum nmt_item item)
{
	return READ_ONCE(stock->items[item].count) < NMT_STOCK_LOW;
}

/* Returns those of @needs that are low. */
static __always_inline unsigned int nmt_stock_lacks(const struct nmt_stock *stock,
						    unsigned int needs)
{
	unsigned int item, low = 0;

	/* @needs is mostly a constant, and only its own tests are then left. */
#pragma GCC unroll 8
	for (item = 0; item < NMT_ITEMS; item++)
		if (needs & BIT(item) && nmt_stock_is_low(stock, item))
			low |= BIT(item);
	return low;
}

static __always_inline bool nmt_stock_is_empty(const struct nmt_stock *stock, enum nmt_item item)
{
	return !stock->items[item].first;
}

/* Returns NULL if there is none. */
static __always_inline void *nmt_stock_take(struct nmt_stock *stock, enum nmt_item item)
{
	return nmt_spares_pop(&stock->items[item]);
}

static __always_inline void nmt_stock_return(struct nmt_stock *stock, enum nmt_item item,
					     void *object)
{
	/* KASAN can see a use after free only if the object goes back to its cache. */
	if (IS_ENABLED(CONFIG_KASAN) && stock->items[item].count >= NMT_STOCK_LOW)
		nmt_cache_free(&nmt_item_caches[item], stock->account, object);
	else
		nmt_spares_push(&stock->items[item], object);
}

/* Allocates a batch of each of @needs into a stock of the caller's own, without the lock. */
void nmt_stock_fill(struct nmt_stock *stock, unsigned int needs, unsigned int how);
/* Moves all of @from to @to. */
void nmt_stock_merge(struct nmt_stock *to, struct nmt_stock *from);
/* Frees an object of a type that has more than @keep. Returns false if there is no such type. */
bool nmt_stock_free_one(struct nmt_stock *stock, unsigned int keep);

#endif /* NMT_LEDGER_STOCK_H */
