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
/* The same for the hook on page faults, which is armed only while some process records touches. */
int nmt_touch_hooks_get(void);
void nmt_touch_hooks_put(void);
/* Arms that hook if it is @wanted, and disarms whatever has not been needed for a while. */
void nmt_hooks_review(bool touches_wanted);
bool nmt_hooks_armed(void);

#endif /* NMT_SOURCE_ARMING_H */
