/* SPDX-License-Identifier: GPL-2.0 */
/* Copying a space's sites, and their frames. */
#ifndef NMT_REPORT_SNAPSHOT_SITES_H
#define NMT_REPORT_SNAPSHOT_SITES_H

#include "snapshot_regions.h"

struct nmt_snapshot_site {
	struct nmt_site_info info;
	struct nmt_stack *stack; /* keeps the binaries that its frames name */
};

/* The ledger's reader must be open: no site goes away then, and those that change save their figures. */
int nmt_snapshot_copy_sites(struct nmt_moment *moment, struct nmt_vector *sites,
			    struct nmt_vector *frames);
/* Drops the references that the sites hold, and empties the vector. */
void nmt_snapshot_put_sites(struct nmt_vector *sites);

#endif /* NMT_REPORT_SNAPSHOT_SITES_H */
