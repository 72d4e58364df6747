// SPDX-License-Identifier: GPL-2.0
/* Blocks are applied as they are reported. They never wait in staging, nor for a table. */
#include "arch/unwind.h"
#include "blocks.h"
#include "origin.h"
#include "target/free_log.h"
#include "target/promotion.h"

int nmt_blocks_start(const struct nmt_malloc_start *request)
{
	struct nmt_space *space;
	int error = 0;

	if (request->flags & ~NMT_MALLOC_MISSED)
		return -EOPNOTSUPP;
	if (request->sample_interval >= NMT_BLOCK_LIMIT)
		return -EINVAL;
	space = nmt_space_current();
	if (!space)
		return -ENOENT;
	nmt_ledger_lock(&space->ledger);
	if (space->malloc.source == NMT_MALLOC_PROBES || space->malloc.is_redirected) {
		error = -EEXIST;
	} else {
		space->malloc.source = NMT_MALLOC_PRELOAD;
		space->malloc.sample_interval = request->sample_interval;
		space->malloc.descriptor_closed = false;
		if (request->flags & NMT_MALLOC_MISSED)
			space->ledger.degraded |= NMT_DEGRADED_BLOCKS;
	}
	nmt_ledger_unlock(&space->ledger);
	nmt_space_put(space);
	return error;
}

int nmt_blocks_start_free_log(const struct nmt_free_log_start *request)
{
	struct nmt_space *space;
	int error;

	if (request->flags)
		return -EOPNOTSUPP;
	if (!PAGE_ALIGNED(request->address))
		return -EINVAL;
	space = nmt_space_current();
	error = space ? nmt_free_log_start(space, request->address) : -ENOENT;
	nmt_space_put(space);
	return error;
}

void nmt_blocks_descriptor_closed(void)
{
	struct nmt_space *space;

	/* Exit and exec end the report anyway, and a vfork child closes only its own copy. */
	if (current->flags & PF_EXITING || current->in_execve || current->vfork_done)
		return;
	space = nmt_space_current();
	if (!space)
		return;
	nmt_ledger_lock(&space->ledger);
	space->malloc.descriptor_closed = space->malloc.source == NMT_MALLOC_PRELOAD;
	nmt_ledger_unlock(&space->ledger);
	nmt_space_put(space);
}

/* Brings the blocks up to date for @record. Returns false if the space has closed. */
static __always_inline bool blocks_prepare(struct nmt_space *space,
					   const struct nmt_block_record *record)
{
	if (unlikely(space->ledger.closed))
		return false;
	nmt_free_log_drain(space);
	if (record->kind == NMT_BLOCK_MALLOC)
		space->malloc.descriptor_closed = false;
	return true;
}

static void blocks_record_allocation(struct nmt_space *space, const struct nmt_block_record *record,
				     bool fresh)
{
	struct nmt_ledger *ledger = &space->ledger;
	struct nmt_block draft = {
		.address = nmt_arch_untagged(record->address),
		.length = record->length,
		.weight = record->weight ?: record->length,
		.tid = current->pid,
		.kind = record->kind,
	};

	draft.site = nmt_origin_lock(space, NMT_ITEM_BLOCK);
	if (!blocks_prepare(space, record)) {
		nmt_site_put(ledger, draft.site);
		nmt_ledger_unlock(ledger);
		return;
	}
	draft.time = nmt_space_now(space);
	draft.tag = nmt_thread_tag(&ledger->threads, draft.tid);
	if (record->old)
		nmt_block_end_resize(ledger, record->kind, nmt_arch_untagged(record->old),
				     draft.tid, true);
	if (unlikely(nmt_block_add(ledger, &draft)) && fresh)
		ledger->degraded |= NMT_DEGRADED_BLOCKS;
	if (space->malloc.source == NMT_MALLOC_OFF)
		space->malloc.source = NMT_MALLOC_CUSTOM;
	nmt_space_unlock_after_event(space);
}

static void blocks_record_other(struct nmt_space *space, const struct nmt_block_record *record)
{
	struct nmt_ledger *ledger = &space->ledger;
	u64 address;

	nmt_ledger_lock(ledger);
	if (!blocks_prepare(space, record)) {
		nmt_ledger_unlock(ledger);
		return;
	}
	address = nmt_arch_untagged(record->address);
	if (record->op == NMT_BLOCK_FREE)
		nmt_block_free(ledger, record->kind, address);
	else if (record->op == NMT_BLOCK_RESIZE)
		nmt_block_begin_resize(ledger, record->kind, address, current->pid);
	else
		nmt_block_end_resize(ledger, record->kind, address, current->pid,
				     record->op == NMT_BLOCK_GONE);
	nmt_space_unlock_after_event(space);
}

int nmt_blocks_record(const struct nmt_block_record *record, bool fresh)
{
	struct nmt_space *space;

	if (record->op < NMT_BLOCK_ALLOC || record->op > NMT_BLOCK_GONE ||
	    record->kind >= NMT_BLOCK_KINDS)
		return -EOPNOTSUPP;
	if ((record->length | record->weight) >= NMT_BLOCK_LIMIT)
		return -EINVAL;
	rcu_read_lock();
	space = nmt_space_find(current->mm);
	if (likely(space) && record->op == NMT_BLOCK_ALLOC)
		blocks_record_allocation(space, record, fresh);
	else if (space)
		blocks_record_other(space, record);
	rcu_read_unlock();
	return space ? 0 : -ENOENT;
}
