// SPDX-License-Identifier: GPL-2.0
/* The region tree. Every change keeps the figures and the index of runs true. */
#include "charge.h"

static inline u8 region_begins_run(const struct nmt_region *region)
{
	return region->begins_run;
}

RB_DECLARE_CALLBACKS_MAX(static, run_index, struct nmt_region, node, u8, run_below,
			 region_begins_run)

static struct nmt_region *region_of_node(const struct rb_node *node)
{
	return rb_entry(node, struct nmt_region, node);
}

struct nmt_region *nmt_regions_find(const struct nmt_regions *regions, u64 address)
{
	struct nmt_region *region = regions->finger;
	struct rb_node *node = regions->tree.rb_node;

	if (region && region->end > address && (!region->prev || region->prev->end <= address))
		return region;
	if (!node)
		return NULL;
	do {
		struct rb_node *left = node->rb_left, *right = node->rb_right;

		region = region_of_node(node);
		node = region->end > address ? left : right;
	} while (node);
	return region->end > address ? region : region->next;
}

struct nmt_region *nmt_regions_seek(struct nmt_regions *regions, u64 address)
{
	if (regions->finger && regions->finger->end <= address)
		regions->finger = regions->finger->next;
	regions->finger = nmt_regions_find(regions, address);
	return regions->finger;
}

static bool subtree_has_run(const struct rb_node *node)
{
	return node && region_of_node(node)->run_below;
}

static struct nmt_region *subtree_first_run(struct rb_node *node)
{
	while (subtree_has_run(node->rb_left) || !region_of_node(node)->begins_run)
		node = subtree_has_run(node->rb_left) ? node->rb_left : node->rb_right;
	return region_of_node(node);
}

/* Returns the first region after @node's that begins a run, or NULL. */
static struct nmt_region *region_next_run(struct rb_node *node)
{
	while (!subtree_has_run(node->rb_right)) {
		struct rb_node *parent = rb_parent(node);

		for (; parent && parent->rb_right == node; parent = rb_parent(node))
			node = parent;
		if (!parent)
			return NULL;
		node = parent;
		if (region_of_node(node)->begins_run)
			return region_of_node(node);
	}
	return subtree_first_run(node->rb_right);
}

u64 nmt_regions_skip_run(struct nmt_regions *regions, struct nmt_region *region)
{
	struct nmt_region *next = region->next;

	if (next && !next->begins_run)
		next = region_next_run(&next->node);
	regions->finger = next;
	return (next ? next->prev : regions->last)->end;
}

static bool region_breaks_run(const struct nmt_region *prev, const struct nmt_region *region)
{
	return !prev || prev->end != region->start || prev->prot != region->prot;
}

/* Does what run_index_propagate() would, when a run has begun at or below @node. */
static __always_inline void run_index_add(struct rb_node *node)
{
	for (; node && !region_of_node(node)->run_below; node = rb_parent(node))
		region_of_node(node)->run_below = true;
}

/* Updates the index after @region, or the one before it, has changed. */
static __always_inline void region_reindex(struct nmt_region *region)
{
	if (!region || region->begins_run == region_breaks_run(region->prev, region))
		return;
	region->begins_run = !region->begins_run;
	if (region->begins_run)
		run_index_add(&region->node);
	else
		run_index_propagate(&region->node, NULL);
}

static __always_inline void region_charge(struct nmt_ledger *ledger,
					  const struct nmt_region *region, s64 bytes)
{
	nmt_ledger_charge(ledger, region->reserver, NMT_RESERVED, bytes);
	if (nmt_region_is_committed(region))
		nmt_ledger_charge(ledger, region->protector, NMT_COMMITTED, bytes);
}

void nmt_reader_take_region(struct nmt_ledger *ledger, struct nmt_region *region)
{
	struct nmt_reader *reader = ledger->reader;

	if (region->given_to != ledger->reader_number && region->start >= reader->position)
		reader->take(reader, region);
	region->given_to = ledger->reader_number;
}

static __always_inline void region_link(struct nmt_ledger *ledger, struct nmt_region *region,
					struct nmt_region *next)
{
	struct nmt_regions *regions = &ledger->regions;
	struct rb_node *parent = NULL, **slot = &regions->tree.rb_node;
	struct nmt_region **from_above = next ? &next->prev : &regions->last, *prev = *from_above;

	region->prev = prev;
	region->next = next;
	*from_above = region;
	if (prev)
		prev->next = region;
	/* Of two neighbours in the list, one has a free child on the side that faces the other. */
	if (next && !next->node.rb_left) {
		parent = &next->node;
		slot = &parent->rb_left;
	} else if (prev) {
		parent = &prev->node;
		slot = &parent->rb_right;
	}
	region->given_to = ledger->reader_number;
	region->begins_run = region_breaks_run(prev, region);
	region->run_below = region->begins_run;
	rb_link_node(&region->node, parent, slot);
	if (region->begins_run)
		run_index_add(parent);
	rb_insert_augmented(&region->node, &regions->tree, &run_index);
	region_reindex(next);
	regions->finger = region;
	regions->count++;
}

static __always_inline void region_unlink(struct nmt_ledger *ledger, struct nmt_region *region)
{
	struct nmt_regions *regions = &ledger->regions;
	struct nmt_region *next = region->next;

	*(next ? &next->prev : &regions->last) = region->prev;
	if (region->prev)
		region->prev->next = next;
	rb_erase_augmented(&region->node, &regions->tree, &run_index);
	region_reindex(next);
	regions->finger = next;
	regions->count--;
}

void nmt_region_insert(struct nmt_ledger *ledger, struct nmt_region *region,
		       struct nmt_region *next)
{
	region_link(ledger, region, next);
	region_charge(ledger, region, region->end - region->start);
}

static __always_inline void region_free(struct nmt_ledger *ledger, struct nmt_region *region)
{
	nmt_site_put(ledger, region->reserver);
	nmt_site_put(ledger, region->protector);
	nmt_name_put(region->path);
	nmt_stock_return(&ledger->stock, NMT_ITEM_REGION, region);
}

void nmt_region_erase(struct nmt_ledger *ledger, struct nmt_region *region)
{
	nmt_region_will_change(ledger, region);
	region_charge(ledger, region, region->start - region->end);
	region_unlink(ledger, region);
	region_free(ledger, region);
}

struct nmt_region_pages nmt_region_counted_pages(const struct nmt_region *region)
{
	const u64 room = (region->end - region->start) >> PAGE_SHIFT;
	const u32 resident = min_t(u64, region->pages.resident, room);

	return (struct nmt_region_pages){ resident,
					  min_t(u64, region->pages.swapped, room - resident) };
}

/* Until the next count, the pages are taken to lie as low as they can. */
static void region_split_pages(struct nmt_region *lower, struct nmt_region *upper)
{
	lower->pages = nmt_region_counted_pages(lower);
	upper->pages.resident -= lower->pages.resident;
	upper->pages.swapped -= lower->pages.swapped;
}

/* Returns the upper part, or NULL if out of stock. */
static struct nmt_region *region_split(struct nmt_ledger *ledger, struct nmt_region *region,
				       u64 address)
{
	struct nmt_region *upper = nmt_stock_take(&ledger->stock, NMT_ITEM_REGION);

	if (!upper)
		return NULL;
	nmt_region_will_change(ledger, region);
	*upper = *region;
	upper->start = address;
	region->end = address;
	if (region->pages.resident | region->pages.swapped)
		region_split_pages(region, upper);
	nmt_site_get(upper->reserver);
	nmt_site_get(upper->protector);
	nmt_name_get(upper->path);
	region_link(ledger, upper, region->next);
	return upper;
}

struct nmt_region *nmt_region_clip(struct nmt_ledger *ledger, struct nmt_region *region, u64 start,
				   u64 end)
{
	if (region->end > end && !region_split(ledger, region, end))
		return NULL;
	return region->start < start ? region_split(ledger, region, start) : region;
}

static __always_inline void region_changed(struct nmt_regions *regions, struct nmt_region *region)
{
	region_reindex(region);
	region_reindex(region->next);
	regions->finger = region;
}

void nmt_region_shrink(struct nmt_ledger *ledger, struct nmt_region *region, u64 start, u64 end)
{
	nmt_region_will_change(ledger, region);
	region_charge(ledger, region, (end - start) - (region->end - region->start));
	region->start = start;
	region->end = end;
	region_changed(&ledger->regions, region);
}

void nmt_region_protect(struct nmt_ledger *ledger, struct nmt_region *region, u8 prot,
			struct nmt_site *protector)
{
	const s64 size = region->end - region->start;

	nmt_region_will_change(ledger, region);
	if (nmt_region_is_committed(region))
		nmt_ledger_charge(ledger, region->protector, NMT_COMMITTED, -size);
	nmt_site_get(protector);
	nmt_site_put(ledger, region->protector);
	region->protector = protector;
	region->prot = prot;
	if (nmt_region_is_committed(region))
		nmt_ledger_charge(ledger, protector, NMT_COMMITTED, size);
	region_changed(&ledger->regions, region);
}

static bool same_site(struct nmt_site *a, struct nmt_site *b)
{
	return a == b || (a && b && nmt_site_real(a) == nmt_site_real(b));
}

/* The heap and the stack grow in small steps, and the steps from one site make one reservation. */
static bool same_reservation(const struct nmt_region *a, const struct nmt_region *b)
{
	return a->reservation == b->reservation ||
	       ((a->kind == NMT_KIND_BRK || a->kind == NMT_KIND_STACK) &&
		!((a->reservation | b->reservation) & NMT_RESERVATION_IMPORTED));
}

static __always_inline bool regions_can_merge(const struct nmt_region *lower,
					      const struct nmt_region *upper)
{
	return !upper->begins_run && same_reservation(lower, upper) && lower->kind == upper->kind &&
	       lower->tag == upper->tag && lower->bias == upper->bias &&
	       same_site(lower->reserver, upper->reserver) &&
	       (!nmt_region_is_committed(lower) || same_site(lower->protector, upper->protector)) &&
	       nmt_name_equal(lower->path, upper->path);
}

static void region_absorb(struct nmt_ledger *ledger, struct nmt_region *lower,
			  struct nmt_region *upper)
{
	nmt_region_will_change(ledger, lower);
	nmt_region_will_change(ledger, upper);
	lower->end = upper->end;
	nmt_region_add_pages(lower, upper);
	lower->reservation = min(lower->reservation, upper->reservation);
	/* Two holes make one, which is charged to the last site that split a mapping for it. */
	if (upper->protector && (!lower->protector || upper->sequence > lower->sequence))
		swap(lower->protector, upper->protector);
	if (upper->sequence > lower->sequence) {
		lower->sequence = upper->sequence;
		lower->time = upper->time;
		lower->tid = upper->tid;
	}
	region_unlink(ledger, upper);
	region_free(ledger, upper);
	ledger->regions.finger = lower;
}

void nmt_region_merge(struct nmt_ledger *ledger, struct nmt_region *region)
{
	struct nmt_region *next = region->next;
	struct nmt_region *prev = region->prev;

	if (next && regions_can_merge(region, next))
		region_absorb(ledger, region, next);
	if (prev && regions_can_merge(prev, region))
		region_absorb(ledger, prev, region);
}

void nmt_region_link(struct nmt_ledger *ledger, struct nmt_region *region, struct nmt_region *next)
{
	region_link(ledger, region, next);
}

void nmt_region_unlink(struct nmt_ledger *ledger, struct nmt_region *region)
{
	region_unlink(ledger, region);
}

void nmt_region_free(struct nmt_ledger *ledger, struct nmt_region *region)
{
	region_free(ledger, region);
}

void nmt_reader_open(struct nmt_ledger *ledger, struct nmt_reader *reader)
{
	unsigned int figure;

	nmt_ledger_assert_locked(ledger);
	WARN_ON_ONCE(ledger->reader);
	reader->position = 0;
	ledger->reader = reader;
	ledger->reader_number++;
	for (figure = 0; figure < NMT_SHARED_PEAKS; figure++)
		ledger->peaks.for_reader[figure] = ledger->figures[figure].peak;
}

bool nmt_reader_advance(struct nmt_ledger *ledger, unsigned int count)
{
	struct nmt_reader *reader = ledger->reader;
	struct nmt_region *region = nmt_regions_find(&ledger->regions, reader->position);

	for (; region && count--; region = region->next) {
		nmt_reader_take_region(ledger, region);
		reader->position = region->end;
	}
	return !region;
}

void nmt_reader_close(struct nmt_ledger *ledger)
{
	nmt_ledger_assert_locked(ledger);
	ledger->reader = NULL;
}
