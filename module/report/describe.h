/* SPDX-License-Identifier: GPL-2.0 */
/* What the module says about a process, about a block, and about itself. */
#ifndef NMT_REPORT_DESCRIBE_H
#define NMT_REPORT_DESCRIBE_H

#include "target/tracee.h"

/* Between them these two fill @info: first the space's part, under its ledger's lock. */
void nmt_describe_space(struct nmt_space *space, const struct nmt_counters *counters,
			struct nmt_process *info);
void nmt_describe_tracee(struct nmt_tracee *tracee, struct nmt_process *info);
/* Does both. With @drain it sleeps to promote what is staged first. */
void nmt_describe_process(struct nmt_tracee *tracee, struct nmt_process *info, bool drain);
/* Puts the kernel's totals in place of those of a ledger that cannot be trusted. */
void nmt_describe_kernel_totals(struct nmt_process *info, u64 reserved, u64 committed);

/* Describes the block that holds @info's address, or returns -ENOENT. */
int nmt_describe_block(struct nmt_space *space, struct nmt_block_info *info);

/* Fills all but the size and hooks_armed. */
void nmt_describe_membership(struct nmt_tracee *tracee, struct nmt_membership *info);
void nmt_describe_module(struct nmt_stats *stats);

#endif /* NMT_REPORT_DESCRIBE_H */
