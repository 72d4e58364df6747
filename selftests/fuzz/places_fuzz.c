// SPDX-License-Identifier: GPL-2.0-only
/* The reply of a parser that has been taken over. nmtctl decodes it as root. */
#include <stdlib.h>
#include <string.h>

#include "binary/places.h"
#include "binary/symbols.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_place(const struct place *place)
{
	if (!place || !place->nr_frames || place->nr_frames > MAX_PLACE_FRAMES)
		abort();
	for (size_t i = 0; i < place->nr_frames; i++)
		if (strlen(place->frames[i].function ?: "") >= MAX_SYMBOL ||
		    strlen(place->frames[i].file ?: "") >= PATH_MAX)
			abort();
}

/* A reply gives every place that was asked for, or none. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint64_t offsets[] = { 16, 32, 48 };
	const struct reply reply = { (void *)data, size };

	for (size_t count = 1; count <= 3; count++) {
		struct places places = {};
		bool valid = places_decode(&places, &reply, offsets, count);

		if (places.count != (valid ? count : 0))
			abort();
		for (size_t i = 0; i < places.count; i++)
			check_place(places_find(&places, offsets[i]));
		places_clear(&places);
	}
	return 0;
}
