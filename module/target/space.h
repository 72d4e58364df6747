/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A *space* is a tracked address space: a ledger, tied to an mm. It is *open* while hooks can find
 * it by that mm, and *closed* from the moment that its last process ends, execs or is detached. A
 * closed space is a last state.
 *
 * Hooks use a space under rcu_read_lock(), and everything else by a reference.
 * Documentation/design.md lists every lock, in order.
 */
#ifndef NMT_TARGET_SPACE_H
#define NMT_TARGET_SPACE_H

#include <linux/hash.h>
#include <linux/mutex.h>
#include <linux/rculist.h>
#include <linux/timekeeping.h>

#include "base/account.h"
#include "base/work.h"
#include "code_view.h"
#include "ledger/ledger.h"
#include "paths.h"

#define NMT_SPACE_HASH_BITS 12
/* How long after an event the space's worker comes. */
#define NMT_SPACE_WORK_DELAY (HZ / 10)

/* The kernel's own figures, in bytes. */
struct nmt_counters {
	u64 reserved;
	u64 committed; /* NMT_UNKNOWN, unless it had to be counted at the exit */
	u64 resident, peak_resident;
	u64 swapped, hugetlb, page_tables;
	u64 mappings;
	u64 first_sp;
};

/* How the space's blocks are reported. A child gets a copy, so it holds no references. */
struct nmt_malloc_state {
	u64 sample_interval;
	u64 probe_id; /* of the probe set whose hits count; also read without the lock */
	u64 random, countdown, interval_left; /* for sampling the probes' hits */
	u64 sampler; /* its address, or 0; also read without the lock */
	u8 source; /* enum nmt_malloc_source */
	bool is_redirected; /* the sampler's records count; also read without the lock */
	bool descriptor_closed;
};

/* What a sampler is to do. */
struct nmt_sampling {
	u64 interval;
	u8 source; /* NMT_MALLOC_PRELOAD or NMT_MALLOC_REDIRECT; NMT_MALLOC_OFF asks for no sampler */
};

/* The leave that a sampler has to plan its own swaps. A space gives it only once. */
struct nmt_self_redirect {
	struct nmt_sampling sampling;
	bool allowed, in_code;
};

/*
 * What one mapping hook leaves for the next. A munmap that has downgraded the lock, and on older kernels
 * a stack that grows, may come here together. They store only what is true for both, and use no path.
 */
struct nmt_hook_state {
	u64 move_start, move_end; /* where mremap is about to move a mapping to */
	u64 mprotect_call; /* the cookie of the last mprotect */
	int map_count; /* the mm's after the last call, or 0 if that is not known */
	bool in_overlay; /* an mmap call has unmapped what it is about to replace */
	struct nmt_path_cache paths;
};

/* The counts of its pages that nobody has asked for: at each new peak, and at its end. */
struct nmt_count_state {
	u64 counted_at; /* when the last one that was finished began, or 0 */
	u64 read_at; /* the same, for the last one that read the page tables */
	unsigned long file_pages; /* with shared memory, as the kernel counted them then */
	unsigned long resident_above; /* with more pages than this, another is due */
	unsigned long not_before; /* in jiffies */
	bool queued;
	bool ending; /* the last thread has begun the count at its end */
	bool ended; /* and has finished it */
};

struct nmt_space {
	struct hlist_node hash; /* spaces_lock in space.c */
	struct mm_struct *mm; /* mmgrab()bed; cleared under the ledger's lock soon after closing */
	struct nmt_ledger ledger;

	/* These are guarded by the ledger's lock. */
	u8 level; /* also read without it */
	bool records_touches; /* also read without it */
	bool work_queued;
	bool shrunk; /* it is closed, and holds only what a last state needs */
	unsigned long tick; /* the jiffy in which the clock was last read, */
	u64 time; /* and what it said */
	u64 locked_events; /* how many hooks have run under the mmap lock */
	struct nmt_malloc_state malloc;
	struct nmt_self_redirect self_redirect;
	struct nmt_swaps *swaps; /* the words to put back; also tested without the lock */
	bool unswapped; /* it has let go of its swaps for good */
	struct nmt_free_log *free_log; /* in a page of the process, which the space has pinned */
	struct nmt_space *parent; /* until its regions have been copied */
	struct nmt_counters last; /* as it was about to close */
	struct nmt_count_state counts;

	struct nmt_code_view code; /* has its own lock */
	struct nmt_hook_state hooks; /* guarded by the mmap lock, which hooks hold to write */
	pid_t collapser; /* the task that last began to collapse pages under that lock, */
	u64 collapsed; /* and where; faults read both without it */

	/* It lets one check, snapshot, fold or clean-up run at a time, and guards these. */
	struct mutex mutex;
	struct nmt_name *exe; /* set once, with the mmap lock held too */
	unsigned long repair_at, repair_delay;
	unsigned int tables_seen; /* nmt_tables_loaded() when its stacks were last finished */

	/* These are guarded by nmt_tracees_lock. */
	unsigned int owners; /* the live tracees that use it */
	u64 tracee_id; /* of the first of them */
	uid_t uid; /* of the first of them */

	struct nmt_fork_copy *fork_copy; /* what it inherits; set before it is opened */
	refcount_t refs; /* being open is one */
	struct delayed_work work, count_work;
	struct rcu_work retirement;
};

extern struct nmt_cache nmt_space_cache;
extern bool nmt_spaces_abandoned;
extern struct hlist_head nmt_spaces[1 << NMT_SPACE_HASH_BITS];

static inline struct hlist_head *nmt_space_bucket(const struct mm_struct *mm)
{
	return &nmt_spaces[hash_ptr(mm, NMT_SPACE_HASH_BITS)];
}

/* False if @mm is certainly not tracked. This test is all that most other processes pay. */
static inline bool nmt_space_possible(const struct mm_struct *mm)
{
	return !hlist_empty(nmt_space_bucket(mm));
}

/* Returns the open space of @mm, or NULL. Needs rcu_read_lock(). */
static inline struct nmt_space *nmt_space_find(const struct mm_struct *mm)
{
	struct nmt_space *space;

	hlist_for_each_entry_rcu(space, nmt_space_bucket(mm), hash)
		if (likely(READ_ONCE(space->mm) == mm && mm))
			return space;
	return NULL;
}

static inline u64 nmt_now(void)
{
	return ktime_get_coarse_ns();
}

/* nmt_now() changes only with the tick, so a burst of events reads it once. Needs the ledger's lock. */
static inline u64 nmt_space_now(struct nmt_space *space)
{
	const unsigned long tick = jiffies;

	nmt_ledger_assert_locked(&space->ledger);
	if (unlikely(space->tick != tick)) {
		space->tick = tick;
		space->time = nmt_now();
	}
	return space->time;
}

static inline bool nmt_level_records_touches(u8 level, u32 flags)
{
	return level == NMT_LEVEL_DETAIL &&
	       (flags & (NMT_ATTACH_TOUCH | NMT_ATTACH_NO_TOUCH)) == NMT_ATTACH_TOUCH;
}

static inline bool nmt_space_is_closed(const struct nmt_space *space)
{
	return READ_ONCE(space->ledger.closed);
}

/*
 * Whether one who is no user of the mm may read its VMAs and page tables. Before 5.17 exit_mmap() frees
 * them without the mmap lock, but its hook closes the space first. Needs the ledger's lock.
 */
static inline bool nmt_space_holds_map(const struct nmt_space *space)
{
	nmt_ledger_assert_locked(&space->ledger);
	return !space->ledger.closed && !READ_ONCE(nmt_spaces_abandoned);
}

/* Has the space's worker come soon. Needs the ledger's lock. */
static inline void nmt_space_queue_work(struct nmt_space *space)
{
	nmt_ledger_assert_locked(&space->ledger);
	if (likely(space->work_queued))
		return;
	space->work_queued = true;
	queue_delayed_work(nmt_workqueue, &space->work, NMT_SPACE_WORK_DELAY);
}

/* A new space has one reference, and is not open yet. NULL without memory. */
struct nmt_space *nmt_space_new(struct mm_struct *mm, u8 level, struct nmt_budget *budget,
				unsigned int how);
void nmt_space_open(struct nmt_space *space);
/* Takes a bounded time. Call nmt_space_note_counters() first, for the last state's sake. */
void nmt_space_close(struct nmt_space *space);
/* Frees what only an open space needs. May sleep. */
void nmt_space_shrink(struct nmt_space *space);

/* NULL is fine for both. */
struct nmt_space *nmt_space_get(struct nmt_space *space);
void nmt_space_put(struct nmt_space *space);
/* Returns the calling task's space with a reference, or NULL. */
struct nmt_space *nmt_space_current(void);
/*
 * Returns the mm with a user added, or NULL once the space is closed. Give it back with
 * mmput_async(): the last user tears the mm down, which waits without limit for unfinished AIO.
 */
struct mm_struct *nmt_space_mm(struct nmt_space *space);

/* These four need the ledger's lock. */
void nmt_space_counters(struct nmt_space *space, struct nmt_counters *counters);
/* @flags are its tracee's NMT_ATTACH_* flags. */
void nmt_space_set_level(struct nmt_space *space, u8 level, u32 flags);
/* Whether it has reached a new peak, or has many touches whose pages must have gone. */
bool nmt_space_needs_count(const struct nmt_space *space);
void nmt_space_queue_count_if_needed(struct nmt_space *space);

/* Saves the kernel's figures for after the space has closed. */
void nmt_space_note_counters(struct nmt_space *space);
/* For the last thread as it exits: counts the committed bytes, if the events may have missed some. */
void nmt_space_count_committed(struct nmt_space *space);

unsigned int nmt_spaces_open_count(void);
/* Must come before the hooks go with spaces still open. It makes nmt_space_holds_map() false. */
void nmt_spaces_abandon(void);
/* With the hooks gone, closes the spaces of the forks that were under way. */
void nmt_spaces_close_all(void);
/* These are what each space's two workers run, and what undoes its swaps as it shrinks. */
void nmt_spaces_init(work_func_t work, work_func_t count_work,
		     void (*unswap)(struct nmt_space *space));

#endif /* NMT_TARGET_SPACE_H */
