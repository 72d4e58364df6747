/* SPDX-License-Identifier: GPL-2.0-only */
/* Grouping sites into the rows of a ranked list. */
#ifndef NMTCTL_ROWS_H
#define NMTCTL_ROWS_H

#include "profile/report.h"

/* What one site adds to a list. A negative amount offsets the sites that read like it. */
struct share {
	const struct site *site;
	enum figure figure;
	int64_t amount, swapped;
	uint64_t second;
	enum heap heap; /* the one that the site extended by this amount */
	enum cause cause;
	bool bare; /* its row is to show the stack alone, with no lead */
};

struct shares {
	struct share *all;
	size_t count;
};

/* A share of nothing is left out. */
void shares_add(struct shares *shares, struct share share);

/* The share of a site that has @amount of @figure. */
struct share site_share(const struct site *site, enum figure figure, int64_t amount);

/* Groups the shares, ranks the groups that add up to more than 0, and frees @shares. */
struct rows rows_from_shares(struct shares *shares);

/* Makes the first of @rows stand for them all, with the larger of the others as its parts. */
struct row rows_join(struct rows *rows, uint64_t amount);

/* Puts the largest first, and makes sure that a writer shows what tells the first few apart. */
void rows_rank(struct rows *rows);

uint64_t rows_sum(const struct rows *rows);

/* Frees the rows after the first @count. */
void rows_cut(struct rows *rows, size_t count);
void rows_free(struct rows *rows);

#endif
