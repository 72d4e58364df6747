/* SPDX-License-Identifier: GPL-2.0 */
/* The bounded store of last states. */
#ifndef NMT_TARGET_EXITED_H
#define NMT_TARGET_EXITED_H

#include "tracee.h"

/* Keeps the last state of a tracee that has just ended. Needs nmt_tracees_lock. */
void nmt_exited_add(struct nmt_tracee *tracee);
/* Folds and drops last states until the store is within its limits. Returns false to be run again. */
bool nmt_exited_trim(void);
u64 nmt_exited_evictions(void);

/*
 * Returns the live or kept tracee of a thread id in the caller's namespace, with a reference; or an
 * error. A zombie's last state counts, but not that of an earlier holder of a live process's pid.
 */
struct nmt_tracee *nmt_tracee_by_pid(pid_t number);

#endif /* NMT_TARGET_EXITED_H */
