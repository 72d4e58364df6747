/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading and writing a process's memory while its threads run, as a debugger would. This is the only
 * code in the module that writes into a process, apart from the log of frees. It never writes
 * anything but the process's private copy of a page of a regular file.
 */
#ifndef NMT_TARGET_REMOTE_H
#define NMT_TARGET_REMOTE_H

#include <linux/mm_types.h>

/* For the argument @how. */
#define NMT_REMOTE_CODE BIT(0) /* the mapping may be executable */
#define NMT_REMOTE_PATIENT \
	BIT(1) /* the caller holds nothing up by waiting for the process's files */

/* The range must lie within one page. NULL writes zeros. */
int nmt_remote_read(struct mm_struct *mm, u64 address, void *bytes, size_t length);
int nmt_remote_write(struct mm_struct *mm, u64 address, const void *bytes, size_t length);
/* Changes an aligned word atomically. Returns -EAGAIN if it is neither @from nor @to. */
int nmt_remote_swap(struct mm_struct *mm, u64 address, u64 from, u64 to, unsigned int how);
/* Returns a page that is pinned for long, or an error. */
struct page *nmt_remote_pin(struct mm_struct *mm, u64 address);

/*
 * Lets one mapping of the sampler, or one set of swaps, go on in an mm at a time. It belongs to the
 * mm and not to a space, because the undoing for one attach can meet the swaps of the next.
 */
struct nmt_remote_lock {
	struct list_head link; /* remote_locks_lock in remote.c */
	const struct mm_struct *mm;
};

/* Returns 0, -ETIMEDOUT after NMT_PATIENCE, or -ERESTARTSYS at a fatal signal. */
int nmt_remote_lock(struct nmt_remote_lock *lock, const struct mm_struct *mm);
void nmt_remote_unlock(struct nmt_remote_lock *lock);

#endif /* NMT_TARGET_REMOTE_H */
