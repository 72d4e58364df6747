/* SPDX-License-Identifier: GPL-2.0 */
/* A descriptor's subscription to one tracee's transitions. The caller serialises its calls. */
#ifndef NMT_REPORT_EVENTS_H
#define NMT_REPORT_EVENTS_H

#include "target/tracee.h"

struct nmt_subscription {
	struct nmt_tracee *tracee;
	struct nmt_event_ring *ring;
	u64 cursor;
	u64 dropped; /* missed, and not yet reported */
};

int nmt_events_read(struct nmt_subscription *subscription, struct nmt_events *request);
void nmt_events_unsubscribe(struct nmt_subscription *subscription);

#endif /* NMT_REPORT_EVENTS_H */
