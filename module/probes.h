/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Recording malloc through uprobes. A *probe set* is what one request registered. The procs that
 * use it hold references, and their spaces carry its id, which is all that a hit looks at.
 */
#ifndef NMT_PROBES_H
#define NMT_PROBES_H

#include "space.h"

struct nmt_probe_set;

/* Sleeps, and holds up every fork on the machine while it does. */
int nmt_probes_attach(const struct nmt_probes *request, const u64 *ids,
		      const struct nmt_probe *probes);

/* Under nmt_procs_lock: a reference for a new child that has @space, or NULL. Both may be NULL. */
struct nmt_probe_set *nmt_probes_inherit(struct nmt_probe_set *set, struct nmt_space *space);
/* From any context; NULL is fine. */
void nmt_probes_put(struct nmt_probe_set *set);
/* Under the space's lock: have the set's hits count for @space. */
void nmt_probes_adopt(const struct nmt_probe_set *set, struct nmt_space *space);

/* Removes the sets that have lost their last reference. */
void nmt_probes_reap(void);

#endif
