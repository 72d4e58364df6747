/* SPDX-License-Identifier: GPL-2.0 */
/* Copying a space's touches. */
#ifndef NMT_REPORT_SNAPSHOT_TOUCHES_H
#define NMT_REPORT_SNAPSHOT_TOUCHES_H

#include "snapshot_regions.h"

/* Copies those that had their pages at the last look. The ledger's reader must be open. */
int nmt_snapshot_copy_touches(const struct nmt_moment *moment, struct nmt_vector *touches);

#endif /* NMT_REPORT_SNAPSHOT_TOUCHES_H */
