// SPDX-License-Identifier: GPL-2.0-only
/* What a process's profile says about its cgroup: the one with the least room, of it and those above. */
#include <stdlib.h>

#include "capture/cgroup.h"
#include "capture/cgroupfs.h"
#include "util/alloc.h"

static void add_charges_at_kill(struct profile *p, const struct nmt_charges *raw, const char *path)
{
	const char *end = path;
	char *above;

	for (uint64_t i = 0; i < raw->depth && *end; i++)
		end = strchrnul(end + 1, '/');
	above = must(strndup(path, end - path));
	p->charged_cgroup = profile_intern(p, above);
	free(above);
	p->charged.of[CHARGE_TOTAL] = raw->total;
	p->charged.of[CHARGE_ANONYMOUS] = raw->anonymous;
	p->charged.of[CHARGE_SHARED_MEMORY] = raw->shared_memory;
	p->charged.of[CHARGE_PAGE_CACHE] = raw->page_cache;
	p->charged.of[CHARGE_SWAP] = raw->swap;
	charges_balance(&p->charged);
	p->limits.cgroup_current = raw->total;
	p->limits.cgroup_max = raw->limit;
}

void add_cgroup_limit(struct capture *capture, struct profile *p, const struct nmt_process *process)
{
	struct nmt_membership where = { .size = sizeof(where), .id = process->id };
	char *path;

	if (!p->process.cgroup)
		return;
	if (was_killed(process) && !nmt_get_membership(capture->nmt, &where) &&
	    where.charges.total != NMT_UNKNOWN) {
		add_charges_at_kill(p, &where.charges, p->process.cgroup);
		return;
	}
	path = cgroupfs_tightest(p->process.cgroup, &p->limits.cgroup_max);
	/* What the cgroup uses now says nothing about a process that has ended. */
	if (p->process.state == STATE_LIVE)
		p->limits.cgroup_current = cgroupfs_charge(path);
	free(path);
}

void capture_charges(struct profile *p)
{
	uint64_t limit;
	char *path;

	if (p->process.state != STATE_LIVE || p->limits.cgroup_current == UNKNOWN)
		return;
	path = cgroupfs_tightest(p->process.cgroup, &limit);
	p->charged_cgroup = profile_intern(p, path);
	cgroupfs_read_charges(path, &p->charged, NULL);
	free(path);
}
