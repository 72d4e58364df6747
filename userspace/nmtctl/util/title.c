// SPDX-License-Identifier: GPL-2.0-only
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/title.h"

#define GAP "..."

static void put_word(FILE *out, const char *word, size_t length)
{
	const char *slash = *word == '/' ? memrchr(word, '/', length - 1) : NULL;
	const size_t cut = slash && (size_t)(slash - word) > strlen(GAP) ? slash - word : 0;

	fprintf(out, " %s%.*s", cut ? GAP : "", (int)(length - cut), word + cut);
}

/* Options are kept from the first on, for as long as they fit in @spare bytes. */
static char *with_options(const char *title, size_t spare)
{
	const char *word = strchrnul(title, ' ');
	bool in_gap = false;
	char *text = NULL;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	fwrite(title, 1, word - title, out);
	while (*(word += strspn(word, " "))) {
		const size_t length = strcspn(word, " ");
		const bool is_gap = length == strlen(GAP) && !strncmp(word, GAP, length);
		const bool is_left_out = is_gap || (*word == '-' && length >= spare);

		if (!is_left_out)
			put_word(out, word, length);
		else if (!in_gap)
			fputs(" " GAP, out);
		if (*word == '-')
			spare = is_left_out ? 0 : spare - length - 1;
		in_gap = is_left_out;
		word += length;
	}
	return must(fclose(out) ? NULL : text);
}

char *title_abridged(const char *title, size_t room)
{
	char *text;
	size_t least;

	if (strlen(title) <= room)
		return must(strdup(title));
	text = with_options(title, SIZE_MAX);
	if (strlen(text) <= room)
		return text;
	free(text);
	text = with_options(title, 0);
	least = strlen(text);
	free(text);
	return with_options(title, room > least ? room - least : 0);
}
