// SPDX-License-Identifier: GPL-2.0-only
/* The order of the search for holders. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "capture/holders.h"
#include "util/alloc.h"

#define MAX_FILES 131072
#define MAX_DESCRIPTORS 131072
#define WORTH_NAMING (256 << 10)

static int compare_holders(const void *a, const void *b)
{
	const struct holder *x = a, *y = b;

	return COMPARE(y->bytes, x->bytes) ?: COMPARE(x->kind, y->kind) ?: strcmp(x->name, y->name);
}

static void holders_finish(struct cgroup_profile *c)
{
	size_t kept = 0;

	for (size_t i = 0; i < c->nr_holders; i++) {
		c->holders[i].uncertain |= c->holders[i].kind == HOLDER_TMPFS && c->gaps[GAP_FILES];
		if (c->holders[i].kind == HOLDER_TMPFS ? c->holders[i].bytes : c->holders[i].count)
			c->holders[kept++] = c->holders[i];
	}
	c->nr_holders = kept;
	if (kept)
		qsort(c->holders, kept, sizeof(*c->holders), compare_holders);
}

static bool is_worth_naming(const struct cgroup_profile *c, enum charge part, enum charge also)
{
	return known_or_zero(c->charged.of[part]) + known_or_zero(c->charged.of[also]) >=
	       WORTH_NAMING;
}

void capture_holders(struct cgroup_profile *c)
{
	struct holder_search s = {
		.c = c,
		.wants_shared = is_worth_naming(c, CHARGE_SHARED_MEMORY, CHARGE_SWAP),
		.wants_buffers = is_worth_naming(c, CHARGE_SLAB, CHARGE_OTHER),
		.wants_sockets = known_or_zero(c->charged.of[CHARGE_SOCKETS]) >= WORTH_NAMING,
		.wants_files = known_or_zero(c->charged.of[CHARGE_PAGE_CACHE]) >= WORTH_NAMING,
		.files_left = MAX_FILES,
		.descriptors_left = MAX_DESCRIPTORS,
	};
	struct member *end = c->members + c->nr_members;

	if (s.wants_shared)
		page_owners_open(&s.owners, c->path);
	/* Files and segments outlive their makers, so nmtctl's own namespaces are searched too. */
	for (const struct member *m = c->members; s.wants_shared && m <= end; m++)
		holders_search_mounts(&s, m < end ? (pid_t)m->pid : getpid());
	for (struct member *m = c->members; m < end; m++)
		holders_search_member(&s, m);
	for (const struct member *m = c->members; s.wants_shared && m <= end; m++)
		holders_search_segments(&s, m < end ? (pid_t)m->pid : getpid());
	holders_finish(c);

	if (s.wants_shared)
		page_owners_close(&s.owners);
	strmap_clear(&s.keys);
	free(s.tallies);
	idmap_clear(&s.objects);
	idmap_clear(&s.namespaces);
	strmap_clear(&s.tmpfs_devices);
	strmap_clear(&s.segment_users);
	strmap_clear(&s.socket_queues);
}
