// SPDX-License-Identifier: GPL-2.0-only
/* A hash table with chains. Its multipliers are random, since tracked processes choose the keys. */
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "util/alloc.h"
#include "util/idmap.h"

#define FIRST_BITS 4

/* A link is the index of an entry plus one, so that 0 ends a chain. */
struct idmap_entry {
	struct idmap_key key;
	size_t next;
};

static size_t *chain_of(const struct idmap *map, const struct idmap_key *key)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < ARRAY_SIZE(key->parts); i++)
		hash += key->parts[i] * (map->multipliers.parts[i] | 1);
	return &map->chains[hash >> (64 - map->bits)];
}

static void link_entry(struct idmap *map, size_t index)
{
	size_t *chain = chain_of(map, &map->entries[index].key);

	map->entries[index].next = *chain;
	*chain = index + 1;
}

static void grow_chains(struct idmap *map)
{
	/* Early in boot there are no random numbers, and these will do. */
	if (getrandom(&map->multipliers, sizeof(map->multipliers), GRND_NONBLOCK) < 0)
		map->multipliers =
			ID_KEY(0x9e3779b97f4a7c15, 0x6a09e667f3bcc909, 0xbb67ae8584caa73b);
	map->bits = map->bits ? map->bits + 1 : FIRST_BITS;
	free(map->chains);
	map->chains = new_array((size_t)1 << map->bits, sizeof(*map->chains));
	for (size_t i = 0; i < map->count; i++)
		link_entry(map, i);
}

size_t idmap_index(struct idmap *map, struct idmap_key key)
{
	if (!map->chains || map->count >> map->bits)
		grow_chains(map);
	for (size_t link = *chain_of(map, &key); link; link = map->entries[link - 1].next)
		if (memcmp(&map->entries[link - 1].key, &key, sizeof(key)) == 0)
			return link - 1;
	APPEND(map->entries, map->count)->key = key;
	link_entry(map, map->count - 1);
	return map->count - 1;
}

void idmap_clear(struct idmap *map)
{
	free(map->chains);
	free(map->entries);
	*map = (struct idmap){};
}
