// SPDX-License-Identifier: GPL-2.0
/*
 * A fault records its touch just before it maps its page, and reclaim and copy-on-write clear an
 * entry for a moment. So a touch is dropped only when a second check misses its page too.
 */
#include "mmap_walk.h"
#include "page_walk.h"
#include "target/sampling.h"
#include "touch_check.h"

#define TOUCHES_PER_HOLD 32
#define WORK_PER_TOUCH 2

void nmt_touch_check_init(struct nmt_touch_check *check, struct nmt_space *space,
			  enum nmt_count_purpose purpose)
{
	*check = (struct nmt_touch_check){ .space = space, .purpose = purpose };
	nmt_page_judge_init(&check->judge, READ_ONCE(space->ledger.touches.count));
}

/* Sets *@pfn if the page is in memory. @vma is the first that ends above @address, or NULL. */
static enum nmt_touch_state touch_look_up(struct vm_area_struct *vma, u64 address,
					  unsigned long *pfn)
{
	struct nmt_page_walk walk = { .address = address };

	if (!vma || vma->vm_start > address || vma->vm_flags & (VM_SHARED | VM_HUGETLB))
		return NMT_TOUCH_MISSING;
	/* Then the touch is from a mapping that mremap had brought here, and that has gone since. */
	if (!vma->vm_file && !nmt_page_is_sampled(vma, address))
		return NMT_TOUCH_MISSING;
	nmt_page_walk(&walk, vma, address + PAGE_SIZE);
	if (walk.lazy_free)
		return NMT_TOUCH_GIVEN_UP;
	if (!walk.pfn)
		return walk.resident || walk.swapped ? NMT_TOUCH_PRESENT : NMT_TOUCH_MISSING;
	if (!pfn_valid(walk.pfn) || !PageAnon(pfn_to_page(walk.pfn)))
		return NMT_TOUCH_MISSING;
	*pfn = walk.pfn;
	return NMT_TOUCH_PRESENT;
}

/* Brings @touch up to date, or drops it. Returns its page if that needs to be judged, or else 0. */
static unsigned long touch_update(struct nmt_touch_check *check, struct nmt_touch *touch,
				  struct vm_area_struct *vma)
{
	struct nmt_space *space = check->space;
	unsigned long pfn = 0;
	const enum nmt_touch_state state = touch_look_up(vma, touch->address, &pfn);
	const bool is_certain = touch->state == state || check->purpose == NMT_COUNT_FOR_END;

	if ((state == NMT_TOUCH_MISSING && is_certain) || !space->records_touches) {
		nmt_touch_drop(&space->ledger, touch);
		return 0;
	}
	touch->state = state;
	if (check->purpose == NMT_COUNT_FOR_PEAK) {
		nmt_touch_counted(&space->ledger, touch);
		nmt_site_running_count(&space->ledger, touch->site)->touches += state ==
										NMT_TOUCH_PRESENT;
		return 0;
	}
	touch->flags = 0;
	touch->huge_shift = 0;
	return pfn && PageCompound(pfn_to_page(pfn)) ? pfn : 0;
}

/* Reading pages takes too long for the ledger's lock, so the touch is looked up again. */
static void touch_judge(struct nmt_touch_check *check, u64 address, unsigned long pfn, u32 site)
{
	const struct nmt_page_verdict verdict = nmt_page_judge(&check->judge, pfn, site);
	struct nmt_ledger *ledger = &check->space->ledger;
	struct nmt_touch *touch;

	check->work += check->judge.work;
	check->judge.work = 0;
	nmt_ledger_lock(ledger);
	touch = nmt_touches_find(ledger, address);
	if (touch && touch->address == address) {
		touch->flags = touch->had_own_fault ? 0 : verdict.flags;
		touch->huge_shift = verdict.huge_shift;
	}
	nmt_ledger_unlock(ledger);
}

bool nmt_touch_check_advance(struct nmt_touch_check *check, struct mm_struct *mm)
{
	struct nmt_ledger *ledger = &check->space->ledger;
	struct vm_area_struct *vma = NULL;
	struct nmt_touch *touch, *next;
	unsigned long huge_pfn = 0;
	unsigned int i;
	u64 address = 0;
	u32 site = 0;

	nmt_ledger_lock(ledger);
	touch = nmt_space_holds_map(check->space) ? nmt_touches_find(ledger, check->position) :
						    NULL;
	for (i = 0; touch && !huge_pfn && i < TOUCHES_PER_HOLD; i++, touch = next) {
		next = nmt_touch_next(touch);
		address = touch->address;
		site = nmt_site_real(touch->site)->id;
		if (!vma || vma->vm_end <= address)
			vma = find_vma(mm, address);
		huge_pfn = touch_update(check, touch, vma);
	}
	nmt_ledger_unlock(ledger);
	check->position = address + 1;
	check->work += i * WORK_PER_TOUCH;
	if (huge_pfn)
		touch_judge(check, address, huge_pfn, site);
	return touch;
}

static int touch_check_step(struct mm_struct *mm, void *context)
{
	struct nmt_touch_check *check = context;

	for (check->work = 0; check->work < NMT_STEP_WORK;)
		if (!nmt_touch_check_advance(check, mm))
			return 0;
	return NMT_STEP_MORE;
}

int nmt_space_check_touches(struct nmt_space *space)
{
	struct nmt_touch_check check;

	if (!READ_ONCE(space->ledger.touches.count))
		return 0;
	nmt_touch_check_init(&check, space, NMT_COUNT_FOR_SNAPSHOT);
	return nmt_mmap_walk(space, touch_check_step, &check);
}
