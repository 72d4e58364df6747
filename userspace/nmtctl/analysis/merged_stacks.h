/* SPDX-License-Identifier: GPL-2.0-only */
/* Recognizing thread stacks that no guard mapping sets apart. */
#ifndef NMTCTL_MERGED_STACKS_H
#define NMTCTL_MERGED_STACKS_H

#include "profile/profile.h"

/* The largest mapping that counts as a stack merely because a thread runs on it. */
#define MAX_UNGUARDED_STACK (16ULL << 20)

/* Whether @r consists of stacks, given the @count sightings inside it, in order of address. */
bool holds_only_stacks(const struct region *r, const struct stack_sighting *inside, size_t count);

#endif
