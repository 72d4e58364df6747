// SPDX-License-Identifier: GPL-2.0
/* The lists of swaps: making them, handing them down to children, and undoing them. */
#include <linux/sched/mm.h>
#include <linux/uaccess.h>

#include "base/rwsem.h"
#include "remote.h"
#include "swaps.h"

#define MAX_TOTAL_SWAPS (4 * NMT_MAX_SWAPS)
/* For a whole list, since the process can make each word wait for its mmap lock. */
#define SWAPS_PATIENCE (3 * NMT_PATIENCE)

static bool swap_is_in_sampler(const struct nmt_swaps *swaps, const struct nmt_swap *swap)
{
	return swap->address - swaps->sampler < NMT_SAMPLER_SIZE;
}

static int swaps_copy_in(struct nmt_swaps *swaps, const struct nmt_swap __user *from)
{
	const size_t size = flex_array_size(swaps, all, swaps->count);

	if (swaps->how & NMT_REMOTE_PATIENT)
		return copy_from_user(swaps->all, from, size) ? -EFAULT : 0;
	return copy_from_user_nofault(swaps->all, from, size);
}

struct nmt_swaps *nmt_swaps_new(struct nmt_space *space, const struct nmt_swap __user *from,
				u64 count, unsigned int how)
{
	struct nmt_account *account = space->ledger.account;
	struct nmt_swaps *swaps;
	int error;
	u32 i;

	if (count > NMT_MAX_SWAPS)
		return ERR_PTR(-EINVAL);
	swaps = nmt_alloc(account, struct_size(swaps, all, count), NMT_ALLOC_SLEEP);
	if (!swaps)
		return ERR_PTR(nmt_account_error(account));
	*swaps = (struct nmt_swaps){
		.refs = REFCOUNT_INIT(1),
		.account = account,
		.count = count,
		.how = how,
	};
	error = swaps_copy_in(swaps, from);
	for (i = 0; i < count && !error; i++)
		if (!IS_ALIGNED(swaps->all[i].address, sizeof(u64)))
			error = -EINVAL;
	if (!error)
		return swaps;
	nmt_swaps_put(swaps);
	return ERR_PTR(error);
}

void nmt_swaps_put(struct nmt_swaps *swaps)
{
	while (swaps && refcount_dec_and_test(&swaps->refs)) {
		struct nmt_swaps *earlier = swaps->earlier;

		nmt_free(swaps->account, swaps, struct_size(swaps, all, swaps->count));
		swaps = earlier;
	}
}

static int swaps_note(struct nmt_space *space, struct nmt_swaps *swaps)
{
	int error = 0;

	nmt_ledger_lock(&space->ledger);
	/* An empty request counts too, which bounds the length of the chain. */
	swaps->total = (space->swaps ? space->swaps->total : 0) + swaps->count + 1;
	swaps->sampler = space->malloc.sampler;
	if (space->ledger.closed) {
		error = -ESRCH;
	} else if (swaps->total > MAX_TOTAL_SWAPS) {
		error = -ENOSPC;
	} else {
		refcount_inc(&swaps->refs);
		swaps->earlier = space->swaps;
		WRITE_ONCE(space->swaps, swaps);
	}
	nmt_ledger_unlock(&space->ledger);
	return error;
}

int nmt_swaps_make(struct nmt_space *space, struct mm_struct *mm, struct nmt_swaps *swaps)
{
	const unsigned long deadline = jiffies + SWAPS_PATIENCE;
	int error = swaps_note(space, swaps), skipped = 0;
	const struct nmt_swap *swap;

	/* If the space closes meanwhile, its undoing waits for the caller's lock, or gives up. */
	for (swap = swaps->all; swap < swaps->all + swaps->count && !error; swap++) {
		if (time_after(jiffies, deadline))
			return -ETIMEDOUT;
		error = nmt_remote_swap(mm, swap->address, swap->from, swap->to, swaps->how);
		/* The process may change a word of its own, or unmap it, at any time. */
		if ((error == -EAGAIN || error == -EFAULT) && !swap_is_in_sampler(swaps, swap)) {
			skipped += error == -EFAULT;
			error = 0;
		}
		cond_resched();
	}
	return error ?: skipped;
}

/* The freeing functions were swapped first, and so are put back last. */
static int swaps_unmake(struct mm_struct *mm, const struct nmt_swaps *swaps)
{
	const unsigned long deadline = jiffies + SWAPS_PATIENCE;

	for (; swaps; swaps = swaps->earlier) {
		const struct nmt_swap *swap = swaps->all + swaps->count;

		while (swap-- > swaps->all) {
			int error = 0;

			if (time_after(jiffies, deadline))
				return -ETIMEDOUT;
			if (!swap_is_in_sampler(swaps, swap))
				error = nmt_remote_swap(mm, swap->address, swap->to, swap->from,
							swaps->how & ~NMT_REMOTE_PATIENT);
			if (error && error != -EAGAIN && error != -EFAULT)
				return error;
			cond_resched();
		}
	}
	return 0;
}

/* Whether a later attach has redirected @mm again. Its own swaps then cover the same words. */
static bool mm_is_redirected(const struct mm_struct *mm)
{
	const struct nmt_space *space;
	bool redirected;

	rcu_read_lock();
	space = nmt_space_find(mm);
	redirected = space && READ_ONCE(space->swaps);
	rcu_read_unlock();
	return redirected;
}

static void space_drop_swaps(struct nmt_space *space)
{
	struct nmt_swaps *swaps;

	nmt_ledger_lock(&space->ledger);
	swaps = space->swaps;
	WRITE_ONCE(space->swaps, NULL);
	space->unswapped = true;
	nmt_ledger_unlock(&space->ledger);
	nmt_swaps_put(swaps);
}

static struct nmt_swaps *space_get_swaps(struct nmt_space *space)
{
	struct nmt_swaps *swaps;

	nmt_ledger_lock(&space->ledger);
	swaps = space->swaps;
	if (swaps)
		refcount_inc(&swaps->refs);
	nmt_ledger_unlock(&space->ledger);
	return swaps;
}

void nmt_swaps_undo(struct nmt_space *space)
{
	struct nmt_remote_lock lock;
	struct mm_struct *mm;

	nmt_ledger_lock(&space->ledger);
	mm = space->swaps && space->mm && mmget_not_zero(space->mm) ? space->mm : NULL;
	nmt_ledger_unlock(&space->ledger);
	if (!mm)
		return;
	if (!nmt_remote_lock(&lock, mm)) {
		struct nmt_swaps *swaps = space_get_swaps(space);

		if (mm_is_redirected(mm) || !swaps_unmake(mm, swaps))
			space_drop_swaps(space);
		nmt_remote_unlock(&lock);
		nmt_swaps_put(swaps);
	}
	mmput_async(mm);
}

/* After a failure the words still lead to the sampler, which only passes calls on. */
void nmt_swaps_finish(struct nmt_space *space)
{
	nmt_swaps_undo(space);
	space_drop_swaps(space);
}

void nmt_swaps_inherit(struct nmt_space *child, struct nmt_space *parent)
{
	struct nmt_swaps *swaps = space_get_swaps(parent);

	nmt_ledger_lock(&child->ledger);
	if (!child->swaps && !child->unswapped) {
		WRITE_ONCE(child->swaps, swaps);
		swaps = NULL;
	}
	nmt_ledger_unlock(&child->ledger);
	nmt_swaps_put(swaps);
}
