// SPDX-License-Identifier: GPL-2.0
/* From a tag's name to its number, and on to a range or a thread. */
#include "arch/unwind.h"
#include "sync/check.h"
#include "sync/mmap_walk.h"
#include "tagging.h"
#include "target/promotion.h"

struct range_tagging {
	struct nmt_space *space;
	struct nmt_record draft;
};

/* Returns the tag, 0 for an empty name, or an error. */
static int tag_number(struct nmt_ledger *ledger, const char name[NMT_TAG_SIZE])
{
	u8 tag;

	if (!memchr(name, 0, NMT_TAG_SIZE))
		return -EINVAL;
	if (!*name)
		return 0;
	tag = nmt_tags_intern(ledger, name, NMT_ALLOC_SLEEP);
	if (tag)
		return tag;
	return nmt_tags_are_full(&ledger->tags) ? -ENOSPC : nmt_account_error(ledger->account);
}

/* Runs under the mmap lock, so that the tag follows every call that has returned, held or not. */
static int tag_range_step(struct mm_struct *mm, void *context)
{
	struct range_tagging *tagging = context;
	struct nmt_ledger *ledger = &tagging->space->ledger;
	int error = -ESRCH;

	nmt_ledger_lock_stocked(ledger, NMT_NEED_RECORDS, NMT_ALLOC_SLEEP);
	if (!ledger->closed) {
		nmt_staging_settle(ledger);
		error = 0;
		if (!nmt_staging_add(ledger, &tagging->draft))
			error = ledger->staging.count ? -ENOSPC :
							nmt_account_error(ledger->account);
	}
	nmt_space_unlock_after_event(tagging->space);
	return error;
}

/* A tag on a range that has yet to be imported would be dropped. */
static int space_finish_import(struct nmt_space *space)
{
	int error;

	if (READ_ONCE(space->ledger.trust.imported_to) == NMT_ADDRESS_MAX)
		return 0;
	if (mutex_lock_killable(&space->mutex))
		return -EINTR;
	error = nmt_space_import(space);
	mutex_unlock(&space->mutex);
	return error;
}

int nmt_tag_range(struct nmt_space *space, const struct nmt_tag_range *request)
{
	const u64 start = nmt_arch_untagged(request->start);
	struct range_tagging tagging = {
		.space = space,
		.draft = {
			.op = NMT_OP_TAG,
			.start = start & PAGE_MASK,
			.end = PAGE_ALIGN(start + request->length),
			.tid = current->pid,
			.time = nmt_now(),
		},
	};
	int tag;

	if (request->flags)
		return -EOPNOTSUPP;
	if (start + request->length <= start || !tagging.draft.end)
		return -EINVAL;
	tag = tag_number(&space->ledger, request->name);
	if (tag < 0)
		return tag;
	tagging.draft.tag = tag;
	return space_finish_import(space) ?: nmt_mmap_walk(space, tag_range_step, &tagging);
}

int nmt_tag_thread(struct nmt_space *space, const struct nmt_thread_tag *request)
{
	struct nmt_ledger *ledger = &space->ledger;
	struct nmt_thread *thread;
	int tag;

	if (request->flags)
		return -EOPNOTSUPP;
	tag = tag_number(ledger, request->name);
	if (tag == -EINVAL)
		return tag;
	nmt_ledger_lock(ledger);
	thread = nmt_thread_find(&ledger->threads, current->pid);
	if (thread) {
		/* If the new tag was refused, the old one would be wrong. */
		thread->tag = max(tag, 0);
		WRITE_ONCE(ledger->threads.tagged, true);
	}
	nmt_ledger_unlock(ledger);
	return thread ? min(tag, 0) : -ENOSPC;
}
