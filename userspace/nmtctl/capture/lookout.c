// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/param.h>

#include "capture/cgroupfs.h"
#include "capture/lookout.h"
#include "capture/own.h"
#include "util/alloc.h"

#define STILL (1ULL << 20)

static bool is_ours(const struct lookout *lookout, uint64_t id)
{
	struct nmt_membership where = { .size = sizeof(where), .id = id };

	if (!lookout->cgroup)
		return id == lookout->id;
	return !nmt_get_membership(lookout->nmt, &where) &&
	       cgroupfs_covers(lookout->cgroup, where.path);
}

void lookout_update(struct lookout *lookout, bool anew)
{
	struct nmt_process process = {
		.size = sizeof(process),
		.find = lookout->cgroup ? NMT_FIND_NEXT : NMT_FIND_ID,
		.id = lookout->cgroup ? 0 : lookout->id,
	};
	struct sighting *old = lookout->all;
	size_t nr_old = lookout->count, next = 0;

	lookout->all = NULL;
	lookout->count = 0;
	while (lookout->nmt && (lookout->cgroup || !lookout->count) &&
	       !nmt_get_process(lookout->nmt, &process)) {
		struct sighting *s = APPEND(lookout->all, lookout->count);
		bool is_known;

		while (next < nr_old && old[next].process.id < process.id)
			next++;
		is_known = next < nr_old && old[next].process.id == process.id;
		*s = is_known ? old[next] : (struct sighting){};
		if (!is_known || anew || s->process.state != process.state)
			s->is_ours = is_ours(lookout, process.id) &&
				     !own_is_subject(lookout->nmt, &process);
		s->process = process;
	}
	free(old);
}

/* At its limit a cgroup keeps one total, while its processes take the place of its cache. */
void gauge_read(struct gauge *gauge, const char *cgroup, bool anew)
{
	uint64_t total = known_or_zero(cgroupfs_charge(cgroup)), slab, firm;
	struct charges charges;

	if (!anew && MAX(total, gauge->total) - MIN(total, gauge->total) < STILL &&
	    total < gauge->limit - gauge->limit / 10)
		return;
	if (anew || !gauge->total)
		gauge->limit = cgroupfs_limit(cgroup);
	cgroupfs_read_charges(cgroup, &charges, &slab);
	gauge->total = known_or_zero(charges.of[CHARGE_TOTAL]);
	firm = gauge->total -
	       MIN(known_or_zero(charges.of[CHARGE_PAGE_CACHE]) + known_or_zero(slab),
		   gauge->total);
	gauge->used = firm + known_or_zero(charges.of[CHARGE_SWAP]);
	gauge->room = gauge->limit == UNKNOWN ? UNKNOWN : gauge->limit - MIN(firm, gauge->limit);
}
