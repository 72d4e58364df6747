/* SPDX-License-Identifier: GPL-2.0 */
/* The module's workqueue, for all that a hook must leave to a context that can sleep. */
#ifndef NMT_BASE_WORK_H
#define NMT_BASE_WORK_H

#include "compat/env.h"

extern struct workqueue_struct *nmt_workqueue;

/*
 * Runs @release on the workqueue after an RCU grace period. Hooks use objects under rcu_read_lock()
 * without a reference, so this is how all such objects are freed. Safe under a raw spinlock.
 */
void nmt_retire(struct rcu_work *work, work_func_t release);
/* Waits until all that was retired has been released, and all that was retired by that. */
void nmt_retire_flush(void);

/* Asks for the module's housekeeping to run soon. Safe under a raw spinlock. */
void nmt_housekeeping_request(void);
/* Returns with the housekeeping stopped for good. The workqueue still runs. */
void nmt_housekeeping_stop(void);

/* @housekeeping returns true to be run again in a second. */
int nmt_work_init(bool (*housekeeping)(void));
void nmt_work_exit(void);

#endif /* NMT_BASE_WORK_H */
