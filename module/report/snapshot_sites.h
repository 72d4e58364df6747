/* SPDX-License-Identifier: GPL-2.0 */
/* Copying a space's sites, and their frames. */
#ifndef NMT_REPORT_SNAPSHOT_SITES_H
#define NMT_REPORT_SNAPSHOT_SITES_H

#include "snapshot_regions.h"
#include "strings.h"

struct nmt_snapshot_site {
	struct nmt_site_info info;
	struct nmt_stack *stack; /* keeps the binaries and the lines that its frames name */
	u32 lines; /* how many of its frames are a runtime's */
};

/* The ledger's reader must be open: no site goes away then, and those that change save their figures. */
int nmt_snapshot_copy_sites(struct nmt_moment *moment, struct nmt_vector *sites,
			    struct nmt_vector *frames);
/* How many strings nmt_snapshot_name_lines() may add. */
u32 nmt_snapshot_count_line_names(const struct nmt_vector *sites);
/* Gives the runtimes' frames their functions and files. */
void nmt_snapshot_name_lines(const struct nmt_vector *sites, const struct nmt_vector *frames,
			     struct nmt_strings *strings);
/* Drops the references that the sites hold, and empties the vector. */
void nmt_snapshot_put_sites(struct nmt_vector *sites);

#endif /* NMT_REPORT_SNAPSHOT_SITES_H */
