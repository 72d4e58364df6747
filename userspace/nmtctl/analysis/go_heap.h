/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding Go's heap by its shape, which works for memory that has no stack too. */
#ifndef NMTCTL_GO_HEAP_H
#define NMTCTL_GO_HEAP_H

#include "profile/profile.h"

/* Gives the heap's category to those of its regions that have none yet. */
void label_go_heap(struct profile *p);

#endif
