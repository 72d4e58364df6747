// SPDX-License-Identifier: GPL-2.0-only
#include <sys/param.h>

#include "profile/grid.h"

#define MIN_FOLD 3 /* folding two rows would save no line */

bool grid_next(const struct grid *grid, struct grid_row *row)
{
	const struct profile *p = grid->profile;
	uint64_t size = grid_row_size(grid), previous = row->end, rows;
	const struct region *r;

	while (row->first < p->nr_regions && p->regions[row->first].end <= previous)
		row->first++;
	if (row->first == p->nr_regions)
		return false;
	r = &p->regions[row->first];
	row->start = MAX(previous, r->start - r->start % size);
	row->skipped = previous ? row->start - previous : 0;
	rows = r->start <= row->start ? (r->end - row->start) / size : 1;
	row->end = row->start + (rows >= MIN_FOLD ? rows : 1) * size;
	return true;
}

static bool fits(const struct grid *grid, size_t lines)
{
	struct grid_row row = {};
	size_t used = 0;

	while (used <= lines && grid_next(grid, &row))
		used += 1 + (row.skipped > 0) + (grid_folded(grid, &row) > 0);
	return used <= lines;
}

struct grid grid_fit(const struct profile *p, uint64_t granule, unsigned int width, size_t lines)
{
	struct grid grid = { p, granule ?: ARCH_MIN_PAGE_SIZE, width };

	while (!granule && grid.granule < GRID_MAX_GRANULE && !fits(&grid, lines))
		grid.granule *= 2;
	return grid;
}

static uint64_t overlap(const struct region *r, uint64_t start, uint64_t end)
{
	return MIN(r->end, end) - MAX(r->start, start);
}

static void add_share(struct granule *g, const struct region *r, uint64_t start, uint64_t end)
{
	uint64_t bytes = overlap(r, start, end);
	__uint128_t share = (__uint128_t)known_or_zero(r->resident) * bytes;

	if (!g->count++ || bytes > overlap(g->largest, start, end))
		g->largest = r;
	g->committed += r->prot ? bytes : 0;
	g->resident += (uint64_t)((share + region_size(r) - 1) / region_size(r));
	if (!r->before_attach)
		g->age_ms = MIN(g->age_ms, r->age_ms);
}

void grid_fill(const struct grid *grid, const struct grid_row *row, struct granule *granules)
{
	const struct profile *p = grid->profile;
	size_t next = row->first;

	for (unsigned int i = 0; i < grid->width; i++) {
		uint64_t start = row->start + i * grid->granule, end = start + grid->granule;

		granules[i] = (struct granule){ .age_ms = UNKNOWN };
		for (; next < p->nr_regions && p->regions[next].start < end; next++) {
			add_share(&granules[i], &p->regions[next], start, end);
			if (p->regions[next].end > end)
				break;
		}
	}
}
