/* SPDX-License-Identifier: GPL-2.0-only */
/* Grouping sites into the rows of a ranked list. */
#ifndef NMTCTL_ROWS_H
#define NMTCTL_ROWS_H

#include "profile/report.h"

/* What one site adds to a list. */
struct share {
	const struct site *site;
	enum figure figure;
	uint64_t amount, second;
	bool grew_inside;
	bool bare; /* its row is to show the stack alone, with no lead */
};

struct shares {
	struct share *all;
	size_t count;
};

/* A share of nothing is left out. */
void shares_add(struct shares *shares, struct share share);

/* Groups the shares whose stacks read alike, ranks the groups, and frees @shares. */
struct rows rows_from_shares(struct shares *shares);
void rows_free(struct rows *rows);

#endif
