/* SPDX-License-Identifier: GPL-2.0-only */
/* The orders in which reports list sites, regions and children. */
#ifndef NMTCTL_RANK_H
#define NMTCTL_RANK_H

#include "profile/report.h"

/* Every site, with size meaning the figure @by. The caller frees the array. */
const struct site **rank_sites(const struct profile *p, enum figure by, enum sort_key key);

/* For qsort, by any key but size: that leaves them equal. */
int compare_site_keys(const struct site *x, const struct site *y, enum sort_key key);

/* Every region, by address unless @key says otherwise. The caller frees the array. */
const struct region **rank_regions(const struct profile *p, enum figure by, enum sort_key key);

/* Every child, with the highest peak of committed bytes first. The caller frees the array. */
const struct child **rank_children(const struct profile *p);

#endif
