/* SPDX-License-Identifier: GPL-2.0 */
/* Finishing the stacks of a space that have been waiting for a table. */
#ifndef NMT_TARGET_WAITING_STACKS_H
#define NMT_TARGET_WAITING_STACKS_H

#include "space.h"

/* Whether a table has come since its stacks were last tried. Needs no lock. */
bool nmt_space_may_finish_stacks(const struct nmt_space *space);
/* Needs the space's mutex. */
void nmt_space_finish_stacks(struct nmt_space *space);

#endif /* NMT_TARGET_WAITING_STACKS_H */
