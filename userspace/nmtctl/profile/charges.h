/* SPDX-License-Identifier: GPL-2.0-only */
/* What a cgroup is charged for. */
#ifndef NMTCTL_CHARGES_H
#define NMTCTL_CHARGES_H

#include "profile/figure.h"

/* Those from CHARGE_ANONYMOUS to CHARGE_OTHER are the parts, which add up to the total. */
enum charge {
	CHARGE_TOTAL,
	CHARGE_ANONYMOUS,
	CHARGE_SHARED_MEMORY,
	CHARGE_PAGE_CACHE,
	CHARGE_SLAB,
	CHARGE_PAGE_TABLES,
	CHARGE_SOCKETS,
	CHARGE_OTHER,
	CHARGE_SWAP,
	NR_CHARGES
};

/* A part that is UNKNOWN is inside CHARGE_OTHER. */
struct charges {
	uint64_t of[NR_CHARGES];
};

struct charge_info {
	const char *name; /* in JSON and on the command line */
	const char *label; /* in a table */
	const char *phrase; /* in a sentence */
};

extern const struct charge_info charge_infos[NR_CHARGES];

void charges_init(struct charges *charges);

/*
 * Gives CHARGE_OTHER what the other parts leave of the total. The kernel's counters are not read at
 * one moment, so if they exceed the total, the largest part is cut.
 */
void charges_balance(struct charges *charges);

/* The part that exceeds its value in @before by most, or with NULL the largest part. */
enum charge charges_largest_part(const struct charges *charges, const struct charges *before);

#endif
