/* SPDX-License-Identifier: GPL-2.0-only */
/* The few frames of a site that a row shows. */
#ifndef NMTCTL_SHORT_STACK_H
#define NMTCTL_SHORT_STACK_H

#include "profile/report.h"

struct short_stack short_stack_of(const struct site *site);

/* How many frames, from the innermost on, have the same names in both. */
size_t short_stack_common(const struct short_stack *a, const struct short_stack *b);

/* The names of the first @count frames as one string. The caller frees it, and the next. */
char *short_stack_names(const struct short_stack *stack, size_t count);

/* A string that is the same for all the sites that read alike. */
char *short_stack_key(const struct site *site, const struct short_stack *stack);

#endif
