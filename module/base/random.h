/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers that a process cannot guess. Unlike get_random_u64(), this takes no lock on PREEMPT_RT. */
#ifndef NMT_BASE_RANDOM_H
#define NMT_BASE_RANDOM_H

#include "compat/env.h"

u64 nmt_random(void);
void nmt_random_init(void);

#endif /* NMT_BASE_RANDOM_H */
