// SPDX-License-Identifier: GPL-2.0
/* Numbering and queueing records, and pairing the two halves of an overlay or a move. */
#include "event_ring.h"
#include "params.h"
#include "stage.h"

void nmt_staging_lose(struct nmt_ledger *ledger, const struct nmt_record *record)
{
	nmt_ledger_assert_locked(ledger);
	nmt_trust_lose(&ledger->trust);
	if (record->flags & (NMT_RECORD_REPAIR | NMT_RECORD_UNNUMBERED))
		return;
	ledger->lost_events++;
	if (ledger->ring)
		nmt_event_ring_write_gap(ledger->ring, 1);
}

/* Cuts off what the import has yet to read from the kernel. Returns false if nothing is left. */
static bool record_clip_to_import(const struct nmt_ledger *ledger, struct nmt_record *draft)
{
	if (likely(draft->end <= ledger->trust.imported_to) || draft->op > NMT_OP_RENAME)
		return true;
	draft->end = ledger->trust.imported_to;
	return draft->start < draft->end;
}

static bool staging_is_full(const struct nmt_staging *staging)
{
	return staging->count >= NMT_ALWAYS_STAGED && staging->count >= nmt_limit(max_staged);
}

bool nmt_staging_add(struct nmt_ledger *ledger, struct nmt_record *draft)
{
	nmt_ledger_assert_locked(ledger);
	if (!record_clip_to_import(ledger, draft)) {
		nmt_record_put_references(ledger, draft);
		return true;
	}
	if (likely(!(draft->flags & NMT_RECORD_UNNUMBERED)))
		draft->sequence = ++ledger->sequence;
	if (unlikely(staging_is_full(&ledger->staging)))
		goto lose;
	if (unlikely(nmt_stock_is_empty(&ledger->stock, NMT_ITEM_RECORD))) {
		ledger->degraded |= NMT_DEGRADED_MEMORY;
		goto lose;
	}
	nmt_staging_queue(ledger, draft);
	return true;

lose:
	nmt_staging_lose(ledger, draft);
	nmt_record_put_references(ledger, draft);
	return false;
}

static bool same_call(const struct nmt_record *a, const struct nmt_record *b)
{
	return a->call == b->call && a->tid == b->tid;
}

bool nmt_staging_extend(struct nmt_ledger *ledger, const struct nmt_record *draft)
{
	struct nmt_record *last = ledger->staging.last;

	nmt_ledger_assert_locked(ledger);
	if (!ledger->staging.count || !same_call(last, draft) || last->op != NMT_OP_MAP ||
	    last->prot != draft->prot || draft->start > last->end || draft->end <= last->end ||
	    draft->end > ledger->trust.imported_to || ledger->staging.held.op)
		return false;
	last->end = draft->end;
	return true;
}

void nmt_staging_settle(struct nmt_ledger *ledger)
{
	struct nmt_record *held = &ledger->staging.held;

	nmt_ledger_assert_locked(ledger);
	if (held->op) {
		nmt_staging_add(ledger, held);
		held->op = NMT_OP_NONE;
	}
}

void nmt_staging_pair_map(struct nmt_ledger *ledger, struct nmt_record draft)
{
	struct nmt_record *held = &ledger->staging.held;

	if (held->op == NMT_OP_RELEASE && same_call(held, &draft) && held->start >= draft.start &&
	    held->end <= draft.end) {
		draft.op = NMT_OP_OVERLAY;
		draft.flags &= ~NMT_RECORD_ONE_HOLE;
		draft.start = held->start;
		draft.end = held->end;
		held->op = NMT_OP_NONE;
	}
	nmt_staging_settle(ledger);
	nmt_staging_add(ledger, &draft);
}

/*
 * mremap maps the destination and then unmaps the source. In that order the peaks would count both,
 * so the destination is held until the source has been released.
 */
void nmt_staging_move(struct nmt_ledger *ledger, const struct nmt_record *draft)
{
	nmt_staging_settle(ledger);
	ledger->staging.held = *draft;
}

/* Whether @release is the source of the move that is held. A move that fails unmaps its destination. */
static bool release_ends_move(const struct nmt_record *release, const struct nmt_record *held)
{
	return held->op == NMT_OP_MAP && same_call(held, release) &&
	       (held->start >= release->end || release->start >= held->end);
}

void nmt_staging_pair_release(struct nmt_ledger *ledger, struct nmt_record draft)
{
	struct nmt_record *held = &ledger->staging.held;

	if (release_ends_move(&draft, held)) {
		nmt_staging_add(ledger, &draft);
		nmt_staging_settle(ledger);
		return;
	}
	nmt_staging_settle(ledger);
	if (draft.flags & NMT_RECORD_IN_MMAP)
		*held = draft;
	else
		nmt_staging_add(ledger, &draft);
}
