/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SELFTESTS_SAMPLER_H
#define SELFTESTS_SAMPLER_H

#include <linux/nmt_sampler.h>

#include "basics.h"

/* Gives the module the real sampler, which only libnmt has. */
void give_sampler(void);
/* Calls the door of this process's sampler at @sampler. Returns whether the module answered. */
bool call_door(__u64 sampler, __u32 flags, const struct nmt_block_record *record);

#endif
