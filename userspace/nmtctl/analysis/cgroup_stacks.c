// SPDX-License-Identifier: GPL-2.0-only
/* The rows for anonymous memory: the members' own rows, merged across the workers of one program. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/cgroup.h"
#include "analysis/short_stack.h"
#include "util/alloc.h"

#define SLIGHT 4 /* a member's rows may miss this fraction of its growth without a word */
#define BYSTANDERS 50 /* the members that together have this fraction of a row are not named */

/* What one member adds to a merged row. */
struct worker_share {
	size_t group;
	uint64_t bytes;
	const struct member_change *member;
	const struct row *row; /* NULL for what none of its rows explains */
};

struct merger {
	struct strmap groups;
	struct worker_share *shares;
	size_t count;
};

static void merger_add(struct merger *m, const struct member_change *member, const struct row *row,
		       uint64_t bytes)
{
	const struct profile *p = member->member->profile;
	/* Which stack extends a heap differs by chance from worker to worker. */
	char *stack = row && !row->heap ? short_stack_key(row->sites[0], &row->stack) : NULL;
	char *key = new_string("%s\n%s %d %d %s",
			       (p ? p->process.exe : NULL)  ?:
				       member->member->comm ?:
							      "",
			       row ? row_evidence(row) : "", row ? row->heap : 0,
			       row ? row->cause : 0, stack ?: "");

	*APPEND(m->shares, m->count) =
		(struct worker_share){ strmap_get(&m->groups, key)->value, bytes, member, row };
	free(key);
	free(stack);
}

/* Returns the bytes that it has added, apart from those that only ceased to be shared. */
static uint64_t merger_add_member(struct merger *m, const struct member_change *member)
{
	const struct report *report = member->anonymous;
	uint64_t growth = MAX(member->growth, 0), listed = 0;
	uint64_t *charged = report ? charged_bytes_of_rows(report) : NULL;

	for (size_t i = 0; report && i < report->answer.count; i++) {
		const struct row *row = &report->answer.all[i];

		if (charged[i])
			merger_add(m, member, row, charged[i]);
		listed += row->figure == FIG_PRIVATE ? 0 : charged[i];
	}
	free(charged);
	if (listed >= growth - growth / SLIGHT)
		return listed;
	merger_add(m, member, NULL, growth - listed);
	return growth;
}

/*
 * A page also ceases to be shared when the other process copies it or ends, which costs nothing. So
 * those shares get no more than the @rest of the growth. Returns what they leave of it.
 */
static int64_t merger_limit_unshared(struct merger *m, int64_t rest)
{
	struct worker_share *end = m->shares + m->count;
	double sum = 0, room = (double)MAX(rest, 0);

	for (const struct worker_share *share = m->shares; share < end; share++)
		sum += share->row && share->row->figure == FIG_PRIVATE ? (double)share->bytes : 0;
	for (struct worker_share *share = m->shares; sum > room && share < end; share++)
		if (share->row && share->row->figure == FIG_PRIVATE)
			share->bytes = (uint64_t)((double)share->bytes * room / sum);
	return sum < room ? rest - (int64_t)sum : 0;
}

static int compare_shares(const void *a, const void *b)
{
	const struct worker_share *x = a, *y = b;

	return COMPARE(x->group, y->group)	   ?:
		       COMPARE(y->bytes, x->bytes) ?:
						     COMPARE(x->member, y->member);
}

static bool lacks_detail(const struct member *member)
{
	return member && member->profile && !member->profile->has_detail;
}

static const char *why_no_stack(const struct member_change *change)
{
	if (lacks_detail(change->member) || lacks_detail(change->old))
		return " its stacks are not in a snapshot that was saved without --detail";
	return " no recorded stack explains it";
}

static void add_merged_row(struct cgroup_report *report, const struct worker_share *shares,
			   size_t count, size_t *listed_in)
{
	struct cgroup_row *row = APPEND(report->answer, report->nr_rows);
	char *label = member_label(shares->member->member), others[48] = "";
	uint64_t named = 0;

	*row = (struct cgroup_row){
		.part = CHARGE_ANONYMOUS,
		.kind = "process",
		.row = shares->row,
		.members = new_array(count, sizeof(const struct member_change *)),
	};
	for (const struct worker_share *share = shares; share < shares + count; share++) {
		row->bytes += share->bytes;
		row->is_estimate |= share->row &&
				    row_is_estimate(share->row, share->member->member->profile);
	}
	for (size_t i = 0; i < count && named < row->bytes - row->bytes / BYSTANDERS; i++) {
		size_t *last = &listed_in[shares[i].member - report->members];

		named += shares[i].bytes;
		if (*last != report->nr_rows)
			row->members[row->nr_members++] = shares[i].member;
		*last = report->nr_rows;
	}
	if (row->nr_members > 1)
		snprintf(others, sizeof(others), " and %zu more", row->nr_members - 1);
	row->text =
		new_string("%s%s:%s", label, others, row->row ? "" : why_no_stack(shares->member));
	free(label);
}

void cgroup_blame_stacks(struct cgroup_report *report)
{
	size_t *listed_in = new_array(report->nr_members, sizeof(*listed_in));
	int64_t rest = part_growth(report, CHARGE_ANONYMOUS);
	struct merger m = {};

	for (size_t i = 0; i < report->nr_members; i++)
		rest = change_sum(rest,
				  change_between(merger_add_member(&m, &report->members[i]), 0));
	rest = merger_limit_unshared(&m, rest);
	if (m.count)
		qsort(m.shares, m.count, sizeof(*m.shares), compare_shares);
	for (size_t first = 0, end = 0; first < m.count; first = end) {
		while (end < m.count && m.shares[end].group == m.shares[first].group)
			end++;
		add_merged_row(report, m.shares + first, end - first, listed_in);
	}
	if (rest > part_growth(report, CHARGE_ANONYMOUS) / SLIGHT && rest > 0)
		*APPEND(report->answer, report->nr_rows) = (struct cgroup_row){
			.bytes = rest,
			.part = CHARGE_ANONYMOUS,
			.kind = charge_infos[CHARGE_ANONYMOUS].name,
			.text = must(strdup(
				"pages that no mapping's size shows: copies made on write after a fork, or those of a process that has left")),
		};
	strmap_clear(&m.groups);
	free(m.shares);
	free(listed_in);
}
