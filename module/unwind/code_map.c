// SPDX-License-Identifier: GPL-2.0
/* Searching a code map, and making its next version. */
#include "base/random.h"
#include "base/work.h"
#include "code_map.h"

/* Every leaf but the last is at least this full, which bounds their number. */
#define LEAF_MIN (NMT_LEAF_RANGES / 2 + 1)

struct nmt_cache nmt_code_leaf_cache = NMT_CACHE(nmt_code_leaf, 64);

/* A map that is being filled in address order. */
struct code_builder {
	struct nmt_code_map *map;
	struct nmt_code_leaf *open; /* its last leaf, if that is new */
	unsigned int how;
	bool failed;
};

static size_t code_map_size(u32 leaf_capacity)
{
	return sizeof(struct nmt_code_map) + leaf_capacity * sizeof(struct nmt_code_leaf *);
}

static void code_leaf_put(struct nmt_code_leaf *leaf)
{
	u32 i;

	if (!refcount_dec_and_test(&leaf->refs))
		return;
	for (i = 0; i < leaf->count; i++)
		if (leaf->ranges[i].kind == NMT_CODE_BINARY)
			nmt_binary_put(nmt_binary_at(leaf->ranges[i].slot));
	nmt_cache_free(&nmt_code_leaf_cache, leaf->account, leaf);
}

static void code_map_free(struct nmt_code_map *map)
{
	while (map->leaf_count)
		code_leaf_put(map->leaves[--map->leaf_count]);
	nmt_free(map->account, map, code_map_size(map->leaf_capacity));
}

static void code_map_release(struct work_struct *work)
{
	code_map_free(container_of(to_rcu_work(work), struct nmt_code_map, retirement));
}

struct nmt_code_map *nmt_code_map_get(struct nmt_code_map *map)
{
	if (map)
		refcount_inc(&map->refs);
	return map;
}

void nmt_code_map_put(struct nmt_code_map *map)
{
	if (map && refcount_dec_and_test(&map->refs))
		nmt_retire(&map->retirement, code_map_release);
}

const struct nmt_code_range *nmt_code_map_next(const struct nmt_code_map *map, u64 address)
{
	size_t low = 0, high = map ? map->leaf_count : 0, middle;
	const struct nmt_code_leaf *leaf = NULL;

	while (low < high) {
		middle = (low + high) / 2;
		if (map->leaves[middle]->end > address) {
			leaf = map->leaves[middle];
			high = middle;
		} else {
			low = middle + 1;
		}
	}
	if (!leaf)
		return NULL;
	for (low = 0, high = leaf->count - 1; low < high;) {
		middle = (low + high) / 2;
		if (leaf->ranges[middle].end > address)
			high = middle;
		else
			low = middle + 1;
	}
	return &leaf->ranges[low];
}

bool nmt_code_map_agrees(const struct nmt_code_map *map, const struct nmt_code_range *range)
{
	const struct nmt_code_range *found;

	if (range->kind == NMT_CODE_NONE)
		return !nmt_code_map_overlaps(map, range->start, range->end);
	found = nmt_code_map_find(map, range->start);
	return found && found->end >= range->end && found->kind == range->kind &&
	       found->slot == range->slot && found->bias == range->bias;
}

static bool builder_open_leaf(struct code_builder *builder)
{
	struct nmt_code_map *map = builder->map;
	struct nmt_code_leaf *leaf;

	if (WARN_ON_ONCE(map->leaf_count == map->leaf_capacity))
		return false;
	leaf = nmt_cache_alloc(&nmt_code_leaf_cache, map->account, builder->how);
	if (!leaf)
		return false;
	refcount_set(&leaf->refs, 1);
	leaf->count = 0;
	leaf->account = map->account;
	map->leaves[map->leaf_count++] = leaf;
	builder->open = leaf;
	return true;
}

/* Appends the part of @range that lies between @start and @end, if there is one. */
static void builder_add_range(struct code_builder *builder, const struct nmt_code_range *range,
			      u64 start, u64 end)
{
	struct nmt_code_range *copy;

	start = max(start, range->start);
	end = min(end, range->end);
	if (start >= end || builder->failed)
		return;
	if (!builder->open || builder->open->count == NMT_LEAF_RANGES)
		builder->failed = !builder_open_leaf(builder);
	if (builder->failed)
		return;
	copy = &builder->open->ranges[builder->open->count++];
	*copy = *range;
	copy->start = start;
	copy->end = end;
	builder->open->end = end;
	builder->map->range_count++;
	if (range->kind == NMT_CODE_BINARY)
		nmt_binary_get(nmt_binary_at(range->slot));
}

/* Appends the ranges of @leaf that lie between @start and @end. A whole leaf is shared if it can be. */
static void builder_add_leaf(struct code_builder *builder, struct nmt_code_leaf *leaf, u64 start,
			     u64 end)
{
	const bool whole = leaf->ranges[0].start >= start && leaf->end <= end;
	struct nmt_code_map *map = builder->map;
	u32 i;

	if (whole && leaf->count >= LEAF_MIN &&
	    (!builder->open || builder->open->count >= LEAF_MIN)) {
		refcount_inc(&leaf->refs);
		map->leaves[map->leaf_count++] = leaf;
		map->range_count += leaf->count;
		builder->open = NULL;
		return;
	}
	for (i = 0; i < leaf->count; i++)
		builder_add_range(builder, &leaf->ranges[i], start, end);
}

static void builder_add_between(struct code_builder *builder, const struct nmt_code_map *old,
				u64 start, u64 end)
{
	u32 i;

	for (i = 0; old && i < old->leaf_count && !builder->failed; i++)
		if (old->leaves[i]->end > start && old->leaves[i]->ranges[0].start < end)
			builder_add_leaf(builder, old->leaves[i], start, end);
}

struct nmt_code_map *nmt_code_map_with(struct nmt_account *account, const struct nmt_code_map *old,
				       const struct nmt_code_range *range, unsigned int how)
{
	const struct nmt_code_range *around = nmt_code_map_find(old, range->start);
	const u32 count = old ? old->range_count : 0, capacity = (count + 2) / LEAF_MIN + 1;
	struct code_builder builder = { .how = how };
	u32 room = NMT_CODE_RANGES - count;
	u64 resume = range->end;

	builder.map = nmt_alloc(account, code_map_size(capacity), how);
	if (!builder.map)
		return NULL;
	*builder.map = (struct nmt_code_map){
		.salt = nmt_random(),
		.leaf_capacity = capacity,
		.account = account,
	};
	refcount_set(&builder.map->refs, 1);
	if (around && around->start < range->start && around->end > range->end) {
		if (room)
			room--;
		else
			resume = around->end;
	}
	builder_add_between(&builder, old, 0, range->start);
	if (range->kind != NMT_CODE_NONE && room)
		builder_add_range(&builder, range, 0, NMT_ADDRESS_MAX);
	builder_add_between(&builder, old, resume, NMT_ADDRESS_MAX);
	if (!builder.failed)
		return builder.map;
	code_map_free(builder.map);
	return NULL;
}
