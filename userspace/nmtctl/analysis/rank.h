/* SPDX-License-Identifier: GPL-2.0-only */
/* The orders in which reports list sites and regions. */
#ifndef NMTCTL_RANK_H
#define NMTCTL_RANK_H

#include "profile/profile.h"

/* By default sites go by size, and the map by address. */
enum sort_key {
	SORT_DEFAULT,
	SORT_SIZE,
	SORT_ADDRESS,
	SORT_SITE,
	SORT_CATEGORY
};

extern const char *const sort_names[];

/* Every site, with size meaning the figure @by. The caller frees the array. */
const struct site **rank_sites(const struct profile *p, enum figure by, enum sort_key key);

/* For qsort, by any key but size: that leaves them equal. */
int compare_site_keys(const struct site *x, const struct site *y, enum sort_key key);

/* Every region, by address unless @key says otherwise. The caller frees the array. */
const struct region **rank_regions(const struct profile *p, enum figure by, enum sort_key key);

#endif
