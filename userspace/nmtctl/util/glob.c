// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>
#include <string.h>

#include "util/glob.h"

/* fnmatch() is slow to start, since it widens both strings. Most names fail on the literal start. */
bool glob_matches(const char *glob, const char *name)
{
	for (; !strchr("*?[\\+@!", *glob); glob++, name++)
		if (*glob != *name)
			return false;
	if (!*glob)
		return !*name;
	return !strcmp(glob, "*") || !fnmatch(glob, name, FNM_EXTMATCH);
}
