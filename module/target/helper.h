/* SPDX-License-Identifier: GPL-2.0 */
/* The *helper* is the supplier that the module starts by itself, while no other is at work. */
#ifndef NMT_TARGET_HELPER_H
#define NMT_TARGET_HELPER_H

#include <linux/types.h>

/* Names the helper after trying it, or with NULL names none. Takes over @path. May sleep. */
int nmt_helper_set(char *path);
/* Has the helper run soon, if a binary is still wanted then. */
void nmt_helper_request(void);
/* Some supplier has just read a binary or given a table, so the helper can wait. */
void nmt_helper_postpone(void);
/* Returns with the helper killed, and nothing queued. */
void nmt_helper_exit(void);

#endif /* NMT_TARGET_HELPER_H */
