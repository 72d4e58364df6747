/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The usual way into staging and out of it. It is inline, and gives its slow paths their drafts by
 * value, so that a hook's draft stays in registers until it is written to its record.
 */
#ifndef NMT_LEDGER_STAGE_H
#define NMT_LEDGER_STAGE_H

#include "fork_copy.h"
#include "ledger.h"

/* To copy it whole, the compiler would first build all of @draft on the stack. */
static __always_inline struct nmt_record nmt_record_copy(const struct nmt_record *draft)
{
	return (struct nmt_record){
		.next = NULL,
		.start = draft->start,
		.end = draft->end,
		.sequence = draft->sequence,
		.time = draft->time,
		.bias = draft->bias,
		.call = draft->call,
		.path = draft->path,
		.site = draft->site,
		.fork_copy = draft->fork_copy,
		.tid = draft->tid,
		.op = draft->op,
		.flags = draft->flags,
		.prot = draft->prot,
		.kind = draft->kind,
		.tag = draft->tag,
	};
}

static __always_inline void nmt_record_put_references(struct nmt_ledger *ledger,
						      const struct nmt_record *record)
{
	nmt_site_put(ledger, record->site);
	nmt_name_put(record->path);
	if (unlikely(record->fork_copy))
		nmt_fork_copy_leave(record->fork_copy, record->op);
}

/* Queues a copy of @draft. A record must be in stock. */
static __always_inline void nmt_staging_queue(struct nmt_ledger *ledger,
					      const struct nmt_record *draft)
{
	struct nmt_record *record = nmt_stock_take(&ledger->stock, NMT_ITEM_RECORD);
	struct nmt_staging *staging = &ledger->staging;

	*record = nmt_record_copy(draft);
	if (staging->count++)
		staging->last->next = record;
	else
		staging->first = record;
	staging->last = record;
}

/* Numbers and queues @draft and returns true, unless it has to be paired, cut short or lost. */
static __always_inline bool nmt_staging_take_whole(struct nmt_ledger *ledger,
						   struct nmt_record *draft)
{
	nmt_ledger_assert_locked(ledger);
	if (unlikely(ledger->staging.held.op || draft->end > ledger->trust.imported_to ||
		     ledger->staging.count >= NMT_ALWAYS_STAGED ||
		     nmt_stock_is_empty(&ledger->stock, NMT_ITEM_RECORD)))
		return false;
	draft->sequence = ++ledger->sequence;
	nmt_staging_queue(ledger, draft);
	return true;
}

void nmt_staging_pair_map(struct nmt_ledger *ledger, struct nmt_record draft);
void nmt_staging_pair_release(struct nmt_ledger *ledger, struct nmt_record draft);

/*
 * These three do what nmt_staging_add() does, for events under the mmap lock. They pair the two
 * halves of an overlay or of a move.
 */
void nmt_staging_move(struct nmt_ledger *ledger, const struct nmt_record *draft);

static __always_inline void nmt_staging_map(struct nmt_ledger *ledger, struct nmt_record *draft)
{
	if (!nmt_staging_take_whole(ledger, draft))
		nmt_staging_pair_map(ledger, nmt_record_copy(draft));
}

static __always_inline void nmt_staging_release(struct nmt_ledger *ledger, struct nmt_record *draft)
{
	if (draft->flags & NMT_RECORD_IN_MMAP || !nmt_staging_take_whole(ledger, draft))
		nmt_staging_pair_release(ledger, nmt_record_copy(draft));
}

/* Frees the first record. */
static __always_inline void nmt_staging_retire(struct nmt_ledger *ledger)
{
	struct nmt_record *record = ledger->staging.first;

	nmt_ledger_assert_locked(ledger);
	ledger->staging.first = record->next;
	ledger->staging.count--;
	nmt_record_put_references(ledger, record);
	nmt_stock_return(&ledger->stock, NMT_ITEM_RECORD, record);
}

#endif /* NMT_LEDGER_STAGE_H */
