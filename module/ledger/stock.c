// SPDX-License-Identifier: GPL-2.0
/* The caches of a ledger's objects, and filling a stock from them. */
#include "ledger.h"

struct nmt_cache nmt_item_caches[NMT_ITEMS] = {
	[NMT_ITEM_RECORD] = NMT_CACHE(nmt_record, 512),
	[NMT_ITEM_REGION] = NMT_CACHE(nmt_region, 1024),
	[NMT_ITEM_SITE] = NMT_CACHE(nmt_site, 128),
	[NMT_ITEM_BLOCK] = NMT_CACHE(nmt_block, 512),
	[NMT_ITEM_THREAD] = NMT_CACHE(nmt_thread, 128),
	[NMT_ITEM_TOUCH] = NMT_CACHE(nmt_touch, 256),
};

static const struct {
	u8 purpose;
	u8 batch;
} item_orders[NMT_ITEMS] = {
	[NMT_ITEM_RECORD] = { NMT_FOR_RECORDS, 16 }, [NMT_ITEM_REGION] = { NMT_FOR_MAP, 32 },
	[NMT_ITEM_SITE] = { NMT_FOR_MAP, 8 },	     [NMT_ITEM_BLOCK] = { NMT_FOR_BLOCKS, 32 },
	[NMT_ITEM_THREAD] = { NMT_FOR_MAP, 4 },	     [NMT_ITEM_TOUCH] = { NMT_FOR_DETAIL, 16 },
};

void nmt_stock_fill(struct nmt_stock *stock, unsigned int needs, unsigned int how)
{
	unsigned int item;

	for (item = 0; item < NMT_ITEMS; item++)
		if (needs & BIT(item))
			nmt_cache_fill(&nmt_item_caches[item], stock->account, &stock->items[item],
				       item_orders[item].batch, how | item_orders[item].purpose);
}

void nmt_stock_merge(struct nmt_stock *to, struct nmt_stock *from)
{
	unsigned int item;

	for (item = 0; item < NMT_ITEMS; item++) {
		/* A type is restocked when it has next to none, so this moves the shorter list. */
		if (from->items[item].count > to->items[item].count)
			swap(from->items[item], to->items[item]);
		nmt_spares_move(&from->items[item], &to->items[item], ~0U);
	}
}

bool nmt_stock_free_one(struct nmt_stock *stock, unsigned int keep)
{
	unsigned int item;

	for (item = 0; item < NMT_ITEMS; item++) {
		if (stock->items[item].count > keep) {
			nmt_cache_free(&nmt_item_caches[item], stock->account,
				       nmt_stock_take(stock, item));
			return true;
		}
	}
	return false;
}
