/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The figures: what a process, a category, a thread or a site can hold. Code that treats several
 * figures alike selects them by their traits, so their order matters only to the output.
 */
#ifndef NMTCTL_FIGURE_H
#define NMTCTL_FIGURE_H

#include <stdbool.h>
#include <stdint.h>

#define UNKNOWN UINT64_MAX

/* Indexes of struct usage, in the order of its members. */
enum figure {
	FIG_NONE,
	FIG_COUNT,
	FIG_RESERVED,
	FIG_COMMITTED,
	FIG_RESIDENT,
	FIG_SWAPPED,
	FIG_PRIVATE,
	FIG_TOUCHED,
	FIG_MALLOC,
	FIG_MALLOC_BLOCKS,
	FIG_ARENA,
	FIG_ARENA_COUNT,
	FIG_PEAK_RESERVED,
	FIG_PEAK_COMMITTED,
	FIG_PEAK_RESIDENT,
	FIG_PEAK_MALLOC,
	FIG_AT_PEAK_COMMITTED,
	FIG_AT_PEAK_RESIDENT,
	FIG_AT_PEAK_TOUCHED,
	FIG_AT_PEAK_MALLOC,
	FIG_PEAK, /* nothing has it: --by takes it for the figure at the most telling peak */
	NR_FIGURES
};

enum figure_trait {
	FIGURE_ANY = 0,
	FIGURE_ADDS_UP = 1 << 0, /* the parts add up to the total, which peaks do not */
	FIGURE_OF_REGIONS = 1 << 1, /* it is a sum over regions */
	FIGURE_OF_BLOCKS =
		1 << 2, /* it is a sum over blocks, and unknown unless they are tracked */
	FIGURE_BY_SITE = 1 << 3, /* sites split it, and not only categories */
	FIGURE_IS_COUNT = 1 << 4, /* it is not in bytes */
	FIGURE_RANKS = 1 << 5, /* --by takes it */
	FIGURE_AT_PEAK = 1 << 6, /* it is another figure, at the time of the process's peak */
};

struct figure_info {
	const char *name; /* in JSON and on the command line */
	const char *label; /* in a sentence */
	unsigned int traits;
	enum figure now; /* that other figure, for FIGURE_AT_PEAK */
};

extern const struct figure_info figures[NR_FIGURES];

struct usage {
	union {
		struct {
			uint64_t none;
			uint64_t count; /* regions */
			uint64_t reserved, committed, resident, swapped;
			uint64_t private_bytes; /* resident, and mapped nowhere else */
			uint64_t touched; /* an estimate of the anonymous pages that it first wrote to */
			uint64_t malloc, malloc_blocks;
			uint64_t arena, arena_count; /* shown beside malloc, never added to it */
			uint64_t peak_reserved, peak_committed, peak_resident, peak_malloc;
			struct {
				uint64_t committed, resident, touched, malloc;
			} at_peak; /* touched is at the peak of resident */
		};
		uint64_t of[NR_FIGURES];
	};
};

/* Makes every figure UNKNOWN. */
void usage_init(struct usage *usage);

/* FIG_NONE if there is no such figure. Case does not matter. */
enum figure figure_by_name(const char *name);

/* The first figure after @figure that has all of @traits, or FIG_NONE. */
enum figure figure_next(enum figure figure, unsigned int traits);

/* NOLINTBEGIN(bugprone-macro-parentheses): @f is being declared */
#define for_each_figure(f, traits) \
	for (enum figure f = figure_next(FIG_NONE, traits); f; f = figure_next(f, traits))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool figure_has(enum figure figure, unsigned int traits)
{
	return (figures[figure].traits & traits) == traits;
}

/* The figure itself, or the one that it is at a peak. */
static inline enum figure figure_base(enum figure figure)
{
	return figures[figure].now ?: figure;
}

static inline uint64_t known_or_zero(uint64_t value)
{
	return value == UNKNOWN ? 0 : value;
}

#endif
