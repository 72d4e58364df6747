/* SPDX-License-Identifier: GPL-2.0-only */
/* What `check` has found, as plain data with no pointers, so that another process can fill it in. */
#ifndef NMTCTL_PROFILE_CHECK_H
#define NMTCTL_PROFILE_CHECK_H

#include <stdbool.h>
#include <stddef.h>

#define MAX_CHECK_RESULTS 40

enum check_part {
	CHECK_MACHINE,
	CHECK_HOOKS,
	CHECK_FEATURES,
};

enum outcome {
	OUTCOME_OK,
	OUTCOME_FAILED,
	OUTCOME_OFF, /* this kernel cannot support it, and the rest works */
	OUTCOME_SKIPPED, /* it could not be tried here, or need not be */
};

struct check_result {
	enum check_part part;
	enum outcome outcome;
	char name[24];
	char text[512];
	char cure[512]; /* empty unless it has failed */
};

struct check_results {
	struct check_result all[MAX_CHECK_RESULTS];
	size_t count;
};

/* Appends one that is OUTCOME_OK, with no text. */
struct check_result *check_add(struct check_results *results, enum check_part part,
			       const char *name);

/* Sets the outcome and the text. What follows the first "; " of a failure's text is its cure. */
void check_set(struct check_result *result, enum outcome outcome, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

size_t check_count(const struct check_results *results, enum outcome outcome);

#endif
