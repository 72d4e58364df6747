// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "util/alloc.h"
#include "util/name.h"

#define MAX_ESCAPE 4 /* both '\'' and \NNN */

static bool is_plain(char c)
{
	return (isascii(c) && isalnum((unsigned char)c)) || strchr("/._-@:+,", c);
}

static void put_quoted(char *end, const char *name)
{
	end = stpcpy(end, "'");
	for (; *name; name++)
		end = *name == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, name, 1);
	stpcpy(end, "'");
}

static void put_in_octal(char *end, const char *name)
{
	end = stpcpy(end, "$'");
	for (; *name; name++)
		end += snprintf(end, MAX_ESCAPE + 1, is_plain(*name) ? "%c" : "\\%03o",
				(unsigned char)*name);
	stpcpy(end, "'");
}

char *shell_word(const char *name)
{
	char *word = new_array(strlen(name) + 1, MAX_ESCAPE);
	bool plain = *name;

	for (const char *c = name; *c; c++)
		plain &= is_plain(*c);
	/* A backquote would end the advised command, and what a format escapes would be another name. */
	if (plain)
		stpcpy(word, name);
	else if (strchr(name, '`') || strcmp(SAFE(name), name) != 0)
		put_in_octal(word, name);
	else
		put_quoted(word, name);
	return word;
}
