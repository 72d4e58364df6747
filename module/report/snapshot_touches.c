// SPDX-License-Identifier: GPL-2.0
/* From touches to what user space is given. Those of sites that the snapshot lacks are left out. */
#include "snapshot_touches.h"

/* Copies a batch from *@position on into @to, and returns how many. */
static u32 touches_copy_batch(const struct nmt_moment *moment, u64 *position,
			      struct nmt_touch_info *to)
{
	struct nmt_ledger *ledger = &moment->space->ledger;
	struct nmt_touch *touch;
	u32 copied = 0, i;

	nmt_ledger_lock(ledger);
	touch = nmt_touches_find(ledger, *position);
	for (i = 0; touch && i < NMT_BATCH; i++, touch = nmt_touch_next(touch)) {
		const u32 site = nmt_site_real(touch->site)->id;

		if (touch->state == NMT_TOUCH_PRESENT && site <= moment->last_site_id)
			to[copied++] = (struct nmt_touch_info){
				.address = touch->address,
				.site = site,
				.flags = touch->flags,
				.huge_shift = touch->huge_shift,
			};
	}
	*position = touch ? touch->address : NMT_ADDRESS_MAX;
	nmt_ledger_unlock(ledger);
	return copied;
}

int nmt_snapshot_copy_touches(const struct nmt_moment *moment, struct nmt_vector *touches)
{
	/* The process may go on touching pages for as long as this takes. */
	u64 batches = 2 * READ_ONCE(moment->space->ledger.touches.count) / NMT_BATCH + 2;
	u64 position = 0;

	while (position != NMT_ADDRESS_MAX && batches--) {
		struct nmt_touch_info *to = nmt_vector_grow(touches, NMT_BATCH);

		if (!to)
			return -ENOMEM;
		touches->count -= NMT_BATCH - touches_copy_batch(moment, &position, to);
		cond_resched();
	}
	return 0;
}
