/* SPDX-License-Identifier: GPL-2.0 */
/* Copying a space's regions as they were at one moment, while the process runs on. */
#ifndef NMT_REPORT_SNAPSHOT_REGIONS_H
#define NMT_REPORT_SNAPSHOT_REGIONS_H

#include "target/space.h"
#include "vector.h"

struct nmt_snapshot_region {
	struct nmt_region_info info;
	struct nmt_name *path;
};

/* The moment of a snapshot: the ledger's reader, and what was noted when it was opened. */
struct nmt_moment {
	struct nmt_space *space;
	struct nmt_vector *regions;
	struct nmt_process process;
	struct nmt_counters counters;
	u32 last_site_id;
	struct nmt_peaks peaks;
	struct nmt_count_state counts;
	bool has_last_count; /* the space has closed, and its regions have been counted */
	bool has_touches;
	bool damaged; /* the check could not restore the ledger's trust */

	/* The reader's own state is guarded by the ledger's lock while it is open. */
	struct nmt_reader reader;
	u32 early; /* regions handed over ahead of their turn, and stored from the end backwards */
	bool in_turn;
	unsigned int refusals;
};

static inline struct nmt_snapshot_region *nmt_snapshot_region_at(const struct nmt_vector *regions,
								 size_t index)
{
	return nmt_vector_at(regions, index);
}

/*
 * Opens the ledger's reader, which the caller closes whatever comes of this, and copies the regions.
 * With @locked it waits for the mmap lock, so that no call is half recorded, and may fail as
 * nmt_mmap_walk() does. Needs the space's mutex.
 */
int nmt_snapshot_copy_regions(struct nmt_moment *moment, bool locked);
/* Drops the references that the regions hold, and empties the vector. */
void nmt_snapshot_put_regions(struct nmt_vector *regions);

#endif /* NMT_REPORT_SNAPSHOT_REGIONS_H */
