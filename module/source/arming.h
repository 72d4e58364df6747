/* SPDX-License-Identifier: GPL-2.0 */
/* Placing the hooks. They are armed only while something is tracked. */
#ifndef NMT_SOURCE_ARMING_H
#define NMT_SOURCE_ARMING_H

#include <linux/types.h>

/* Finds the functions and checks their arguments. Needs a caller with an address space. */
int nmt_hooks_init(void);
/* Returns with no hook running. */
void nmt_hooks_exit(void);

/* Arms the hooks, and keeps them so until the put. */
int nmt_hooks_get(void);
void nmt_hooks_put(void);
/* Disarms them if nothing has been tracked for a while. */
void nmt_hooks_disarm_if_idle(void);
bool nmt_hooks_armed(void);

#endif /* NMT_SOURCE_ARMING_H */
