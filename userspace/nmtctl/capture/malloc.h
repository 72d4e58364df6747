/* SPDX-License-Identifier: GPL-2.0-only */
/* Beginning to track malloc, by a redirect or by probes. An int is 0, or -1 after a message. */
#ifndef NMTCTL_MALLOC_H
#define NMTCTL_MALLOC_H

#include <libnmt.h>

#include "profile/profile.h"

struct malloc_request {
	uint64_t sample_interval; /* 0 records every block */
	enum malloc_via via; /* VIA_NONE leaves the choice to nmt */
};

/* In the running processes with these ids. One that fails does not keep the others from it. */
int track_malloc(struct nmt *nmt, const uint64_t *ids, size_t count,
		 const struct malloc_request *request);

/* In process @id from its next exec. Probes go on the allocators that it has mapped now. */
int track_malloc_from_exec(struct nmt *nmt, uint64_t id, const struct malloc_request *request);

#endif
