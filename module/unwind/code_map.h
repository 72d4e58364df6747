/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A *code map* says which code lies where in an address space. It is immutable: a change makes a
 * new one. So a walk needs only rcu_read_lock(), and forked children and waiting stacks can share
 * the map that was true for them. NULL is the empty map.
 *
 * The ranges are kept in small leaves, which the versions of a map share. A change then copies
 * little, and never needs more than a page at once.
 */
#ifndef NMT_UNWIND_CODE_MAP_H
#define NMT_UNWIND_CODE_MAP_H

#include "base/memory.h"
#include "frame.h"

#define NMT_CODE_RANGES 2048
#define NMT_LEAF_RANGES 31

/* The walker has a step for each kind. */
enum nmt_code_kind {
	NMT_CODE_NONE,
	NMT_CODE_BINARY,
	NMT_CODE_VDSO,
	NMT_CODE_URETPROBE, /* the page that probed functions return to */
};

struct nmt_code_range {
	u64 start, end;
	u64 bias; /* file offset minus address */
	u32 slot; /* of the binary */
	u32 kind;
};

struct nmt_code_leaf {
	refcount_t refs;
	u32 count;
	u64 end; /* of its last range */
	struct nmt_account *account;
	struct nmt_code_range ranges[NMT_LEAF_RANGES];
};

/* What walks have found out about one runtime in a map. */
struct nmt_code_runtime {
	const struct nmt_code_range *range; /* of its code, or NULL */
	u32 slots; /* where threads keep its record of them: see runtime.c */
};

struct nmt_code_map {
	u64 salt; /* random, so that the walker's cache tells its addresses from another map's */
	u32 leaf_count, leaf_capacity;
	u32 range_count;

	/* Only these change. Any walk may write them, and each value that it can write is true. */
	u32 plain_at; /* nmt_runtimes_loaded when it was last found to have no runtime */
	u32 searched_at; /* nmt_runtimes_loaded when it was last searched for them */
	struct nmt_code_runtime python, hotspot;

	refcount_t refs;
	struct nmt_account *account;
	struct rcu_work retirement;
	struct nmt_code_leaf *leaves[];
};

extern struct nmt_cache nmt_code_leaf_cache;

struct nmt_code_map *nmt_code_map_get(struct nmt_code_map *map);
void nmt_code_map_put(struct nmt_code_map *map);

/* Returns the first range that ends above @address, or NULL. */
const struct nmt_code_range *nmt_code_map_next(const struct nmt_code_map *map, u64 address);

/* Returns the range that holds @address, or NULL. */
static inline const struct nmt_code_range *nmt_code_map_find(const struct nmt_code_map *map,
							     u64 address)
{
	const struct nmt_code_range *range = nmt_code_map_next(map, address);

	return range && range->start <= address ? range : NULL;
}

static inline bool nmt_code_map_overlaps(const struct nmt_code_map *map, u64 start, u64 end)
{
	const struct nmt_code_range *range = map ? nmt_code_map_next(map, start) : NULL;

	return range && range->start < end;
}

/* The frame for @address, which lies in @range. */
static inline u64 nmt_code_range_frame(const struct nmt_code_range *range, u64 address)
{
	if (range->kind != NMT_CODE_BINARY)
		return nmt_frame_at_address(address);
	return nmt_frame_in_binary(range->slot, address + range->bias);
}

/* Whether the map already says what @range does. */
bool nmt_code_map_agrees(const struct nmt_code_map *map, const struct nmt_code_range *range);
/*
 * Returns a map with @range in place of what was there, or NULL without memory. A full map takes
 * no new code, and if a removal splits one of its ranges it forgets the upper part.
 */
struct nmt_code_map *nmt_code_map_with(struct nmt_account *account, const struct nmt_code_map *map,
				       const struct nmt_code_range *range, unsigned int how);

#endif /* NMT_UNWIND_CODE_MAP_H */
