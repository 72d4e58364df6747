// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "format/scan.h"
#include "util/alloc.h"

static const char too_large[] = "it is larger than the limit of 4 GiB";
static const char cut_short[] = "it ends too soon";

static bool scan_fail(struct scanner *s, const char *error)
{
	if (!s->error)
		s->error = error;
	return false;
}

struct scanner *scanner_new(FILE *in)
{
	struct scanner *s = new_array(1, sizeof(*s));
	struct stat st;

	s->in = in;
	s->line = 1;
	s->tokener = must(json_tokener_new());
	json_tokener_set_flags(s->tokener, JSON_TOKENER_STRICT | JSON_TOKENER_ALLOW_TRAILING_CHARS);
	if (!fstat(fileno(in), &st) && (uint64_t)st.st_size > SCAN_MAX_FILE)
		scan_fail(s, too_large);
	return s;
}

void scanner_free(struct scanner *s)
{
	json_tokener_free(s->tokener);
	free(s);
}

static bool fill(struct scanner *s)
{
	if (s->error)
		return false;
	if (s->next < s->end)
		return true;
	s->next = 0;
	s->end = fread(s->buffer, 1, sizeof(s->buffer), s->in);
	s->bytes_read += s->end;
	if (ferror(s->in))
		return scan_fail(s, strerror(errno));
	return s->bytes_read > SCAN_MAX_FILE ? scan_fail(s, too_large) : s->end > 0;
}

static void advance(struct scanner *s, size_t count)
{
	const char *at = s->buffer + s->next, *end = at + count;

	for (; (at = memchr(at, '\n', end - at)); at++)
		s->line++;
	s->next += count;
}

int scan_peek(struct scanner *s)
{
	for (; fill(s); advance(s, 1)) {
		unsigned char c = s->buffer[s->next];

		if (c != ' ' && c != '\t' && c != '\r' && c != '\n')
			return c;
	}
	return EOF;
}

bool scan_accept(struct scanner *s, const char *text)
{
	size_t length = strlen(text);

	if (scan_peek(s) == EOF || s->end - s->next < length ||
	    memcmp(s->buffer + s->next, text, length) != 0)
		return false;
	advance(s, length);
	return true;
}

bool scan_expect(struct scanner *s, const char *text)
{
	return scan_accept(s, text) ||
	       scan_fail(s, scan_peek(s) == EOF ? cut_short : "unexpected character");
}

bool scan_value(struct scanner *s, struct json_object **value)
{
	enum json_tokener_error error = json_tokener_continue;
	size_t length = 0;

	*value = NULL;
	json_tokener_reset(s->tokener);
	while (error == json_tokener_continue) {
		if (length > SCAN_MAX_VALUE)
			return scan_fail(s, "one record is larger than the limit of 4 MiB");
		if (!fill(s))
			return scan_fail(s, cut_short);
		*value = json_tokener_parse_ex(s->tokener, s->buffer + s->next,
					       (int)(s->end - s->next));
		error = json_tokener_get_error(s->tokener);
		length += json_tokener_get_parse_end(s->tokener);
		advance(s, json_tokener_get_parse_end(s->tokener));
	}
	return error == json_tokener_success || scan_fail(s, json_tokener_error_desc(error));
}

bool scan_ended_early(const struct scanner *s)
{
	return s->error == cut_short;
}

bool scan_more(struct scanner *s, size_t index, const char *close)
{
	return !scan_accept(s, close) && (!index || scan_expect(s, ",")) && !s->error;
}
