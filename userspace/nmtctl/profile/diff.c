// SPDX-License-Identifier: GPL-2.0-only
#include "profile/diff.h"

struct delta delta_from_nothing(const struct usage *usage)
{
	struct delta delta = {};

	for_each_figure(f, FIGURE_ADDS_UP)
		delta.of[f] = change_between(0, usage->of[f]);
	return delta;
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
