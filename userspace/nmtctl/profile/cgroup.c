// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "profile/cgroup.h"
#include "util/alloc.h"

#define MIN_RANDOM_LENGTH 6 /* as mkstemp() makes */

const char *const holder_kind_names[] = {
	"tmpfs", "deleted",	"memfd",  "sysv", "mapping",
	"pipe",	 "unix-socket", "socket", "file", NULL,
};

const struct reason cgroup_gaps[NR_CGROUP_GAPS] = {
	[GAP_VANISHED] = { "vanished",
			   "the cgroup does not exist now, or was removed while it was being read" },
	[GAP_NO_CONTROLLER] = { "no-controller",
				"the memory controller is off here, so nothing outside the processes is counted; add +memory to the parent's cgroup.subtree_control, or name the parent" },
	[GAP_V1] = { "cgroup-v1",
		     "cgroup v1 counts slab and page tables under Other, and leaves TCP and UDP buffers out of the charge" },
	[GAP_MEMBERS] = { "too-many-processes",
			  "there are too many processes or cgroups, and only the largest have sites" },
	[GAP_UNTRACKED] = { "untracked",
			    "some processes could not be tracked, and have no sites; `nmtctl attach --pid` says why" },
	[GAP_FILES] = { "too-many-files",
			"a tmpfs has too many files to count, so only some of them are named" },
	[GAP_DESCRIPTORS] = { "too-many-descriptors",
			      "there are too many descriptors and mappings to look at them all" },
	[GAP_HOLDERS] = { "too-many-holders",
			  "there are too many different names, and the later ones are counted as *" },
};

struct cgroup_profile *cgroup_profile_new(void)
{
	struct cgroup_profile *c = new_array(1, sizeof(*c));

	c->taken_at = UNKNOWN;
	c->limit = UNKNOWN;
	c->reclaimable_slab = UNKNOWN;
	charges_init(&c->charged);
	return c;
}

void cgroup_profile_free(struct cgroup_profile *c)
{
	if (!c)
		return;
	for (size_t i = 0; i < c->nr_members; i++)
		profile_free(c->members[i].profile);
	free(c->members);
	free(c->holders);
	strmap_clear(&c->strings);
	free(c);
}

const char *cgroup_intern(struct cgroup_profile *c, const char *s)
{
	return s ? strmap_get(&c->strings, s)->key : NULL;
}

struct holder *cgroup_add_holder(struct cgroup_profile *c)
{
	struct holder *holder = APPEND(c->holders, c->nr_holders);

	*holder = (struct holder){ .pid = UNKNOWN };
	return holder;
}

struct member *cgroup_add_member(struct cgroup_profile *c)
{
	struct member *member = APPEND(c->members, c->nr_members);

	*member = (struct member){
		.pid = UNKNOWN,
		.parent_pid = UNKNOWN,
		.start_ticks = UNKNOWN,
		.anonymous = UNKNOWN,
		.descriptors = UNKNOWN,
		.id = UNKNOWN,
	};
	return member;
}

uint64_t cgroup_reclaimable(const struct cgroup_profile *c)
{
	uint64_t cache = c->charged.of[CHARGE_PAGE_CACHE];

	return cache == UNKNOWN ? UNKNOWN : cache + known_or_zero(c->reclaimable_slab);
}

/* How much of a word of letters and digits is a name: all of "spool", "part" of "part12". */
static size_t steady_length(const char *word, size_t length)
{
	size_t letters = 0, end, capitals = 0;

	for (; letters < length && !isdigit((unsigned char)word[letters]); letters++)
		capitals += letters && isupper((unsigned char)word[letters]);
	for (end = letters; end < length && isdigit((unsigned char)word[end]);)
		end++;
	if (end < length || (capitals && length >= MIN_RANDOM_LENGTH))
		return 0;
	/* A hexadecimal number may happen to begin with its letters. */
	return letters < length && strspn(word, "abcdef") == letters ? 0 : letters;
}

char *name_pattern(const char *name)
{
	char *pattern = new_array(strlen(name) + 1, 1), *end = pattern;

	while (*name) {
		size_t length = 0, steady;

		while (isascii(name[length]) && isalnum((unsigned char)name[length]))
			length++;
		steady = length ? steady_length(name, length) : 1;
		end = mempcpy(end, name, steady);
		name += steady;
		if (steady < length) {
			*end++ = '*';
			name = strchrnul(name, '/');
		}
	}
	return pattern;
}

char *holder_key(enum holder_kind kind, const char *name)
{
	char *pattern = name_pattern(name ?: ""), *key = new_string("%d %s", kind, pattern);

	free(pattern);
	return key;
}
