// SPDX-License-Identifier: GPL-2.0
/*
 * Touches are applied at once. The hooks come under a page table's lock, in many threads at a time,
 * and perhaps without the mmap lock.
 */
#include <linux/mman.h>
#include <asm/syscall.h>

#include "origin.h"
#include "target/sampling.h"
#include "touches.h"

/* One mremap takes along the touches of 64 GiB. */
#define MAX_MOVED_TOUCHES (1U << 18)

bool nmt_touches_hooked __read_mostly;

/* Needs rcu_read_lock(). */
static bool touches_are_wanted(const struct nmt_space *space)
{
	return READ_ONCE(space->records_touches) && READ_ONCE(nmt_touches_hooked);
}

/* Does what nmt_origin_lock() does, also for a task that has no stack in @mm. */
static struct nmt_site *touch_origin_lock(struct nmt_space *space, const struct mm_struct *mm)
	__acquires(&space->ledger.lock)
{
	const bool is_foreign = current->mm != mm || current->flags & (PF_KTHREAD | PF_IO_WORKER);

	if (likely(!is_foreign && !current->in_execve))
		return nmt_origin_lock(space, NMT_ITEM_TOUCH);
	nmt_ledger_lock_stocked(&space->ledger, NMT_NEED_TOUCHES, 0);
	return nmt_site_builtin(&space->ledger.sites,
				is_foreign ? NMT_SITE_UNKNOWN : NMT_SITE_EXEC);
}

/* Whether the table at @pmd lacks a page of its own at @address. A NULL @pmd lacks them all. */
static bool page_is_new(pmd_t *pmd, u64 address)
{
	pte_t pte;

	if (!pmd)
		return true;
	pte = ptep_get(pte_offset_kernel(pmd, address));
	return pte_none(pte) || (pte_present(pte) && pte_special(pte));
}

/* Gives @site the new sampled pages from @address, the first of them, and drops it and the lock. */
static void touches_record_and_unlock(struct nmt_space *space, struct nmt_site *site,
				      const struct vm_area_struct *vma, pmd_t *pmd, u64 address,
				      u64 end, bool is_small) __releases(&space->ledger.lock)
{
	struct nmt_ledger *ledger = &space->ledger;

	while (!ledger->closed) {
		if (page_is_new(pmd, address))
			nmt_touch_add(ledger, address, site, is_small);
		address += PAGE_SIZE;
		if (address < end)
			address = nmt_next_sampled_page(vma, address);
		if (address >= end)
			break;
		if (nmt_stock_is_low(&ledger->stock, NMT_ITEM_TOUCH)) {
			nmt_ledger_unlock(ledger);
			nmt_ledger_restock_and_lock(ledger, NMT_NEED_TOUCHES, 0);
		}
	}
	nmt_site_put(ledger, site);
	nmt_space_queue_count_if_needed(space);
	nmt_ledger_unlock(ledger);
}

/* Whether this is the huge page of a collapse, whose gaps nmt_touch_collapse() has recorded. */
static bool touch_ends_collapse(struct nmt_space *space, u64 address)
{
	if (likely(READ_ONCE(space->collapser) != current->pid) ||
	    READ_ONCE(space->collapsed) != (address & PMD_MASK))
		return false;
	WRITE_ONCE(space->collapser, 0);
	return true;
}

void nmt_touch_new_page(struct nmt_space *space, struct folio *folio, struct vm_area_struct *vma,
			u64 address)
{
	const u64 end = address + folio_size(folio);

	/* Only a page that comes back from swap is locked here, and that one keeps its touch. */
	if (folio_test_locked(folio))
		return;
	if (folio_test_large(folio)) {
		if (touch_ends_collapse(space, address))
			return;
		address = nmt_next_sampled_page(vma, address);
	}
	rcu_read_lock();
	if (address < end && touches_are_wanted(space))
		touches_record_and_unlock(space, touch_origin_lock(space, vma->vm_mm), vma, NULL,
					  address, end, !folio_test_large(folio));
	rcu_read_unlock();
}

void nmt_touch_collapse(struct nmt_space *space, struct vm_area_struct *vma, u64 address,
			pmd_t *pmd)
{
	struct nmt_site *site;

	if (!vma_is_anonymous(vma) || !touches_are_wanted(space))
		return;
	address &= PMD_MASK;
	WRITE_ONCE(space->collapser, current->pid);
	WRITE_ONCE(space->collapsed, address);
	if (current->flags & PF_KTHREAD) {
		nmt_ledger_lock_stocked(&space->ledger, NMT_NEED_TOUCHES | NMT_NEED_SITES, 0);
		if (space->ledger.closed) {
			nmt_ledger_unlock(&space->ledger);
			return;
		}
		site = nmt_site_khugepaged(&space->ledger);
	} else {
		site = touch_origin_lock(space, vma->vm_mm);
	}
	touches_record_and_unlock(space, site, vma, pmd, nmt_next_sampled_page(vma, address),
				  address + PMD_SIZE, false);
}

/* Drops a touch from the destination, or else moves one there. Returns false once it is done. */
static bool touches_move_one(struct nmt_ledger *ledger, u64 *cleared_to, u64 from, u64 to,
			     u64 length)
{
	struct nmt_touch *touch;

	if (*cleared_to < to + length) {
		touch = nmt_touches_find(ledger, *cleared_to);
		*cleared_to = touch ? touch->address : NMT_ADDRESS_MAX;
		if (*cleared_to < to + length)
			nmt_touch_drop(ledger, touch);
		return true;
	}
	touch = nmt_touches_find(ledger, from);
	if (!touch || touch->address - from >= length)
		return false;
	nmt_touch_move(ledger, touch, touch->address - from + to);
	return true;
}

void nmt_touch_follow_move(struct nmt_space *space, u64 start, u64 end)
{
	struct nmt_ledger *ledger = &space->ledger;
	u64 from, length, cleared_to = start;
	unsigned long arguments[6];
	unsigned int steps = 0;
	bool more;

	if (!READ_ONCE(ledger->touches.count))
		return;
	/* mremap(old, old_size, new_size, flags, new). From 6.17 one call can move several VMAs. */
	syscall_get_arguments(current, task_pt_regs(current), arguments);
	from = untagged_addr(arguments[0]);
	if (arguments[3] & MREMAP_FIXED)
		from += start - arguments[4];
	length = min_t(u64, end - start, PAGE_ALIGN(arguments[1]));
	do {
		nmt_ledger_lock(ledger);
		more = !ledger->closed &&
		       touches_move_one(ledger, &cleared_to, from, start, length);
		if (more && ++steps == MAX_MOVED_TOUCHES) {
			ledger->degraded |= NMT_DEGRADED_TOUCHES;
			more = false;
		}
		nmt_ledger_unlock(ledger);
	} while (more);
}
