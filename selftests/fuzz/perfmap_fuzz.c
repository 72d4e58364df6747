// SPDX-License-Identifier: GPL-2.0-only
/* The reader of /tmp/perf-PID.map. A name is part of one line, and a good last line always wins. */
#include <stdlib.h>
#include <string.h>

#include "binary/perfmap.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void search(const char *text, size_t size, const char *wanted)
{
	struct lookup places[] = { { .address = 0 }, { .address = 0x1008 }, { .address = ~0ULL } };

	perf_map_search(&(struct lookups){ .all = places, .count = 3 }, text, size);
	for (const struct lookup *p = places; p < places + 3; p++)
		if (p->symbol &&
		    (!p->length || p->length >= MAX_SYMBOL || p->symbol < text ||
		     p->symbol + p->length > text + size || memchr(p->symbol, '\n', p->length)))
			abort();
	if (wanted && (places[1].length != strlen(wanted) ||
		       memcmp(places[1].symbol, wanted, strlen(wanted)) != 0))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char last[] = "\n0x1000 10 the name\r\n";
	char *longer = malloc(size + strlen(last));

	search((const char *)data, size, NULL);
	memcpy(mempcpy(longer, data, size), last, strlen(last));
	search(longer, size + strlen(last), "the name");
	free(longer);
	return 0;
}
