// SPDX-License-Identifier: GPL-2.0
/*
 * A count never becomes a user of the mm. If it did, it could outlive the process, whose memory and
 * files would then still be in use after wait() had returned. So it reads VMAs and page
 * tables only under the mmap lock and the ledger's, and only while nmt_space_holds_map().
 */
#include <linux/delay.h>
#include <linux/oom.h>
#include <linux/sched/mm.h>
#include <linux/sizes.h>

#include "count.h"
#include "page_walk.h"
#include "target/promotion.h"
#include "touch_check.h"

/* The next count is due when the resident bytes have risen by this fraction, and by this much. */
#define PEAK_FRACTION 24
#define PEAK_MIN_PAGES (SZ_512K / PAGE_SIZE)
/* For so long after it, a count may be extended by the touches that have come since. */
#define MAX_EXTENDED_NS (10 * NSEC_PER_SEC)
/* The pause after a count, for each unit of its work. It is about a hundred times the work itself. */
#define PAUSE_US_PER_WORK 8
#define MIN_PAUSE (HZ / 100)
#define RETRY_PAUSE (HZ / 10)
#define LOCK_TRIES 50

/* An exit does this much work whatever the clock says: some milliseconds' worth, or 2 GiB of pages. */
#define EXIT_CERTAIN_WORK 65536
#define EXIT_MAX_NS (50 * NSEC_PER_MSEC)
#define EXIT_MAX_BATCHES 64

struct count {
	struct nmt_touch_check touches; /* has the space, the purpose and the work */
	u64 position; /* among the regions; NMT_ADDRESS_MAX after the last */
	u64 region_resident, region_swapped; /* so far in the region at the position */
	u64 resident;
	u64 time;
};

static void count_init(struct count *count, struct nmt_space *space, enum nmt_count_purpose purpose)
{
	*count = (struct count){ .time = nmt_now() };
	nmt_touch_check_init(&count->touches, space, purpose);
}

static void count_add_pages(struct count *count, struct nmt_region *region,
			    const struct nmt_page_walk *walk)
{
	struct nmt_site *owner = nmt_region_owner(region);

	if (count->position <= region->start) {
		count->region_resident = 0;
		count->region_swapped = 0;
	}
	count->region_resident += walk->resident >> PAGE_SHIFT;
	count->region_swapped += walk->swapped >> PAGE_SHIFT;
	count->resident += walk->resident;
	count->position = min(walk->address, region->end);
	if (count->position == region->end)
		region->pages = (struct nmt_region_pages){
			.resident = min_t(u64, count->region_resident, U32_MAX),
			.swapped = min_t(u64, count->region_swapped, U32_MAX),
		};
	if (walk->resident && count->touches.purpose == NMT_COUNT_FOR_PEAK)
		nmt_site_running_count(&count->touches.space->ledger, owner)->resident +=
			walk->resident;
}

/* Counts the next region, or as much of it as one page table covers. *@vma is the last one used. */
static void count_region(struct count *count, struct nmt_region *region, struct mm_struct *mm,
			 struct vm_area_struct **vma)
{
	struct nmt_page_walk walk = { .address = max(count->position, region->start) };

	if (!*vma || (*vma)->vm_end <= walk.address)
		*vma = find_vma(mm, walk.address);
	if (!*vma || (*vma)->vm_start >= region->end) {
		walk.address = region->end;
	} else if ((*vma)->vm_flags & VM_HUGETLB) {
		walk.address = (*vma)->vm_end;
	} else {
		walk.address = max_t(u64, walk.address, (*vma)->vm_start);
		nmt_page_walk(&walk, *vma, min_t(u64, region->end, (*vma)->vm_end));
	}
	count->touches.work += 2 + walk.work;
	count_add_pages(count, region, &walk);
}

/* Goes on for one hold of the mmap lock. Returns true at the end, or once the space has closed. */
static bool count_step(struct count *count, struct mm_struct *mm)
{
	struct nmt_ledger *ledger = &count->touches.space->ledger;
	const u64 limit = count->touches.work + NMT_STEP_WORK;
	struct vm_area_struct *vma = NULL;

	while (count->position != NMT_ADDRESS_MAX && count->touches.work < limit) {
		struct nmt_region *region;

		nmt_ledger_lock(ledger);
		region = nmt_space_holds_map(count->touches.space) ?
				 nmt_regions_seek(&ledger->regions, count->position) :
				 NULL;
		if (region)
			count_region(count, region, mm, &vma);
		else
			count->position = NMT_ADDRESS_MAX;
		nmt_ledger_unlock(ledger);
	}
	while (count->touches.work < limit)
		if (!nmt_touch_check_advance(&count->touches, mm))
			return true;
	return false;
}

/* Returns false if the lock stays busy, or the process is ending or losing its pages to the reaper. */
static bool count_lock_map(struct mm_struct *mm)
{
	unsigned int tries;

	for (tries = 0; !down_read_trylock(&mm->mmap_lock); tries++) {
		if (tries == LOCK_TRIES || !atomic_read(&mm->mm_users))
			return false;
		usleep_range(200, 2000);
	}
	if (atomic_read(&mm->mm_users) && !check_stable_address_space(mm))
		return true;
	up_read(&mm->mmap_lock);
	return false;
}

/* Returns false if it had to give up. */
static bool count_in_steps(struct count *count, struct mm_struct *mm)
{
	struct nmt_space *space = count->touches.space;
	bool done;

	do {
		nmt_space_drain(space);
		if (READ_ONCE(space->counts.ending) || !count_lock_map(mm))
			return false;
		nmt_space_promote(space, 0);
		done = count_step(count, mm);
		up_read(&mm->mmap_lock);
		cond_resched();
	} while (!done);
	return true;
}

static unsigned long file_pages_of(struct mm_struct *mm)
{
	return get_mm_counter(mm, MM_FILEPAGES) + get_mm_counter(mm, MM_SHMEMPAGES);
}

/* Ends a count for the peak, which began when the kernel's counter said @pages. */
static void count_end(struct nmt_space *space, u64 resident, unsigned long pages, u64 time)
{
	nmt_peaks_end_count(&space->ledger, resident, time);
	space->counts.counted_at = time;
	space->counts.resident_above = max(space->counts.resident_above,
					   pages + max(pages / PEAK_FRACTION, PEAK_MIN_PAGES));
}

/*
 * Whether the best count, with @more bytes of anonymous memory, is how the process stands now. Pages
 * that have gone since make that sum larger than the kernel's counter. Pages that move to and from
 * swap could hide that, and file pages have no touches.
 */
static bool count_is_current(const struct nmt_space *space, u64 more)
{
	const struct nmt_peaks *peaks = &space->ledger.peaks;
	const long files = space->counts.file_pages;
	const long anonymous = ((peaks->resident + more) >> PAGE_SHIFT) - files;
	struct mm_struct *mm = space->mm;

	nmt_ledger_assert_locked(&space->ledger);
	if (space->ledger.closed || space->counts.ending || !nmt_peaks_last_count_is_best(peaks))
		return false;
	return abs((long)get_mm_counter(mm, MM_ANONPAGES) - anonymous) +
		       abs((long)file_pages_of(mm) - files) + get_mm_counter(mm, MM_SWAPENTS) <=
	       get_mm_rss(mm) / PEAK_FRACTION;
}

/*
 * Adds the pages that a fresh @touch stands for to the last count, as far as they fit into its region.
 * Returns their bytes.
 */
static u64 count_add_touch(struct nmt_ledger *ledger, struct nmt_touch *touch)
{
	struct nmt_region *region = nmt_regions_seek(&ledger->regions, touch->address);
	u64 pages;

	nmt_touch_counted(ledger, touch);
	if (!region || region->start > touch->address)
		return 0;
	region->pages = nmt_region_counted_pages(region);
	pages = min_t(u64, (region->end - region->start) >> PAGE_SHIFT, U32_MAX);
	pages = min_t(u64, pages - region->pages.resident, NMT_TOUCH_BYTES >> PAGE_SHIFT);
	region->pages.resident += pages;
	nmt_site_running_count(ledger, nmt_region_owner(region))->resident += pages << PAGE_SHIFT;
	nmt_site_running_count(ledger, touch->site)->touches++;
	return pages << PAGE_SHIFT;
}

/* Returns false if the page tables have to be read. Needs the space's mutex. */
static bool count_extend(struct nmt_space *space)
{
	struct nmt_ledger *ledger = &space->ledger;
	const u64 time = nmt_now();
	struct nmt_touch *touch;
	u64 left, more = 0;
	bool is_current;

	nmt_space_drain(space);
	nmt_ledger_lock(ledger);
	left = ledger->touches.fresh_count;
	is_current = left && space->records_touches &&
		     get_mm_rss(space->mm) > space->counts.resident_above &&
		     time - space->counts.read_at < MAX_EXTENDED_NS &&
		     count_is_current(space, left * NMT_TOUCH_BYTES);
	while (is_current && left-- && (touch = nmt_touches_first_fresh(&ledger->touches))) {
		more += count_add_touch(ledger, touch);
		if (left % NMT_BATCH && nmt_touches_first_fresh(&ledger->touches))
			continue;
		nmt_peaks_end_count(ledger, ledger->peaks.resident + more, time);
		more = 0;
		nmt_ledger_unlock(ledger);
		cond_resched();
		nmt_ledger_lock(ledger);
		is_current = count_is_current(space, ledger->touches.fresh_count * NMT_TOUCH_BYTES);
	}
	if (is_current)
		count_end(space, ledger->peaks.resident, ledger->peaks.resident >> PAGE_SHIFT,
			  time);
	nmt_ledger_unlock(ledger);
	return is_current;
}

/* Returns how long the next count has to wait. Needs the space's mutex, which keeps its mm. */
static unsigned long count_for_peak(struct nmt_space *space)
{
	struct nmt_ledger *ledger = &space->ledger;
	unsigned long pages, file_pages;
	struct count count;
	bool possible;

	nmt_ledger_lock(ledger);
	possible = nmt_space_needs_count(space) && nmt_trust_is_imported(&ledger->trust);
	nmt_ledger_unlock(ledger);
	if (!possible)
		return RETRY_PAUSE;
	if (count_extend(space))
		return MIN_PAUSE;
	nmt_ledger_lock(ledger);
	nmt_peaks_begin_count(ledger);
	nmt_ledger_unlock(ledger);
	pages = get_mm_rss(space->mm);
	file_pages = file_pages_of(space->mm);
	count_init(&count, space, NMT_COUNT_FOR_PEAK);
	possible = count_in_steps(&count, space->mm);

	nmt_ledger_lock(ledger);
	if (possible && !ledger->closed && !space->counts.ending) {
		count_end(space, count.resident, pages, count.time);
		space->counts.read_at = count.time;
		space->counts.file_pages = file_pages;
	}
	nmt_ledger_unlock(ledger);
	nmt_ledger_trim(ledger);
	return (possible ? MIN_PAUSE : RETRY_PAUSE) +
	       nsecs_to_jiffies(count.touches.work * PAUSE_US_PER_WORK * NSEC_PER_USEC);
}

void nmt_count_work(struct work_struct *work)
{
	struct nmt_space *space = container_of(to_delayed_work(work), struct nmt_space, count_work);
	unsigned long pause = MIN_PAUSE;

	if (mutex_trylock(&space->mutex)) {
		pause = count_for_peak(space);
		mutex_unlock(&space->mutex);
	}
	nmt_ledger_lock(&space->ledger);
	space->counts.queued = false;
	space->counts.not_before = jiffies + pause;
	nmt_space_queue_count_if_needed(space);
	nmt_ledger_unlock(&space->ledger);
}

/* Promotes what is staged. Returns false if the regions cannot be brought up to date in time. */
static bool count_prepare_exit(struct nmt_space *space)
{
	unsigned int batches;
	bool ready = false;

	for (batches = 0; batches < EXIT_MAX_BATCHES && !ready; batches++) {
		ready = nmt_space_lock_and_promote(space, 0) == NMT_PROMOTED &&
			nmt_trust_is_exact(&space->ledger.trust);
		WRITE_ONCE(space->counts.ending, true);
		nmt_ledger_unlock(&space->ledger);
	}
	return ready;
}

void nmt_count_at_exit(struct nmt_space *space)
{
	const u64 deadline = ktime_get_ns() + EXIT_MAX_NS;
	struct mm_struct *mm = current->mm;
	struct count count;
	bool done;

	if (check_stable_address_space(mm) || !count_prepare_exit(space) ||
	    !down_read_trylock(&mm->mmap_lock))
		return;
	count_init(&count, space, NMT_COUNT_FOR_END);
	do
		done = count_step(&count, mm);
	while (!done && (count.touches.work < EXIT_CERTAIN_WORK || ktime_get_ns() < deadline));
	up_read(&mm->mmap_lock);

	nmt_ledger_lock(&space->ledger);
	/* Another thread that ended at the same moment may have closed the space, and cut this short. */
	if (!space->ledger.closed)
		space->counts.ended = done && !check_stable_address_space(mm);
	nmt_ledger_unlock(&space->ledger);
}
