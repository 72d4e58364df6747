// SPDX-License-Identifier: GPL-2.0
/*
 * A free needs no stack, and only has to be applied before its address is recorded again. The page
 * is pinned, so it can be read under the ledger's lock, and after the process has gone. The process
 * may write anything there at any time, which can only make the module forget its own blocks.
 */
#include <linux/mm.h>

#include "arch/shared_word.h"
#include "arch/unwind.h"
#include "free_log.h"
#include "remote.h"

static_assert(sizeof(struct nmt_sampler_page) <= PAGE_SIZE);

static atomic64_t *slot_mask(__u64 *field)
{
	return (atomic64_t *)field;
}

void nmt_free_log_apply(struct nmt_space *space)
{
	struct nmt_free_log *log = space->free_log;
	u64 ready, left;

	nmt_ledger_assert_locked(&space->ledger);
	/* The frees then wait for the next record, and may end a block that has taken their place. */
	if (!nmt_shared_word_take(&log->ready, &ready)) {
		space->ledger.degraded |= NMT_DEGRADED_BLOCKS;
		return;
	}
	for (left = ready; left; left &= left - 1)
		nmt_block_free(&space->ledger, NMT_BLOCK_MALLOC,
			       nmt_arch_untagged(READ_ONCE(log->blocks[__ffs64(left)])));
	/* If this fails the log has fewer slots, and more frees call the door. */
	nmt_shared_word_set_bits(&log->vacant, ready);
}

static int free_log_adopt(struct nmt_space *space, struct nmt_free_log *log)
{
	int error = 0;

	nmt_ledger_lock(&space->ledger);
	if (space->ledger.closed) {
		error = -ENOENT;
	} else if (space->free_log) {
		error = -EEXIST;
	} else {
		WRITE_ONCE(space->free_log, log);
		atomic64_set(slot_mask(&log->ready), 0);
		atomic64_set_release(slot_mask(&log->vacant), ~0ULL);
	}
	nmt_ledger_unlock(&space->ledger);
	return error;
}

static int free_log_adopt_page(struct nmt_space *space, struct page *page)
{
	int error = -EINVAL;

	/* Anything but a small anonymous page would pin more than a page, or hold up a file system. */
	if (!PageCompound(page) && folio_test_anon(page_folio(page)))
		error = free_log_adopt(space, page_address(page));
	if (error)
		unpin_user_page(page);
	return error;
}

int nmt_free_log_start(struct nmt_space *space, unsigned long address)
{
	struct page *page;

	if (pin_user_pages_fast(address, 1, FOLL_WRITE | FOLL_LONGTERM, &page) != 1)
		return -EFAULT;
	return free_log_adopt_page(space, page);
}

int nmt_free_log_start_in_sampler(struct nmt_space *space)
{
	struct page *page =
		nmt_remote_pin(current->mm, READ_ONCE(space->malloc.sampler) + NMT_SAMPLER_DATA);

	return IS_ERR(page) ? PTR_ERR(page) : free_log_adopt_page(space, page);
}

void nmt_free_log_stop(struct nmt_space *space)
{
	nmt_ledger_assert_locked(&space->ledger);
	nmt_free_log_drain(space);
	if (nmt_free_log_tells_of_misses(space))
		space->ledger.degraded |= NMT_DEGRADED_BLOCKS;
	if (space->free_log)
		atomic64_set(slot_mask(&space->free_log->vacant), 0);
}

void nmt_free_log_release(struct nmt_space *space)
{
	struct nmt_free_log *log;
	struct page *page;

	nmt_ledger_lock(&space->ledger);
	log = space->free_log;
	WRITE_ONCE(space->free_log, NULL);
	nmt_ledger_unlock(&space->ledger);
	if (!log)
		return;
	page = virt_to_page(log);
	unpin_user_pages_dirty_lock(&page, 1, true);
}
