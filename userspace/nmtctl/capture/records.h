/* SPDX-License-Identifier: GPL-2.0-only */
/* From what the module tells besides snapshots to plain data. An int is 0 or a negative errno. */
#ifndef NMTCTL_CAPTURE_RECORDS_H
#define NMTCTL_CAPTURE_RECORDS_H

#include <libnmt.h>

#include "profile/records.h"

int capture_stats(struct nmt *nmt, struct tracker_stats *stats);

/* The innermost recorded block of process @id that holds @address. */
int capture_block(struct nmt *nmt, uint64_t id, uint64_t address, struct block *block);

struct event capture_event(const struct nmt_process *process, const struct nmt_event *raw);

#endif
