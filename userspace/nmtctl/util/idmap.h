/* SPDX-License-Identifier: GPL-2.0-only */
/* A map whose keys are one to three numbers. Start with all zeros. */
#ifndef NMTCTL_IDMAP_H
#define NMTCTL_IDMAP_H

#include <stddef.h>
#include <stdint.h>

struct idmap_key {
	uint64_t parts[3];
};

struct idmap {
	struct idmap_entry *entries;
	size_t count;
	size_t *chains; /* there are 1 << bits */
	unsigned int bits;
	struct idmap_key multipliers;
};

#define ID_KEY(...) ((struct idmap_key){ { __VA_ARGS__ } })

/* The position of @key in the order in which keys were first seen. A new key gets map->count. */
size_t idmap_index(struct idmap *map, struct idmap_key key);
void idmap_clear(struct idmap *map);

#endif
