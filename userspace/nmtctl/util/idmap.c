// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>
#include <stdlib.h>

#include "util/alloc.h"
#include "util/idmap.h"

struct idmap_entry {
	struct idmap_key key;
	size_t index;
};

static int compare_entries(const void *a, const void *b)
{
	const struct idmap_entry *x = a, *y = b;

	for (size_t i = 0; i < ARRAY_SIZE(x->key.parts); i++)
		if (x->key.parts[i] != y->key.parts[i])
			return COMPARE(x->key.parts[i], y->key.parts[i]);
	return 0;
}

size_t idmap_index(struct idmap *map, struct idmap_key key)
{
	const struct idmap_entry wanted = { key, map->count };
	struct idmap_entry **node = tfind(&wanted, &map->root, compare_entries), *entry;

	if (node)
		return (*node)->index;
	entry = new_array(1, sizeof(*entry));
	*entry = wanted;
	must(tsearch(entry, &map->root, compare_entries));
	return map->count++;
}

void idmap_clear(struct idmap *map)
{
	tdestroy(map->root, free);
	*map = (struct idmap){};
}
