/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A view is a profile with only some of another's regions, summed up again. It borrows that profile's
 * strings and frames.
 */
#ifndef NMTCTL_VIEWS_H
#define NMTCTL_VIEWS_H

#include "profile/profile.h"

/* Without files and shared memory, which a cgroup is charged for once, whoever maps them. */
struct profile *view_of_anonymous(const struct profile *p);

/*
 * The process as it began: with what it still has of the regions of @parent, which forked it, or with
 * nothing if @parent is NULL.
 */
struct profile *view_of_start(const struct profile *p, const struct profile *parent);

void view_free(struct profile *view);

#endif
