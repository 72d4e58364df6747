// SPDX-License-Identifier: GPL-2.0
/* A tracee has a ring while someone reads it. Readers poll, so that hooks never wake anyone. */
#include <linux/delay.h>
#include <linux/slab.h>

#include "base/user_array.h"
#include "events.h"
#include "ledger/event_ring.h"
#include "target/promotion.h"

#define POLL_MS 10

/* Of two tracees that share a space, the first to be read gets its events. */
static void tracee_set_ring(struct nmt_tracee *tracee, struct nmt_event_ring *ring)
{
	struct nmt_space *space = tracee->space;

	lockdep_assert_held(&nmt_tracees_lock);
	if (space && tracee->state == NMT_STATE_LIVE) {
		nmt_ledger_lock(&space->ledger);
		if (space->ledger.ring == tracee->ring)
			WRITE_ONCE(space->ledger.ring, ring);
		nmt_ledger_unlock(&space->ledger);
	}
	tracee->ring = ring;
}

static int events_subscribe(struct nmt_subscription *subscription, u64 id)
{
	struct nmt_tracee *tracee = nmt_tracee_by_id(id);
	struct nmt_event_ring *fresh;
	struct nmt_space *space;

	if (!tracee)
		return -ENOENT;
	fresh = kvmalloc(sizeof(*fresh), GFP_KERNEL | __GFP_NOWARN);
	if (!fresh) {
		nmt_tracee_put(tracee);
		return -ENOMEM;
	}
	raw_spin_lock_init(&fresh->lock);
	fresh->written = 0;
	nmt_events_unsubscribe(subscription);

	/* What happened before the subscription is not its to see. */
	space = nmt_tracee_space(tracee);
	if (space)
		nmt_space_drain(space);
	nmt_space_put(space);

	raw_spin_lock(&nmt_tracees_lock);
	*subscription = (struct nmt_subscription){ .tracee = tracee };
	if (tracee->ring_readers++)
		subscription->cursor = READ_ONCE(tracee->ring->written);
	else
		tracee_set_ring(tracee, fresh);
	subscription->ring = tracee->ring;
	raw_spin_unlock(&nmt_tracees_lock);
	if (subscription->ring != fresh)
		kvfree(fresh);
	return 0;
}

void nmt_events_unsubscribe(struct nmt_subscription *subscription)
{
	struct nmt_tracee *tracee = subscription->tracee;
	bool last;

	if (!tracee)
		return;
	raw_spin_lock(&nmt_tracees_lock);
	last = !--tracee->ring_readers;
	if (last)
		tracee_set_ring(tracee, NULL);
	raw_spin_unlock(&nmt_tracees_lock);
	if (last)
		kvfree(subscription->ring);
	nmt_tracee_put(tracee);
	subscription->tracee = NULL;
}

/* Returns how many it copied. It stops before a gap, so that what was dropped always comes first. */
static int events_copy(struct nmt_subscription *subscription, const struct nmt_array *array)
{
	unsigned int entries;
	u32 count = 0;

	for (entries = 0; entries <= NMT_RING_EVENTS && count < array->count; entries++) {
		u64 cursor = subscription->cursor;
		struct nmt_event event;

		if (!nmt_event_ring_read(subscription->ring, &cursor, &event))
			break;
		if (event.type == NMT_EVENT_GAP) {
			if (count)
				break;
			subscription->dropped += event.sequence;
		} else {
			event.tid = nmt_visible_tid(event.tid);
			if (nmt_array_put(array, count, &event, sizeof(event)))
				return count ?: -EFAULT;
			count++;
		}
		subscription->cursor = cursor;
	}
	return count;
}

int nmt_events_read(struct nmt_subscription *subscription, struct nmt_events *request)
{
	const unsigned long deadline = jiffies + msecs_to_jiffies(request->timeout_ms);
	bool ended;
	int count;

	if (request->flags & ~NMT_EVENTS_ENDED)
		return -EOPNOTSUPP;
	if (request->pad || nmt_array_check(&request->array))
		return -EINVAL;
	if (!subscription->tracee || subscription->tracee->id != request->id) {
		const int error = events_subscribe(subscription, request->id);

		if (error)
			return error;
	}
	for (;;) {
		/* Pairs with nmt_tracee_end(), before which the last events were written. */
		ended = smp_load_acquire(&subscription->tracee->state) != NMT_STATE_LIVE;
		count = events_copy(subscription, &request->array);
		if (count || ended || !request->array.count || time_after_eq(jiffies, deadline))
			break;
		if (msleep_interruptible(POLL_MS))
			return -EINTR;
	}
	if (count < 0)
		return count;
	request->array.count = count;
	request->dropped = subscription->dropped;
	subscription->dropped = 0;
	ended &= subscription->cursor == READ_ONCE(subscription->ring->written);
	request->flags = ended ? NMT_EVENTS_ENDED : 0;
	return 0;
}
