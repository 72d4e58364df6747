// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "profile/diff.h"

#define NOTABLE_SHARED (16LL << 20)
#define NOTABLE_SHARED_CHANGE (4LL << 20)

struct delta delta_from_nothing(const struct usage *usage)
{
	struct delta delta = {};

	for_each_figure(f, FIGURE_ADDS_UP)
		delta.of[f] = change_between(0, usage->of[f]);
	for_each_figure(f, FIGURE_AT_PEAK)
		delta.of[f] = change_between(0, usage->of[f]);
	return delta;
}

bool sharing_matters(const struct profile *p, const struct diff *d)
{
	int64_t shared = change_between(p->total.private_bytes, p->total.resident);

	if (!d)
		return shared >= NOTABLE_SHARED && (uint64_t)shared >= p->total.resident / 4;
	return d->total.of[FIG_PRIVATE] != UNKNOWN_CHANGE &&
	       llabs(change_sum(d->total.of[FIG_RESIDENT], -d->total.of[FIG_PRIVATE])) >=
		       NOTABLE_SHARED_CHANGE;
}

bool delta_is_zero(const struct delta *delta)
{
	for_each_figure(f, FIGURE_ADDS_UP)
		if (change_or_zero(delta->of[f]))
			return false;
	return true;
}

struct group_change group_at(const struct profile *p, bool threads, size_t index)
{
	const struct thread *t;

	if (!threads)
		return (struct group_change){ .name = p->categories[index].name,
					      .tid = NO_ID,
					      .usage = p->categories[index].usage };
	t = &p->threads[index];
	return (struct group_change){
		.name = t->name, .tid = t->tid, .alive = t->alive, .usage = t->usage
	};
}
