/* SPDX-License-Identifier: GPL-2.0 */
/* A *snapshot* is a copy of all that is known about a tracee, for /dev/nmt and debugfs to read. */
#ifndef NMT_REPORT_SNAPSHOT_H
#define NMT_REPORT_SNAPSHOT_H

#include "snapshot_regions.h"
#include "snapshot_sites.h"
#include "target/tracee.h"

#define NMT_SECTIONS (NMT_SECTION_TOUCHES + 1)

struct nmt_snapshot_data {
	struct nmt_snapshot head;
	struct nmt_vector sections[NMT_SECTIONS];
};

/* Returns a snapshot or an error. May sleep. */
struct nmt_snapshot_data *nmt_snapshot_take(struct nmt_tracee *tracee);
/* NULL is fine. May sleep. */
void nmt_snapshot_free(struct nmt_snapshot_data *snapshot);

#endif /* NMT_REPORT_SNAPSHOT_H */
