/* SPDX-License-Identifier: GPL-2.0-only */
/* Redirecting a running process's malloc to the sampler, and checking later that nothing bypasses it. */
#ifndef NMTCTL_REDIRECT_H
#define NMTCTL_REDIRECT_H

#include <libnmt.h>

struct profile;

/* Returns 0 or a negative errno, silently. A @sample_interval of 0 records every block. */
int redirect_process(struct nmt *nmt, const struct nmt_process *process, uint64_t sample_interval);

/*
 * Marks the profile of a redirected process if calls have passed unseen, as those of a second allocator
 * would. In a live process it also redirects them.
 */
void check_redirect(struct nmt *nmt, const struct nmt_process *process, struct profile *p);

#endif
