/* SPDX-License-Identifier: GPL-2.0 */
/* A ring of transitions. The writer never waits: a reader that falls behind misses the oldest. */
#ifndef NMT_LEDGER_EVENT_RING_H
#define NMT_LEDGER_EVENT_RING_H

#include "compat/env.h"

#define NMT_RING_EVENTS 16384

/* An entry of this type is no transition. It says that @sequence events never reached the ring. */
#define NMT_EVENT_GAP 0

struct nmt_event_ring {
	raw_spinlock_t lock; /* guards the rest, and nests inside a ledger's */
	u64 written;
	struct nmt_event events[NMT_RING_EVENTS];
};

static inline void nmt_event_ring_write(struct nmt_event_ring *ring, const struct nmt_event *event)
{
	raw_spin_lock(&ring->lock);
	ring->events[ring->written % NMT_RING_EVENTS] = *event;
	WRITE_ONCE(ring->written, ring->written + 1);
	raw_spin_unlock(&ring->lock);
}

static inline void nmt_event_ring_write_gap(struct nmt_event_ring *ring, u64 missed)
{
	const struct nmt_event gap = { .type = NMT_EVENT_GAP, .sequence = missed };

	nmt_event_ring_write(ring, &gap);
}

/*
 * Reads the entry at *@cursor and moves past it. Returns false if there is none yet. For a reader
 * that has fallen behind, the entry is a gap that stands for those that were overwritten.
 */
static inline bool nmt_event_ring_read(struct nmt_event_ring *ring, u64 *cursor,
				       struct nmt_event *event)
{
	u64 unread;

	raw_spin_lock(&ring->lock);
	unread = ring->written - *cursor;
	if (unread > NMT_RING_EVENTS) {
		event->type = NMT_EVENT_GAP;
		event->sequence = unread - NMT_RING_EVENTS;
		*cursor += event->sequence;
	} else if (unread) {
		*event = ring->events[(*cursor)++ % NMT_RING_EVENTS];
	}
	raw_spin_unlock(&ring->lock);
	return unread;
}

#endif /* NMT_LEDGER_EVENT_RING_H */
