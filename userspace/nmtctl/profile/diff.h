/* SPDX-License-Identifier: GPL-2.0-only */
/* What changed between two profiles. A diff borrows from both, so they must outlive it. */
#ifndef NMTCTL_DIFF_H
#define NMTCTL_DIFF_H

#include "profile/profile.h"

#define UNKNOWN_CHANGE INT64_MIN

/*
 * The figures that add up change. One at a peak has what that peak added to the earlier profile's
 * figure. The others stay 0.
 */
struct delta {
	int64_t of[NR_FIGURES];
};

/* A category or a thread. One that has vanished holds zeros. */
struct group_change {
	const char *name;
	uint32_t tid;
	bool alive;
	struct usage usage;
	struct delta delta;
};

struct site_change {
	struct site site; /* as it is now; if it has vanished, as it was but holding zeros */
	const struct site *before; /* its counterpart in the earlier profile, or NULL */
	bool vanished;
	struct delta delta;
	int64_t ended_stacks;
	int64_t growth; /* which ranks it */
};

/* Pages that came into use inside a range that was already committed. */
struct inner_growth {
	uint64_t start, end;
	const struct region *region; /* the first one in the range */
	int64_t resident, swapped;
};

/* What two profiles have to do with each other. */
enum relation {
	RELATION_NONE, /* two processes, which may run the same program */
	RELATION_EXECED, /* one process, which has called exec in between */
	RELATION_REATTACHED, /* one address space, whose tracking ended and began again in between */
	RELATION_SAME, /* one address space, tracked all the while */
};

struct diff {
	const struct profile *before, *after;
	enum relation relation;
	struct delta total;
	/*
	 * Each has the largest growth first, unless another order was asked for the sites. There are
	 * sites only if both profiles have detail.
	 */
	struct group_change *categories, *threads;
	struct site_change *sites;
	struct inner_growth *inner;
	size_t nr_categories, nr_threads, nr_sites, nr_inner;
};

/* A category or a thread of one profile, with no change. */
struct group_change group_at(const struct profile *p, bool threads, size_t index);

/* @after less @before, or UNKNOWN_CHANGE. */
static inline int64_t change_between(uint64_t before, uint64_t after)
{
	return before == UNKNOWN || after == UNKNOWN ? UNKNOWN_CHANGE : (int64_t)(after - before);
}

/* The change from holding nothing to holding @usage. */
struct delta delta_from_nothing(const struct usage *usage);
bool delta_is_zero(const struct delta *delta);

/* Whether private is so far from resident, or its change in @d is, that a report should show it. */
bool sharing_matters(const struct profile *p, const struct diff *d);

/* Whether addresses and thread ids mean the same in both profiles. */
static inline bool diff_has_one_space(const struct diff *d)
{
	return d->relation == RELATION_SAME || d->relation == RELATION_REATTACHED;
}

static inline int64_t change_or_zero(int64_t change)
{
	return change == UNKNOWN_CHANGE ? 0 : change;
}

/* An unknown change counts as none. The figures of a damaged file may wrap, but cannot overflow. */
static inline int64_t change_sum(int64_t a, int64_t b)
{
	return change_or_zero((int64_t)((uint64_t)change_or_zero(a) + (uint64_t)change_or_zero(b)));
}

#endif
