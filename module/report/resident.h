/* SPDX-License-Identifier: GPL-2.0 */
/* Counting what the page tables hold. */
#ifndef NMT_REPORT_RESIDENT_H
#define NMT_REPORT_RESIDENT_H

#include "snapshot_regions.h"

/* Fills in the resident figures of a snapshot's regions. The errors are nmt_mmap_walk()'s. */
int nmt_count_resident(struct nmt_space *space, const struct nmt_vector *regions, u64 *pss);

#endif /* NMT_REPORT_RESIDENT_H */
