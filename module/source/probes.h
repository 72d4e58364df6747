/* SPDX-License-Identifier: GPL-2.0 */
/* Recording malloc through uprobes. */
#ifndef NMT_SOURCE_PROBES_H
#define NMT_SOURCE_PROBES_H

#include "compat/env.h"

/* Gives the tracees with these @ids a new probe set. Every fork on the machine waits meanwhile. */
int nmt_probes_attach(const struct nmt_probes *request, const u64 *ids,
		      const struct nmt_probe *probes);

#endif /* NMT_SOURCE_PROBES_H */
