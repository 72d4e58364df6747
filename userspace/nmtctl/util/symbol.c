// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <string.h>

#include "util/alloc.h"
#include "util/symbol.h"

static const char *const suffixes[] = {
	"@", " [clone", ".cold", ".constprop.", ".isra.", ".llvm.", ".lto_priv.", ".part.",
};

void symbol_strip_suffixes(char *name)
{
	/* Most names have none of the characters that begin a suffix. */
	if (!strpbrk(name, "@ ."))
		return;
	for (size_t i = 0; *name && i < ARRAY_SIZE(suffixes); i++) {
		char *start = strstr(name + 1, suffixes[i]);
		const char *end = start ? start + strlen(suffixes[i]) : NULL;

		/* A suffix is a whole word: Go's main.coldStart has none. */
		if (start && !(isalpha((unsigned char)end[-1]) && isalnum((unsigned char)*end)))
			*start = '\0';
	}
}
