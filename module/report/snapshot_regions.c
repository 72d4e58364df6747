// SPDX-License-Identifier: GPL-2.0
/* The reader that fills a snapshot's regions. */
#include <linux/slab.h>
#include <linux/sort.h>

#include "describe.h"
#include "snapshot_regions.h"
#include "sync/mmap_walk.h"
#include "target/free_log.h"
#include "target/promotion.h"
#include "target/vma.h"

/* The result of opening the reader when the vector has no room for every region. */
#define TOO_SMALL (NMT_STEP_MORE + 1)

static void region_describe(const struct nmt_region *region, struct nmt_region_info *info)
{
	const u32 protector = region->protector ? nmt_site_real(region->protector)->id : 0;

	*info = (struct nmt_region_info){
		.start = region->start,
		.end = region->end,
		.reservation = region->reservation,
		.sequence = region->sequence,
		.time = region->time,
		.tid = region->tid,
		.reserve_site = nmt_site_real(region->reserver)->id,
		.prot = region->prot,
		.kind = region->kind,
		.tag = region->tag,
	};
	if (nmt_region_is_committed(region))
		info->commit_site = protector;
	else
		info->uncommit_site = protector;
	if (region->start >= NMT_FOLDED_START)
		info->folded = region->folded;
	else
		info->offset = nmt_offset_at(region->start, region->kind, region->bias);
}

static void moment_take_region(struct nmt_reader *reader, const struct nmt_region *region)
{
	struct nmt_moment *moment = container_of(reader, struct nmt_moment, reader);
	struct nmt_vector *regions = moment->regions;
	struct nmt_snapshot_region *copy;

	if (WARN_ON_ONCE(regions->count + moment->early == regions->capacity))
		return;
	copy = nmt_snapshot_region_at(
		regions, moment->in_turn ? regions->count++ : regions->capacity - ++moment->early);
	region_describe(region, &copy->info);
	if (unlikely(moment->has_last_count)) {
		const struct nmt_region_pages pages = nmt_region_counted_pages(region);

		copy->info.resident = (u64)pages.resident << PAGE_SHIFT;
		copy->info.swapped = (u64)pages.swapped << PAGE_SHIFT;
	}
	copy->path = nmt_name_get(region->path);
}

static int moment_open(struct nmt_moment *moment)
{
	struct nmt_space *space = moment->space;
	struct nmt_ledger *ledger = &space->ledger;

	nmt_ledger_assert_locked(ledger);
	if (ledger->regions.count > moment->regions->capacity)
		return TOO_SMALL;
	nmt_free_log_drain(space);
	nmt_reader_open(ledger, &moment->reader);
	nmt_space_counters(space, &moment->counters);
	nmt_describe_space(space, &moment->counters, &moment->process);
	moment->last_site_id = ledger->sites.last_id;
	moment->peaks = ledger->peaks;
	moment->counts = space->counts;
	moment->has_last_count = ledger->closed &&
				 (space->counts.ended || space->counts.counted_at);
	moment->has_touches = space->records_touches;
	moment->damaged = nmt_trust_is_damaged(&ledger->trust);
	return 0;
}

static int moment_open_step(struct mm_struct *mm, void *context)
{
	struct nmt_moment *moment = context;
	int result = nmt_mmap_step_lock_drained(moment->space, &moment->refusals);

	if (!result)
		result = moment_open(moment);
	nmt_ledger_unlock(&moment->space->ledger);
	return result;
}

/* Records that come during the drain are left out: the process is stuck, gone, or flooding. */
static int moment_open_unlocked(struct nmt_moment *moment)
{
	int result;

	nmt_space_drain(moment->space);
	nmt_ledger_lock(&moment->space->ledger);
	result = moment_open(moment);
	nmt_ledger_unlock(&moment->space->ledger);
	return result;
}

static int region_compare_start(const void *a, const void *b)
{
	const struct nmt_snapshot_region *first = a, *second = b;

	return first->info.start < second->info.start ? -1 : 1;
}

/* Puts the early regions in their places. It merges from the top down, so only they need a copy. */
static int moment_merge_early(struct nmt_moment *moment)
{
	struct nmt_vector *regions = moment->regions;
	const size_t size = array_size(moment->early, regions->stride);
	const void *stored = nmt_snapshot_region_at(regions, regions->capacity - moment->early);
	struct nmt_snapshot_region *early = kvmalloc(size, GFP_KERNEL | __GFP_NOWARN);
	struct nmt_snapshot_region *all = regions->data;
	u32 i = regions->count, j = moment->early;

	regions->count += moment->early;
	if (!early) {
		memmove(all + i, stored, size); /* so that they are freed with the rest */
		return -ENOMEM;
	}
	memcpy(early, stored, size);
	sort(early, j, regions->stride, region_compare_start, NULL);
	while (j) {
		struct nmt_snapshot_region *to = all + i + j - 1;

		if (i && all[i - 1].info.start > early[j - 1].info.start)
			*to = all[--i];
		else
			*to = early[--j];
		cond_resched();
	}
	kvfree(early);
	return 0;
}

int nmt_snapshot_copy_regions(struct nmt_moment *moment, bool locked)
{
	struct nmt_ledger *ledger = &moment->space->ledger;
	bool done = false;
	int result;

	lockdep_assert_held(&moment->space->mutex);
	moment->reader.take = moment_take_region;
	/* This ends, because each round makes more room and the ledger's size is bounded. */
	do {
		const u64 count = READ_ONCE(ledger->regions.count);

		if (!nmt_vector_reserve(moment->regions, count + count / 8 + 2 * NMT_BATCH))
			return -ENOMEM;
		if (locked)
			result = nmt_mmap_walk(moment->space, moment_open_step, moment);
		else
			result = moment_open_unlocked(moment);
	} while (result == TOO_SMALL);
	while (!result && !done) {
		nmt_ledger_lock(ledger);
		moment->in_turn = true;
		done = nmt_reader_advance(ledger, NMT_BATCH);
		moment->in_turn = false;
		nmt_ledger_unlock(ledger);
		cond_resched();
	}
	return moment->early ? moment_merge_early(moment) : result;
}

void nmt_snapshot_put_regions(struct nmt_vector *regions)
{
	while (regions->count) {
		nmt_name_put(nmt_snapshot_region_at(regions, --regions->count)->path);
		if (!(regions->count % NMT_BATCH))
			cond_resched();
	}
}
