// SPDX-License-Identifier: GPL-2.0-only
/* The text of /tmp/perf-PID.map, which need not end in a newline or a NUL. */
#include <ctype.h>
#include <string.h>

#include "binary/symbols.h"

static const char *skip_blanks(const char *at, const char *end)
{
	while (at < end && (*at == ' ' || *at == '\t'))
		at++;
	return at;
}

/* A hexadecimal number and the blanks after it; NULL if it is not that. */
static const char *parse_field(const char *at, const char *end, uint64_t *value)
{
	const char *digits, *next;

	if (end - at > 2 && at[0] == '0' && at[1] == 'x')
		at += 2;
	*value = 0;
	for (digits = at; at < end && isxdigit((unsigned char)*at) && !(*value >> 60); at++)
		*value = *value << 4 | (*at <= '9' ? *at - '0' : (*at | 0x20) - 'a' + 10);
	next = skip_blanks(at, end);
	return at > digits && next > at ? next : NULL;
}

static void search_line(struct lookups *set, const char *at, const char *end)
{
	struct lookup *first;
	uint64_t start, size;

	if (end > at && end[-1] == '\r')
		end--;
	at = parse_field(skip_blanks(at, end), end, &start);
	at = at ? parse_field(at, end, &size) : NULL;
	if (!at || at == end)
		return;
	for (size_t count = lookups_within(set, start, size, &first); count--; first++) {
		first->symbol = at;
		first->length = end - at < MAX_SYMBOL ? end - at : MAX_SYMBOL - 1;
	}
}

void find_in_perf_map(struct lookups *set, const char *text, size_t size)
{
	for (size_t at = 0; at < size;) {
		const char *end = memchr(text + at, '\n', size - at) ?: text + size;

		search_line(set, text + at, end);
		at = end - text + 1;
	}
}
