/* SPDX-License-Identifier: GPL-2.0-only */
/* The maps of `analyze`: how each one grades a granule, the same in text, JSON and SVG. */
#ifndef NMTCTL_SHADE_H
#define NMTCTL_SHADE_H

#include "format/format.h"
#include "profile/grid.h"

#define MAP_WIDTH 64
#define MAP_LINES 32
#define NR_SHADES 7

struct shading {
	enum view view;
	bool is_level; /* better drawn as a bar's height */
	const char *key, *title;
	/* From 0, the faintest, to NR_SHADES - 1; for a granule in which something is mapped. */
	int (*grade)(const struct granule *g, uint64_t size);
	const char *const *labels;
	const char *letters; /* one to a shade */
};

extern const struct shading shadings[];
extern const size_t nr_shadings;

/* Whether @views asks for this map, and @p has its figures. --by picks one map of `space`. */
bool shading_wanted(const struct shading *shading, const struct profile *p, unsigned int views,
		    const struct style *style);

#endif
