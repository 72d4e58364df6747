// SPDX-License-Identifier: GPL-2.0-only
#include <stddef.h>
#include <string.h>

#include "profile/figure.h"

#define OF_REGIONS (FIGURE_ADDS_UP | FIGURE_OF_REGIONS | FIGURE_BY_SITE)
#define OF_BLOCKS (FIGURE_ADDS_UP | FIGURE_OF_BLOCKS)

const struct figure_info figures[NR_FIGURES] = {
	[FIG_COUNT] = { "count", "regions", .traits = OF_REGIONS | FIGURE_IS_COUNT },
	[FIG_RESERVED] = { "reserved", "reserved", .traits = OF_REGIONS | FIGURE_RANKS },
	[FIG_COMMITTED] = { "committed", "committed", .traits = OF_REGIONS | FIGURE_RANKS },
	[FIG_RESIDENT] = { "resident", "resident", .traits = OF_REGIONS | FIGURE_RANKS },
	[FIG_SWAPPED] = { "swapped", "swapped", .traits = OF_REGIONS | FIGURE_RANKS },
	[FIG_PRIVATE] = { "private", "private", .traits = OF_REGIONS | FIGURE_RANKS },
	[FIG_TOUCHED] = { "touched", "touched",
			  .traits = FIGURE_ADDS_UP | FIGURE_BY_SITE | FIGURE_RANKS },
	[FIG_MALLOC] = { "malloc", "malloc", .traits = OF_BLOCKS | FIGURE_BY_SITE | FIGURE_RANKS },
	[FIG_MALLOC_BLOCKS] = { "malloc_blocks", "blocks",
				.traits = OF_BLOCKS | FIGURE_BY_SITE | FIGURE_IS_COUNT },
	[FIG_ARENA] = { "arena", "arena", .traits = OF_BLOCKS },
	[FIG_ARENA_COUNT] = { "arena_count", "arenas", .traits = OF_BLOCKS | FIGURE_IS_COUNT },
	[FIG_PEAK_RESERVED] = { "peak_reserved", "peak reserved", .traits = 0 },
	[FIG_PEAK_COMMITTED] = { "peak_committed", "peak committed", .traits = 0 },
	[FIG_PEAK_RESIDENT] = { "peak_resident", "peak resident", .traits = 0 },
	[FIG_PEAK_MALLOC] = { "peak_malloc", "peak malloc", .traits = 0 },
	[FIG_AT_PEAK_COMMITTED] = { "at_peak_committed", "at peak", .traits = FIGURE_AT_PEAK,
				    .now = FIG_COMMITTED },
	[FIG_AT_PEAK_RESIDENT] = { "at_peak_resident", "at peak", .traits = FIGURE_AT_PEAK,
				   .now = FIG_RESIDENT },
	[FIG_AT_PEAK_TOUCHED] = { "at_peak_touched", "at peak", .traits = FIGURE_AT_PEAK,
				  .now = FIG_TOUCHED },
	[FIG_AT_PEAK_MALLOC] = { "at_peak_malloc", "at peak", .traits = FIGURE_AT_PEAK,
				 .now = FIG_MALLOC },
	[FIG_PEAK] = { "peak", "peak", .traits = FIGURE_RANKS },
};

_Static_assert(offsetof(struct usage, at_peak.malloc) == FIG_AT_PEAK_MALLOC * sizeof(uint64_t),
	       "enum figure must follow struct usage");

void usage_init(struct usage *usage)
{
	memset(usage, 0xff, sizeof(*usage));
}

enum figure figure_next(enum figure figure, unsigned int traits)
{
	while (++figure < NR_FIGURES)
		if (figure_has(figure, traits))
			return figure;
	return FIG_NONE;
}

enum figure figure_by_name(const char *name)
{
	for_each_figure(f, FIGURE_ANY)
		if (!strcasecmp(name, figures[f].name))
			return f;
	return FIG_NONE;
}
