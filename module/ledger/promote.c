// SPDX-License-Identifier: GPL-2.0
/*
 * A record says how a range is now. Comparing that with the regions gives the transitions: a hole
 * is reserved, and a change of protection commits or uncommits. Each step handles the first piece
 * of the range and moves the record's start past it, so promotion can pause anywhere.
 */
#include "event_ring.h"
#include "promote.h"
#include "stage.h"

/*
 * A call that is cheap for the kernel can cost a step for each of a million regions. So that a
 * process cannot queue hours of that, a backlog may take only so many passes over the regions. The
 * rest of it is lost, and the check then mends the ledger in one more pass.
 */
#define STEPS_PER_RECORD 256
#define PASSES_PER_BACKLOG 128
#define SMALLEST_PASS 8192

static noinline void transition_write(struct nmt_ledger *ledger, const struct nmt_record *record,
				      u8 type, const struct nmt_region *region, u64 end)
{
	const bool has_site = type == NMT_EVENT_RESERVE || type == NMT_EVENT_COMMIT;
	const struct nmt_event event = {
		.sequence = record->sequence,
		.time = record->time,
		.start = record->start,
		.end = end,
		.tid = record->tid,
		.site = has_site ? nmt_site_real(record->site)->id : 0,
		.type = type,
		.prot = region ? region->prot : 0,
		.kind = region ? region->kind : 0,
	};

	if (record->sequence)
		nmt_event_ring_write(ledger->ring, &event);
}

/* Tells the ring's readers, if there are any, what has become of the record's range up to @end. */
static void transition_announce(struct nmt_ledger *ledger, const struct nmt_record *record, u8 type,
				const struct nmt_region *region, u64 end)
{
	if (unlikely(ledger->ring))
		transition_write(ledger, record, type, region, end);
}

/* Moves the record past a piece that it has changed. */
static void record_advance(struct nmt_ledger *ledger, struct nmt_record *record, u64 end)
{
	if (unlikely(record->flags & NMT_RECORD_REPAIR))
		ledger->repaired_bytes += end - record->start;
	record->start = end;
}

static void record_lose_for_stock(struct nmt_ledger *ledger, const struct nmt_record *record)
{
	ledger->degraded |= NMT_DEGRADED_MEMORY;
	nmt_staging_lose(ledger, record);
}

static void region_stamp(struct nmt_region *region, const struct nmt_record *record)
{
	region->sequence = record->sequence;
	region->time = record->time;
	region->tid = record->tid;
}

/* Fills the hole from the record's start up to @next, which may be NULL. */
static void promote_reserve(struct nmt_ledger *ledger, struct nmt_record *record,
			    struct nmt_region *next)
{
	struct nmt_region *region = nmt_stock_take(&ledger->stock, NMT_ITEM_REGION);
	const u64 end = next ? min(next->start, record->end) : record->end;

	if (unlikely(!region)) {
		record_lose_for_stock(ledger, record);
		record->start = end;
		return;
	}
	region->start = record->start;
	region->end = end;
	region->reservation = record->sequence ?: NMT_RESERVATION_IMPORTED | record->start;
	region->bias = record->bias;
	region->path = nmt_name_get(record->path);
	region->prot = record->prot;
	region->kind = record->kind;
	region->tag = record->tag;
	region->pages = (struct nmt_region_pages){};
	region->reserver = nmt_site_get(record->site);
	record->site->last_kind = record->kind;
	region->protector = nmt_region_is_committed(region) ? nmt_site_get(record->site) : NULL;
	region_stamp(region, record);
	nmt_region_insert(ledger, region, next);
	if (unlikely(ledger->ring)) {
		transition_write(ledger, record, NMT_EVENT_RESERVE, region, end);
		if (nmt_region_is_committed(region))
			transition_write(ledger, record, NMT_EVENT_COMMIT, region, end);
	}
	/* One hole is a whole reservation. Only those of a heap or a stack join their neighbours. */
	if (!(record->flags & NMT_RECORD_ONE_HOLE) || region->kind == NMT_KIND_STACK ||
	    region->kind == NMT_KIND_BRK)
		nmt_region_merge(ledger, region);
	record_advance(ledger, record, record->flags & NMT_RECORD_ONE_HOLE ? record->end : end);
}

static u8 transition_type(const struct nmt_record *record, const struct nmt_region *region)
{
	if (!(record->prot & NMT_PROT_ACCESS))
		return nmt_region_is_committed(region) ? NMT_EVENT_UNCOMMIT : NMT_EVENT_DISCARD;
	if (nmt_region_is_committed(region) && record->op != NMT_OP_OVERLAY)
		return NMT_EVENT_PROTECT;
	return NMT_EVENT_COMMIT;
}

/* Gives the record's part of @whole the record's protection. */
static void promote_protect(struct nmt_ledger *ledger, struct nmt_record *record,
			    struct nmt_region *whole)
{
	struct nmt_region *region = nmt_region_clip(ledger, whole, record->start, record->end);
	struct nmt_site *protector;
	u8 type;

	if (unlikely(!region)) {
		/* A region that cannot be split is forgotten, since a part of it would be wrong. */
		record->start = min(whole->end, record->end);
		record_lose_for_stock(ledger, record);
		nmt_region_erase(ledger, whole);
		return;
	}
	type = transition_type(record, region);
	protector = region->protector;
	if (type == NMT_EVENT_COMMIT)
		protector = record->site;
	else if (type == NMT_EVENT_UNCOMMIT)
		protector = record->flags & NMT_RECORD_SPLIT ? record->site : NULL;
	nmt_region_protect(ledger, region, record->prot, protector);
	if (type == NMT_EVENT_COMMIT || type == NMT_EVENT_UNCOMMIT)
		region_stamp(region, record);
	if (type == NMT_EVENT_COMMIT && record->tag)
		region->tag = record->tag;
	transition_announce(ledger, record, type, region, region->end);
	record_advance(ledger, record, region->end);
	nmt_region_merge(ledger, region);
}

/* Removes the record's part of @region, and returns where that part ended. */
static u64 promote_release(struct nmt_ledger *ledger, struct nmt_record *record,
			   struct nmt_region *region)
{
	const u64 start = record->start, end = min(region->end, record->end);

	transition_announce(ledger, record, NMT_EVENT_RELEASE, region, end);
	if (region->start == start && region->end == end) {
		nmt_region_erase(ledger, region);
	} else if (region->start == start) {
		nmt_region_shrink(ledger, region, end, region->end);
	} else {
		if (!nmt_region_clip(ledger, region, region->start, end))
			record_lose_for_stock(ledger, record);
		nmt_region_shrink(ledger, region, region->start, start);
	}
	return end;
}

/* Gives the record's part of @whole the record's tag or path. */
static void promote_relabel(struct nmt_ledger *ledger, struct nmt_record *record,
			    struct nmt_region *whole)
{
	struct nmt_region *region = nmt_region_clip(ledger, whole, record->start, record->end);

	if (unlikely(!region)) {
		ledger->degraded |= NMT_DEGRADED_MEMORY;
		if (record->op == NMT_OP_TAG)
			ledger->degraded |= NMT_DEGRADED_TAGS;
		record->start = min(whole->end, record->end);
		return;
	}
	nmt_region_will_change(ledger, region);
	if (record->op == NMT_OP_TAG) {
		region->tag = record->tag;
		transition_announce(ledger, record, NMT_EVENT_TAG, region, region->end);
	} else {
		nmt_name_put(region->path);
		region->path = nmt_name_get(record->path);
	}
	record->start = region->end;
	nmt_region_merge(ledger, region);
}

static bool is_anonymous(u8 kind, const struct nmt_name *path)
{
	return kind <= NMT_KIND_STACK && !path;
}

/* One step of a map or an overlay. An overlay between anonymous ranges keeps the reservation. */
static void promote_map_step(struct nmt_ledger *ledger, struct nmt_record *record)
{
	struct nmt_region *region = nmt_regions_find(&ledger->regions, record->start);

	if (!region || region->start > record->start)
		promote_reserve(ledger, record, region);
	else if (record->op == NMT_OP_MAP && region->prot == record->prot)
		record->start = nmt_regions_skip_run(&ledger->regions, region);
	else if (record->op == NMT_OP_MAP || (is_anonymous(region->kind, region->path) &&
					      is_anonymous(record->kind, record->path)))
		promote_protect(ledger, record, region);
	else
		promote_release(ledger, record, region); /* the next step finds a hole */
}

/* One step of an operation that has nothing to do in a hole. */
static void promote_mapped_step(struct nmt_ledger *ledger, struct nmt_record *record)
{
	struct nmt_region *region = nmt_regions_find(&ledger->regions, record->start);

	if (!region || region->start >= record->end) {
		record->start = record->end;
		return;
	}
	record->start = max(record->start, region->start);
	if (record->op == NMT_OP_RELEASE)
		record_advance(ledger, record, promote_release(ledger, record, region));
	else
		promote_relabel(ledger, record, region);
}

/* Returns false if it has to wait for the parent. */
static bool promote_step(struct nmt_ledger *ledger, struct nmt_record *record)
{
	if (record->op <= NMT_OP_OVERLAY) {
		promote_map_step(ledger, record);
	} else if (record->op <= NMT_OP_RENAME) {
		promote_mapped_step(ledger, record);
	} else if (record->op == NMT_OP_INHERIT) {
		return nmt_fork_copy_adopt_step(ledger, record);
	} else if (record->op == NMT_OP_FORK) {
		if (!record->start)
			transition_announce(ledger, record, NMT_EVENT_FORK, NULL, 0);
		nmt_fork_copy_fill_step(ledger, record);
	} else {
		transition_announce(ledger, record,
				    record->op == NMT_OP_EXEC ? NMT_EVENT_EXEC : NMT_EVENT_DISCARD,
				    NULL, record->end);
		record->start = record->end;
	}
	return true;
}

/*
 * Counts a step that has not finished its record, and returns false once the backlog has taken too
 * many. Releasing, inheriting and discarding a fork copy need no limit, because each of their steps
 * was paid for when its region was made.
 */
static bool promote_may_go_on(struct nmt_ledger *ledger, const struct nmt_record *record)
{
	if (record->op == NMT_OP_RELEASE || record->op == NMT_OP_INHERIT ||
	    (record->op == NMT_OP_FORK && READ_ONCE(record->fork_copy->abandoned)))
		return true;
	return ++ledger->staging.excess_steps <=
	       PASSES_PER_BACKLOG * (ledger->regions.count + SMALLEST_PASS);
}

static __always_inline bool promote_lacks_stock(const struct nmt_ledger *ledger,
						const struct nmt_record *record)
{
	if (unlikely(record->op == NMT_OP_INHERIT))
		return nmt_stock_lacks(&ledger->stock, NMT_NEED_SITES);
	return nmt_stock_lacks(&ledger->stock, NMT_NEED_REGIONS);
}

enum nmt_progress nmt_promote(struct nmt_ledger *ledger, unsigned int *steps, bool starved)
{
	struct nmt_staging *staging = &ledger->staging;
	struct nmt_record *record;

	nmt_ledger_assert_locked(ledger);
	while ((record = staging->first)) {
		if (!*steps)
			return NMT_PAUSED;
		if (unlikely(promote_lacks_stock(ledger, record)) && !starved)
			return NMT_OUT_OF_STOCK;
		--*steps;
		ledger->peaks.event_time = record->time;
		if (!promote_step(ledger, record))
			return NMT_BLOCKED;
		if (record->start < record->end) {
			if (promote_may_go_on(ledger, record))
				continue;
			nmt_staging_lose(ledger, record);
		} else if (staging->excess_steps && record->op != NMT_OP_RELEASE) {
			staging->excess_steps -=
				min_t(u64, staging->excess_steps, STEPS_PER_RECORD);
		}
		nmt_staging_retire(ledger);
	}
	staging->excess_steps = 0;
	return NMT_PROMOTED;
}
