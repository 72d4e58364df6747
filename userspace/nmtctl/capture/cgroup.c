// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "capture/cgroup.h"
#include "capture/cgroupfs.h"
#include "capture/holders.h"
#include "capture/own.h"
#include "capture/services.h"
#include "capture/supply.h"
#include "util/alloc.h"
#include "util/boot.h"
#include "util/progress.h"

#define MAX_PROFILES 2048
#define MAX_KILLED 16

static void add_member(struct cgroup_profile *c, pid_t pid)
{
	uint64_t anonymous = proc_anonymous(pid, true);
	struct proc_stat stat;
	struct member *member;

	if (anonymous == UNKNOWN || !proc_read_stat(pid, &stat) || own_is_process(pid))
		return;
	member = cgroup_add_member(c);
	member->pid = pid;
	member->parent_pid = stat.parent;
	member->start_ticks = stat.start_ticks;
	member->comm = cgroup_intern(c, stat.comm);
	member->anonymous = anonymous;
	member->forked = stat.forked;
	member->stuck = stat.is_blocked;
}

static int compare_members(const void *a, const void *b)
{
	const struct member *x = a, *y = b;

	return COMPARE(y->anonymous, x->anonymous) ?: COMPARE(x->pid, y->pid);
}

static void add_members(struct cgroup_profile *c)
{
	char *directory = cgroupfs_directory(c->path);
	struct pids pids = cgroupfs_processes(directory, &c->gaps[GAP_MEMBERS]);

	for (size_t i = 0; i < pids.count && c->nr_members < MAX_MEMBERS; i++)
		add_member(c, pids.all[i]);
	c->gaps[GAP_MEMBERS] |= c->nr_members > MAX_PROFILES;
	if (c->nr_members)
		qsort(c->members, c->nr_members, sizeof(*c->members), compare_members);
	free(pids.all);
	free(directory);
}

static void member_add_profile(struct capture *capture, struct cgroup_profile *c,
			       struct member *member)
{
	struct nmt_process process = {
		.size = sizeof(process),
		.find = NMT_FIND_PID,
		.pid = (pid_t)member->pid,
	};
	/* Earlier members may have taken seconds, and no row would explain the growth in that time. */
	const uint64_t anonymous = proc_anonymous((pid_t)member->pid, true);

	if (anonymous != UNKNOWN)
		member->anonymous = anonymous;
	if (!capture->nmt || nmt_get_process(capture->nmt, &process) ||
	    capture_profile(capture, process.id, &member->profile)) {
		c->gaps[GAP_UNTRACKED] |= proc_anonymous((pid_t)member->pid, false) != UNKNOWN;
		return;
	}
	member->id = process.id;
	/* The module gives up on the mmap lock after a while, and so has tried it for us. */
	member->stuck = profile_is_degraded_by(member->profile, DEGRADED_UNCHECKED);
}

static void member_add_title(struct cgroup_profile *c, struct member *member)
{
	struct proc_stat stat = { .is_blocked = member->stuck };
	char *title = proc_title((pid_t)member->pid, &stat);

	member->title = *title ? cgroup_intern(c, title) : member->comm;
	if (member->profile)
		member->profile->process.title = profile_intern(member->profile, member->title);
	free(title);
}

static int compare_kills(const void *a, const void *b)
{
	const struct nmt_process *x = a, *y = b;

	/* The OOM killer's come first, since a restart kills the whole service. */
	return COMPARE(y->state, x->state) ?: COMPARE(y->ended_at, x->ended_at);
}

static void add_killed_member(struct capture *capture, struct cgroup_profile *c,
			      const struct nmt_process *process)
{
	struct member *member;
	struct profile *p;

	for (size_t i = 0; i < c->nr_members; i++)
		if (c->members[i].id == process->id)
			return;
	if (capture_profile(capture, process->id, &p))
		return;
	member = cgroup_add_member(c);
	member->pid = p->process.pid;
	member->comm = cgroup_intern(c, p->process.comm);
	member->title = member->comm;
	member->killed = true;
	member->id = process->id;
	member->profile = p;
}

/* Times are in whole seconds, so a kill in the second of @before is looked for there. */
static bool is_news(const struct nmt_process *killed, const struct cgroup_profile *before)
{
	for (size_t i = 0; before && i < before->nr_members; i++)
		if (before->members[i].killed && before->members[i].id == killed->id &&
		    before->members[i].pid == (uint64_t)killed->pid)
			return false;
	return !before || wall_time(killed->ended_at) >= before->taken_at;
}

static void add_killed_members(struct capture *capture, struct cgroup_profile *c,
			       const char *true_path, const struct cgroup_profile *before)
{
	struct nmt_process process = { .size = sizeof(process), .find = NMT_FIND_NEXT };
	struct nmt_process *kills = NULL;
	size_t count = 0;

	while (capture->nmt && !nmt_get_process(capture->nmt, &process)) {
		struct nmt_membership where = { .size = sizeof(where), .id = process.id };

		if (was_killed(&process) && is_news(&process, before) &&
		    !nmt_get_membership(capture->nmt, &where) &&
		    cgroupfs_covers(true_path, where.path))
			*APPEND(kills, count) = process;
	}
	if (count)
		qsort(kills, count, sizeof(*kills), compare_kills);
	for (size_t i = 0; i < count && i < MAX_KILLED; i++)
		add_killed_member(capture, c, &kills[i]);
	free(kills);
}

struct cgroup_profile *capture_cgroup(struct capture *capture, const char *path,
				      const char *true_path, const struct cgroup_profile *before)
{
	struct cgroup_profile *c = cgroup_profile_new();
	char *name = service_name(path);
	bool existed = cgroupfs_exists(path);

	c->path = cgroup_intern(c, path);
	c->name = cgroup_intern(c, name);
	free(name);
	c->boot_id = this_boot();
	/* This can take seconds, so it must not come between a member's size and its snapshot. */
	if (capture->nmt)
		supply_tables(capture->nmt);
	add_members(c);
	for (size_t i = 0; i < c->nr_members; i++) {
		if (i < MAX_PROFILES)
			member_add_profile(capture, c, &c->members[i]);
		member_add_title(c, &c->members[i]);
	}
	c->taken_at = wall_time(monotonic_now());
	c->limit = cgroupfs_limit(path);
	cgroupfs_read_charges(path, &c->charged, &c->reclaimable_slab);
	progress_step("finding what else holds memory in %s", path);
	capture_holders(c);
	add_killed_members(capture, c, true_path, before);
	c->gaps[GAP_VANISHED] = !existed || !cgroupfs_exists(path);
	c->gaps[GAP_NO_CONTROLLER] = !c->gaps[GAP_VANISHED] &&
				     c->charged.of[CHARGE_TOTAL] == UNKNOWN;
	c->gaps[GAP_V1] = cgroupfs_is_v1();
	return c;
}
