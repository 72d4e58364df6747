/* SPDX-License-Identifier: GPL-2.0 */
/* Exact regions for a snapshot of a ledger that has no memory to be mended with. */
#ifndef NMT_REPORT_REBUILD_H
#define NMT_REPORT_REBUILD_H

#include "snapshot_regions.h"

/* Replaces the moment's regions and totals with the kernel's, keeping what attribution is left. */
int nmt_snapshot_rebuild_regions(struct nmt_moment *moment);

#endif /* NMT_REPORT_REBUILD_H */
