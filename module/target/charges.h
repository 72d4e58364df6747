/* SPDX-License-Identifier: GPL-2.0 */
/* What a cgroup was charged for when one of its processes was killed. By morning it may be gone. */
#ifndef NMT_TARGET_CHARGES_H
#define NMT_TARGET_CHARGES_H

#include "compat/env.h"

void nmt_charges_init(struct nmt_charges *charges);
/* For a task that is exiting and still has its memory. Needs RCU, and no raw lock. */
void nmt_charges_read(struct nmt_charges *charges);

#endif /* NMT_TARGET_CHARGES_H */
