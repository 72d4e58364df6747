// SPDX-License-Identifier: GPL-2.0
/* A process can map one long path any number of times, and a snapshot must not grow with that. */
#include <linux/jhash.h>
#include <linux/log2.h>
#include <linux/slab.h>

#include "base/random.h"
#include "strings.h"

/* A text that finds no free place within this many is added without being remembered. */
#define MAX_PROBES 16
#define MAX_PLACES (1U << 18)

void nmt_strings_begin(struct nmt_strings *strings, struct nmt_vector *bytes, u32 count)
{
	const u32 places = roundup_pow_of_two(2 * min(count, MAX_PLACES / 2));
	char *none = nmt_vector_grow(bytes, 1);

	*strings = (struct nmt_strings){
		.bytes = bytes,
		.offsets = kvcalloc(places, sizeof(u32), GFP_KERNEL | __GFP_NOWARN),
		.mask = places - 1,
		.seed = nmt_random(),
	};
	strings->failed = !none || !strings->offsets;
	if (none)
		*none = '\0';
}

/* Returns the place that has the offset of @text, or that is free for it; or NULL. */
static u32 *strings_find_place(const struct nmt_strings *strings, const char *text, u32 size)
{
	const u32 hash = jhash(text, size, strings->seed);
	unsigned int i;

	for (i = 0; i < MAX_PROBES; i++) {
		u32 *place = &strings->offsets[(hash + i) & strings->mask];

		if (!*place || !strcmp(nmt_vector_at(strings->bytes, *place), text))
			return place;
	}
	return NULL;
}

static u32 strings_append(struct nmt_strings *strings, const char *text, u32 size)
{
	char *to = nmt_vector_grow(strings->bytes, size);

	if (!to) {
		strings->failed = true;
		return 0;
	}
	memcpy(to, text, size);
	return strings->bytes->count - size;
}

u32 nmt_strings_add_text(struct nmt_strings *strings, const char *text, u32 size)
{
	u32 *place, offset;

	if (size == 1 || strings->failed)
		return 0;
	place = strings_find_place(strings, text, size);
	offset = place && *place ? *place : strings_append(strings, text, size);
	if (place)
		*place = offset;
	return offset;
}

u32 nmt_strings_add(struct nmt_strings *strings, const struct nmt_name *name)
{
	if (!name || strings->failed)
		return 0;
	if (name == strings->last)
		return strings->last_offset;
	strings->last = name;
	strings->last_offset = nmt_strings_add_text(strings, name->text, name->size);
	return strings->last_offset;
}

int nmt_strings_end(struct nmt_strings *strings)
{
	kvfree(strings->offsets);
	return strings->failed ? -ENOMEM : 0;
}
