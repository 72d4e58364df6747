// SPDX-License-Identifier: GPL-2.0-only
/*
 * What each member has gained: since the earlier profile if it was there, and otherwise since its
 * start. So the pages that a fork has shared count once, for the parent.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/cgroup.h"
#include "analysis/views.h"
#include "util/alloc.h"
#include "util/title.h"

#define LABEL_TITLE 48

enum {
	VIEW_NOW,
	VIEW_THEN,
	VIEW_WHOLE_START
};

/* The live members of a profile, by pid. */
struct roster {
	const struct member **all;
	size_t count;
};

static int compare_pids(const void *a, const void *b)
{
	return COMPARE((*(const struct member *const *)a)->pid,
		       (*(const struct member *const *)b)->pid);
}

static struct roster roster_of(const struct cgroup_profile *c)
{
	struct roster roster = { new_array(c ? c->nr_members : 0, sizeof(const struct member *)),
				 0 };

	for (size_t i = 0; c && i < c->nr_members; i++)
		if (!c->members[i].killed)
			roster.all[roster.count++] = &c->members[i];
	qsort(roster.all, roster.count, sizeof(const struct member *), compare_pids);
	return roster;
}

static const struct member *roster_find(const struct roster *roster, uint64_t pid)
{
	const struct member key = { .pid = pid }, *wanted = &key;
	const struct member **found = bsearch(&wanted, roster->all, roster->count,
					      sizeof(const struct member *), compare_pids);

	return found ? *found : NULL;
}

static const struct member *roster_find_same(const struct roster *roster,
					     const struct member *member)
{
	const struct member *found = roster_find(roster, member->pid);

	return found && found->start_ticks == member->start_ticks ? found : NULL;
}

char *member_label(const struct member *member)
{
	char *title = title_abridged(member->title ?: member->comm ?: "a process", LABEL_TITLE);
	int length = (int)strnlen(title, LABEL_TITLE);
	char *label;

	while (length && (title[length] & 0xc0) == 0x80)
		length--;
	label = new_string("%.*s%s (pid %" PRIu64 ")", length, title, title[length] ? "..." : "",
			   member->pid);
	free(title);
	return label;
}

static const struct profile *detail_of(const struct member *member)
{
	return member && member->profile && member->profile->has_detail ? member->profile : NULL;
}

static void compare_anonymous(struct member_change *change, const struct member *old,
			      const struct member *parent, const struct request *request)
{
	/* What is too small to matter in one worker can matter in two hundred. */
	const struct request every_row = { .every_row = true, .scale = request->scale };
	struct profile **views = change->views;
	const struct delta *total;

	views[VIEW_NOW] = view_of_anonymous(change->member->profile);
	views[VIEW_THEN] = old ? view_of_anonymous(old->profile) :
				 view_of_start(views[VIEW_NOW], detail_of(parent));
	change->anonymous = report_new(views[VIEW_THEN], views[VIEW_NOW], &every_row);
	total = &change->anonymous->diff->total;
	if (parent && total->of[FIG_RESIDENT] != UNKNOWN_CHANGE)
		change->growth = change_sum(total->of[FIG_RESIDENT], total->of[FIG_SWAPPED]);
}

static void compare_whole(struct member_change *change, const struct member *old,
			  const struct member *parent, const struct request *request)
{
	const struct profile *p = change->member->profile, *before = old ? old->profile : NULL;

	if (change->is_new && p->has_detail)
		before = change->views[VIEW_WHOLE_START] = view_of_start(p, detail_of(parent));
	change->whole = report_new(before, p, request);
}

/* @parent is the member whose pages it began with. It is NULL if there is an @old one. */
static void compare_member(struct member_change *change, const struct member *old,
			   const struct member *parent, const struct request *request)
{
	const struct member *member = change->member;
	uint64_t start = parent ? MIN(parent->anonymous, member->anonymous) : 0;

	change->growth =
		change_or_zero(change_between(old ? old->anonymous : start, member->anonymous));
	change->more_descriptors =
		change_or_zero(change_between(old ? old->descriptors : 0, member->descriptors));
	if (detail_of(member) && (!old || detail_of(old)) && (!parent || detail_of(parent)))
		compare_anonymous(change, old, parent, request);
}

static int compare_changes(const void *a, const void *b)
{
	const struct member_change *x = a, *y = b;

	return COMPARE(x->member->killed, y->member->killed) ?:
		       COMPARE(y->growth, x->growth)	     ?:
							       COMPARE(x->member, y->member);
}

void cgroup_compare_members(struct cgroup_report *report, const struct request *request, bool whole)
{
	const struct cgroup_profile *c = report->profile, *before = report->before;
	bool same_boot = before && same_name(before->boot_id, c->boot_id);
	struct roster now = roster_of(c), then = roster_of(before);

	report->nr_members = c->nr_members;
	report->members = new_array(c->nr_members, sizeof(*report->members));
	for (size_t i = 0; i < c->nr_members; i++) {
		const struct member *member = &c->members[i], *old = NULL, *parent = NULL;
		struct member_change *change = &report->members[i];

		change->member = member;
		if (!member->killed) {
			old = same_boot ? roster_find_same(&then, member) : NULL;
			if (!old && member->forked)
				parent = roster_find(&now, member->parent_pid);
			change->old = old;
			change->is_new = before && !old;
			compare_member(change, old, parent, request);
		}
		if (whole && member->profile)
			compare_whole(change, old, parent, request);
	}
	for (size_t i = 0; i < then.count; i++) {
		if (same_boot && roster_find_same(&now, then.all[i]))
			continue;
		report->nr_ended++;
		report->ended_bytes += known_or_zero(then.all[i]->anonymous);
	}
	qsort(report->members, report->nr_members, sizeof(*report->members), compare_changes);
	free(now.all);
	free(then.all);
}

void member_change_free(struct member_change *change)
{
	if (change->anonymous)
		report_free(change->anonymous);
	if (change->whole)
		report_free(change->whole);
	for (size_t i = 0; i < ARRAY_SIZE(change->views); i++)
		view_free(change->views[i]);
}
