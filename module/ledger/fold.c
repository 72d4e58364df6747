// SPDX-License-Identifier: GPL-2.0
/*
 * Sizes are ranked by their highest bit, which takes one pass and no memory. A region that is not
 * kept moves into a *bucket*: the first region that was like it, which grows by its size.
 *
 * Nothing else changes a last state, so pointers into it stay valid while the lock is dropped. The
 * totals are right whenever it is.
 */
#include "charge.h"
#include "fold.h"

/* With this many buckets, regions lose their path rather than make more. */
#define MAX_BUCKETS_WITH_PATHS 1024

/* How much more a byte in a page weighs than one that is only committed. */
#define PAGE_WEIGHT 16

/* Picks the largest of a set: count every size, then choose, then ask about every size again. */
struct size_ranking {
	u32 counts[65]; /* by the number of bits in the size */
	unsigned int bits; /* sizes with more bits are kept, */
	u32 places; /* and this many that have just so many */
};

struct region_fold {
	struct size_ranking ranking;
	struct rb_root buckets;
	u32 bucket_count;
};

static void ranking_choose(struct size_ranking *ranking, u32 keep)
{
	for (ranking->bits = 64; ranking->bits && ranking->counts[ranking->bits] <= keep;)
		keep -= ranking->counts[ranking->bits--];
	ranking->places = keep;
}

static bool ranking_keeps(struct size_ranking *ranking, u64 size)
{
	if (fls64(size) != ranking->bits)
		return fls64(size) > ranking->bits;
	if (!ranking->places)
		return false;
	ranking->places--;
	return true;
}

/* A reservation counts for little, since what has killed a process is what it could touch. */
static u64 site_weight(const struct nmt_site *site)
{
	return site->figures[NMT_COMMITTED].now + site->figures[NMT_MALLOC].now +
	       site->figures[NMT_RESERVED].now / 16 + site->touches * NMT_TOUCH_BYTES * PAGE_WEIGHT;
}

static void site_count_weight(struct nmt_ledger *ledger, struct nmt_site *site,
			      struct size_ranking *ranking)
{
	ranking->counts[fls64(site_weight(site))]++;
}

static void site_fold_if_small(struct nmt_ledger *ledger, struct nmt_site *site,
			       struct size_ranking *ranking)
{
	if (!ranking_keeps(ranking, site_weight(site)) && !nmt_site_made_a_peak(ledger, site))
		nmt_site_merge(ledger, site, nmt_site_builtin(&ledger->sites, NMT_SITE_UNKNOWN));
}

static void fold_each_site(struct nmt_ledger *ledger, struct size_ranking *ranking,
			   void (*visit)(struct nmt_ledger *ledger, struct nmt_site *site,
					 struct size_ranking *ranking))
{
	struct nmt_site_cursor cursor = {};
	struct nmt_site *site;

	do {
		nmt_ledger_lock(ledger);
		site = nmt_site_use(&ledger->sites, nmt_sites_next(ledger, &cursor));
		if (site && !nmt_site_is_builtin(site))
			visit(ledger, site, ranking);
		nmt_site_put(ledger, site);
		nmt_ledger_unlock(ledger);
		cond_resched();
	} while (site);
}

static void fold_sites(struct nmt_ledger *ledger, u32 keep)
{
	struct size_ranking ranking = {};

	fold_each_site(ledger, &ranking, site_count_weight);
	ranking_choose(&ranking, keep);
	fold_each_site(ledger, &ranking, site_fold_if_small);
}

/* Points *@site past any sites that forward, so that they can be freed. */
static void site_resolve(struct nmt_ledger *ledger, struct nmt_site **site)
{
	while (*site && !(*site)->stack) {
		struct nmt_site *forwarder = *site;

		*site = nmt_site_get(forwarder->forward);
		nmt_site_put(ledger, forwarder);
	}
}

static void region_resolve_sites(struct nmt_ledger *ledger, struct nmt_region *region,
				 struct region_fold *fold)
{
	site_resolve(ledger, &region->reserver);
	site_resolve(ledger, &region->protector);
}

/* Touches stay as they are, since they take a five-thousandth of the memory that they stand for. */
static void fold_resolve_touches(struct nmt_ledger *ledger)
{
	struct nmt_touch *touch;
	u64 position = 0;

	do {
		nmt_ledger_lock(ledger);
		touch = nmt_touches_find(ledger, position);
		if (touch) {
			position = touch->address + 1;
			site_resolve(ledger, &touch->site);
		}
		nmt_ledger_unlock(ledger);
		cond_resched();
	} while (touch);
}

static u64 region_weight(const struct nmt_region *region)
{
	const u64 pages = (u64)region->pages.resident + region->pages.swapped;

	return (region->end - region->start) / (nmt_region_is_committed(region) ? 1 : 16) +
	       (pages << PAGE_SHIFT) * PAGE_WEIGHT;
}

static void region_count_weight(struct nmt_ledger *ledger, struct nmt_region *region,
				struct region_fold *fold)
{
	region_resolve_sites(ledger, region, fold);
	fold->ranking.counts[fls64(region_weight(region))]++;
}

static int compare_numbers(u64 a, u64 b)
{
	return (a > b) - (a < b);
}

static int bucket_compare(const void *key, const struct rb_node *node)
{
	const struct nmt_region *a = key, *b = rb_entry(node, struct nmt_region, node);
	int order = compare_numbers(a->kind << 16 | a->prot << 8 | a->tag,
				    b->kind << 16 | b->prot << 8 | b->tag);

	if (!order)
		order = compare_numbers(a->reserver->id, b->reserver->id);
	if (!order)
		order = compare_numbers((unsigned long)a->protector, (unsigned long)b->protector);
	if (!order)
		order = strcmp(a->path ? a->path->text : "", b->path ? b->path->text : "");
	return order;
}

static bool bucket_is_less(struct rb_node *a, const struct rb_node *b)
{
	return bucket_compare(rb_entry(a, struct nmt_region, node), b) < 0;
}

/* Puts a region that is out of the tree into its bucket. */
static void bucket_add(struct nmt_ledger *ledger, struct nmt_region *region,
		       struct region_fold *fold)
{
	struct rb_node *node = rb_find(region, &fold->buckets, bucket_compare);
	struct nmt_region *bucket;

	if (!node && region->path && fold->bucket_count >= MAX_BUCKETS_WITH_PATHS) {
		nmt_name_put(region->path);
		region->path = NULL;
		node = rb_find(region, &fold->buckets, bucket_compare);
	}
	if (!node) {
		region->folded = 1;
		rb_add(&region->node, &fold->buckets, bucket_is_less);
		fold->bucket_count++;
		return;
	}
	bucket = rb_entry(node, struct nmt_region, node);
	bucket->end += region->end - region->start;
	bucket->folded++;
	nmt_region_add_pages(bucket, region);
	if (bucket->tid != region->tid)
		bucket->tid = 0;
	nmt_region_free(ledger, region);
}

static bool region_holds_thread_stack(const struct nmt_ledger *ledger,
				      const struct nmt_region *region)
{
	const struct nmt_thread *thread = nmt_threads_next(&ledger->threads, region->start + 1, 0);

	return region->kind == NMT_KIND_STACK || (thread && thread->stack <= region->end);
}

static void region_fold_if_small(struct nmt_ledger *ledger, struct nmt_region *region,
				 struct region_fold *fold)
{
	if (ranking_keeps(&fold->ranking, region_weight(region)) ||
	    region_holds_thread_stack(ledger, region))
		return;
	nmt_region_unlink(ledger, region);
	bucket_add(ledger, region, fold);
}

static void fold_each_region(struct nmt_ledger *ledger, struct region_fold *fold,
			     void (*visit)(struct nmt_ledger *ledger, struct nmt_region *region,
					   struct region_fold *fold))
{
	struct nmt_region *region;
	u64 position = 0;

	do {
		nmt_ledger_lock(ledger);
		region = nmt_regions_find(&ledger->regions, position);
		if (region) {
			position = region->end;
			visit(ledger, region, fold);
		}
		nmt_ledger_unlock(ledger);
		cond_resched();
	} while (region);
}

/* Gives the buckets addresses, one after the other, and makes them regions again. */
static void fold_link_buckets(struct nmt_ledger *ledger, struct region_fold *fold)
{
	u64 address = NMT_FOLDED_START;
	struct rb_node *node;

	while ((node = rb_first(&fold->buckets))) {
		struct nmt_region *bucket = rb_entry(node, struct nmt_region, node);

		rb_erase(node, &fold->buckets);
		bucket->end = address + (bucket->end - bucket->start);
		bucket->start = address;
		bucket->reservation = NMT_RESERVATION_IMPORTED | address;
		address = bucket->end;
		nmt_ledger_lock(ledger);
		nmt_region_link(ledger, bucket, NULL);
		nmt_ledger_unlock(ledger);
		cond_resched();
	}
}

void nmt_ledger_fold(struct nmt_ledger *ledger, u32 keep)
{
	struct region_fold fold = {};

	nmt_ledger_lock(ledger);
	WARN_ON_ONCE(!ledger->closed || ledger->staging.count || ledger->reader);
	ledger->degraded |= NMT_DEGRADED_FOLDED;
	nmt_ledger_unlock(ledger);
	/* A site may not forward to one that forwards, so those from finished stacks go first. */
	fold_each_region(ledger, &fold, region_resolve_sites);
	fold_resolve_touches(ledger);
	fold_sites(ledger, keep);
	fold_resolve_touches(ledger);
	fold_each_region(ledger, &fold, region_count_weight);
	ranking_choose(&fold.ranking, keep);
	fold_each_region(ledger, &fold, region_fold_if_small);
	fold_link_buckets(ledger, &fold);
	nmt_ledger_trim(ledger);
}
