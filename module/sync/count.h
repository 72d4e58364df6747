/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A *count* reads the page tables, and leaves what it finds in the ledger's regions and touches. One
 * is made at each new peak of the resident bytes, and one for the last state.
 */
#ifndef NMT_SYNC_COUNT_H
#define NMT_SYNC_COUNT_H

#include "target/space.h"

/* What a space's count worker runs. */
void nmt_count_work(struct work_struct *work);
/* For its only process as that exits. It does not sleep. If it gives up, the last count stands. */
void nmt_count_at_exit(struct nmt_space *space);

#endif /* NMT_SYNC_COUNT_H */
