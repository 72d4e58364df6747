// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <string.h>

#include "util/alloc.h"
#include "util/name.h"

char *shell_word(const char *name)
{
	char *word = new_array(strlen(name) + 1, strlen("'\\''")), *end = word;
	bool plain = *name;

	for (const char *c = name; *c; c++)
		plain &= (isascii(*c) && isalnum((unsigned char)*c)) || strchr("/._-@:+,", *c);
	end = stpcpy(end, plain ? "" : "'");
	for (; *name; name++)
		end = *name == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, name, 1);
	stpcpy(end, plain ? "" : "'");
	return word;
}
