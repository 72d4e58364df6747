/* SPDX-License-Identifier: GPL-2.0-only */
/* The binaries that the module knows, by its numbers for them. */
#ifndef NMTCTL_BINARIES_H
#define NMTCTL_BINARIES_H

#include <libnmt.h>

#include "binary/binary.h"
#include "binary/places.h"

struct tracked_binary {
	struct nmt *nmt;
	struct binary binary;
	struct places places;
};

/* NULL if the module has no such binary. Nothing is read yet. */
struct tracked_binary *tracked_binary_open(struct nmt *nmt, uint32_t id);
void tracked_binary_close(struct tracked_binary *tracked);

/* The binaries that a capture has needed so far, with their names. Start with zeros. */
struct binaries {
	struct tracked_binary **all;
	size_t count;
};

/* Like tracked_binary_open(), but the binary stays open until binaries_close(). */
struct tracked_binary *binaries_get(struct binaries *binaries, struct nmt *nmt, uint32_t id);
void binaries_close(struct binaries *binaries);

#endif
