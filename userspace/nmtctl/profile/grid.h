/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An address space as rows of granules. Empty rows are skipped and rows inside one region are
 * folded into one, so the number of rows depends on the regions and not on the space's size.
 */
#ifndef NMTCTL_GRID_H
#define NMTCTL_GRID_H

#include "arch/arch.h"
#include "profile/profile.h"

#define GRID_MAX_GRANULE (1ULL << ARCH_USER_ADDRESS_BITS)

struct grid {
	const struct profile *profile;
	uint64_t granule;
	unsigned int width; /* granules to a row */
};

/* Start with all zeros. */
struct grid_row {
	uint64_t start, end; /* end is further than one row if rows were folded */
	uint64_t skipped; /* unmapped bytes since the previous row */
	size_t first; /* the first region that reaches into it */
};

struct granule {
	uint64_t count; /* regions that reach into it */
	uint64_t committed;
	uint64_t resident; /* each region's pages are taken as evenly spread */
	uint64_t age_ms; /* of the latest change; UNKNOWN if all is from before the attach */
	const struct region *largest;
};

/* With @granule 0, the finest power of two that needs at most @lines, notes on skips included. */
struct grid grid_fit(const struct profile *p, uint64_t granule, unsigned int width, size_t lines);

bool grid_next(const struct grid *grid, struct grid_row *row);

/* Fill in grid->width granules. */
void grid_fill(const struct grid *grid, const struct grid_row *row, struct granule *granules);

static inline uint64_t grid_row_size(const struct grid *grid)
{
	return grid->granule * grid->width;
}

/* The bytes after the row's own that look the same. */
static inline uint64_t grid_folded(const struct grid *grid, const struct grid_row *row)
{
	return row->end - row->start - grid_row_size(grid);
}

#endif
