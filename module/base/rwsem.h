/* SPDX-License-Identifier: GPL-2.0 */
/* Waiting for a lock that a process holds, without hanging on a process that is stuck. */
#ifndef NMT_BASE_RWSEM_H
#define NMT_BASE_RWSEM_H

#include <linux/rwsem.h>

/* The longest that the module waits for anything that a process controls. */
#define NMT_PATIENCE (3 * HZ)

/* Returns 0 with the lock held, -ETIMEDOUT after NMT_PATIENCE, or -ERESTARTSYS at a signal. */
int nmt_down_read_timeout(struct rw_semaphore *sem);

#endif /* NMT_BASE_RWSEM_H */
