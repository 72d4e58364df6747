/* SPDX-License-Identifier: GPL-2.0 */
/* A stack of objects that are allocated but not in use. Its owner supplies the locking. */
#ifndef NMT_BASE_SPARES_H
#define NMT_BASE_SPARES_H

#include "compat/env.h"

struct nmt_spare {
	struct nmt_spare *next;
};

struct nmt_spares {
	struct nmt_spare *first;
	unsigned int count;
};

static inline void nmt_spares_push(struct nmt_spares *spares, void *object)
{
	struct nmt_spare *spare = object;

	spare->next = spares->first;
	spares->first = spare;
	spares->count++;
}

/* Returns NULL if there is none. */
static inline void *nmt_spares_pop(struct nmt_spares *spares)
{
	struct nmt_spare *spare = spares->first;

	if (likely(spare)) {
		spares->first = spare->next;
		spares->count--;
	}
	return spare;
}

/* Moves up to @count objects. */
static inline void nmt_spares_move(struct nmt_spares *from, struct nmt_spares *to,
				   unsigned int count)
{
	while (count-- && from->first)
		nmt_spares_push(to, nmt_spares_pop(from));
}

#endif /* NMT_BASE_SPARES_H */
