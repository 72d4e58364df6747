/* SPDX-License-Identifier: GPL-2.0 */
/* The blocks that a program, or its interposer, reports about itself. */
#ifndef NMT_SOURCE_BLOCKS_H
#define NMT_SOURCE_BLOCKS_H

#include "target/space.h"

/* These act on the calling task's space. */
int nmt_blocks_start(const struct nmt_malloc_start *request);
int nmt_blocks_start_free_log(const struct nmt_free_log_start *request);
/* With @fresh, a block that is still recorded at a new one's address was freed unseen. */
int nmt_blocks_record(const struct nmt_block_record *record, bool fresh);
/* The calling task has closed the descriptor that an interposer reports through. */
void nmt_blocks_descriptor_closed(void);

#endif /* NMT_SOURCE_BLOCKS_H */
