// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "util/glob.h"
#include "util/idmap.h"
#include "util/strmap.h"

#define MAX_REMEMBERED 65536

/* An extended pattern takes tens of thousands of instructions, and a recorder meets each name again. */
static bool match_once(const char *glob, const char *name)
{
	static bool results[MAX_REMEMBERED];
	static struct strmap names;
	static struct idmap pairs;
	size_t known, index;

	if (pairs.count == MAX_REMEMBERED) {
		strmap_clear(&names);
		idmap_clear(&pairs);
	}
	known = pairs.count;
	index = idmap_index(&pairs, ID_KEY((uintptr_t)glob, strmap_get(&names, name)->value));
	if (index == known)
		results[index] = !fnmatch(glob, name, FNM_EXTMATCH);
	return results[index];
}

/* fnmatch() is slow to start, since it widens both strings. Most names fail on the literal start. */
bool glob_matches(const char *glob, const char *name)
{
	if (*glob != *name && isalnum((unsigned char)*glob))
		return false;
	for (; !strchr("*?[\\+@!", *glob); glob++, name++)
		if (*glob != *name)
			return false;
	if (!*glob)
		return !*name;
	return !strcmp(glob, "*") || match_once(glob, name);
}
