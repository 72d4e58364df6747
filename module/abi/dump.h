/* SPDX-License-Identifier: GPL-2.0 */
/* The text of the debugfs files. */
#ifndef NMT_ABI_DUMP_H
#define NMT_ABI_DUMP_H

#include <linux/seq_file.h>

#include "report/snapshot.h"

/* A heading, and then each element of one section of a snapshot. */
struct nmt_dump_format {
	enum nmt_section section;
	const char *heading;
	void (*show)(struct seq_file *file, const struct nmt_snapshot_data *snapshot,
		     const void *element);
};

extern const struct nmt_dump_format nmt_dump_summary, nmt_dump_regions, nmt_dump_sites,
	nmt_dump_touches, nmt_dump_peaks;

/* Shows the first records that are staged, without promoting any. */
void nmt_dump_staging(struct seq_file *file, struct nmt_space *space);
void nmt_dump_stats(struct seq_file *file);

#endif /* NMT_ABI_DUMP_H */
