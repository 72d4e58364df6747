/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading a process's real map without stalling it, and without hanging on it: in short steps under
 * the mmap read lock, with a limit on each wait.
 */
#ifndef NMT_SYNC_MMAP_WALK_H
#define NMT_SYNC_MMAP_WALK_H

#include "base/rwsem.h"
#include "target/space.h"

/* The VMAs, or pieces of them, that one step looks at. */
#define NMT_STEP_VMAS 1024

/* A step returns 0 at the end, NMT_STEP_MORE to be called again, or anything else to stop. */
typedef int nmt_mmap_step_fn(struct mm_struct *mm, void *context);
#define NMT_STEP_MORE 1

/* Returns what the last step did, -ETIMEDOUT, -ERESTARTSYS, or -ESRCH once the space is closed. */
int nmt_mmap_walk(struct nmt_space *space, nmt_mmap_step_fn *step, void *context);

/*
 * For a step: takes the ledger's lock, and returns 0 with nothing staged or held. If getting there
 * would stall the process it returns what the step should: NMT_STEP_MORE, or -ETIMEDOUT after too
 * many of those. The lock is held either way. *@refusals starts at 0 and counts them.
 */
int nmt_mmap_step_lock_drained(struct nmt_space *space, unsigned int *refusals)
	__acquires(&space->ledger.lock);

#endif /* NMT_SYNC_MMAP_WALK_H */
