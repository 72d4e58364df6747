/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How an address space is laid out. A hole is unmapped space between two regions. A gap is
 * uncommitted space inside a reservation. A layout borrows from its profile.
 */
#ifndef NMTCTL_LAYOUT_H
#define NMTCTL_LAYOUT_H

#include "profile/profile.h"

#define NR_BUCKETS 63

/* Bucket n holds sizes from 2^n up to, but not including, 2^(n+1). */
struct histogram {
	uint64_t count[NR_BUCKETS], bytes[NR_BUCKETS];
	uint64_t total_count, total_bytes;
};

struct span {
	uint64_t start, end;
	const struct region *region; /* the one after a hole, a gap's first, or a run's main one */
};

/* Free, used, free: giving up the middle would leave one free span from start to end. */
struct triple {
	uint64_t start, end;
	struct span middle; /* its region is its largest */
	size_t nr_regions;
	bool immovable;
};

/* The holes, or the gaps. */
struct free_space {
	struct span *spans; /* by address */
	struct span *largest; /* the same by size */
	struct triple *triples; /* by size */
	size_t nr_spans, nr_triples;
	struct histogram sizes;
};

struct layout {
	const struct profile *profile;
	const struct region **largest;
	struct histogram sizes;
	struct free_space holes, gaps;
	struct span *runs; /* neighbours that hold the same thing, by address */
	struct span *largest_runs; /* the same by size */
	size_t nr_runs;
};

#endif
