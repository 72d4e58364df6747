/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A *probe set* is the uprobes that one request has registered on an allocator. The tracees that it
 * serves are its users, and their spaces carry its id, which is all that a hit looks at. When its
 * last user goes, a work of its own removes the probes: the kernel waits there, without limit, for
 * the mmap lock of every process that maps the file. source/probes.c makes the sets.
 */
#ifndef NMT_TARGET_PROBE_SET_H
#define NMT_TARGET_PROBE_SET_H

#include <linux/completion.h>

#include "space.h"

/* It is the start of an allocation from kvmalloc(). */
struct nmt_probe_set {
	refcount_t users;
	refcount_t refs; /* to its memory: one until it has been removed, and one for each waiter */
	u64 id;
	u64 sample_interval;
	u32 degraded; /* what its spaces are to report */
	bool failed; /* its registration has; guarded by nmt_tracees_lock */
	struct work_struct removal;
	struct completion removed;
};

/* The set starts with one user. @remove must end with nmt_probe_set_removed(). */
void nmt_probe_set_init(struct nmt_probe_set *set, work_func_t remove);
void nmt_probe_set_removed(struct nmt_probe_set *set);

/* NULL is fine for these two, and both are safe under a raw spinlock. */
struct nmt_probe_set *nmt_probe_set_use(struct nmt_probe_set *set);
void nmt_probe_set_leave(struct nmt_probe_set *set);
/* Leaves the set. If it then has no user, waits up to NMT_PATIENCE for its removal. */
void nmt_probe_set_leave_and_wait(struct nmt_probe_set *set);

/* Has the set's hits count for @space. Needs the ledger's lock. */
void nmt_probe_set_adopt(const struct nmt_probe_set *set, struct nmt_space *space);
/* Undoes that, for a set that has failed. @degraded is taken back if no block was recorded. */
void nmt_probe_set_disown(struct nmt_space *space, u64 set_id, u32 degraded);

#endif /* NMT_TARGET_PROBE_SET_H */
