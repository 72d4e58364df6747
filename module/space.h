/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A *space* is a tracked address space: a map, tied to an mm. It is *open* while hooks can find it
 * by that mm, and *closed* from the moment that its last process ends, execs or is detached. A
 * closed space is a last state.
 *
 * Locks, outermost first:
 *   space->mutex       one check, snapshot or clean-up at a time
 *   mm->mmap_lock      held by the kernel around the hooks that change the map
 *   nmt_procs_lock     raw; which process has which space
 *   space->lock        raw; the map. No allocation and no faulting access under it
 *
 * Hooks use a space under rcu_read_lock(), everything else by a reference.
 */
#ifndef NMT_SPACE_H
#define NMT_SPACE_H

#include <linux/hash.h>
#include <linux/llist.h>
#include <linux/rculist.h>
#include <linux/timekeeping.h>

#include "core/promote.h"
#include "memory.h"

#define NMT_SPACE_HASH_BITS 12
#define NMT_NAME_CACHE 16
#define NMT_BASES 4

/* Steps of promotion, or regions copied, in one hold of the lock. */
#define NMT_BATCH 256
/* With this many records staged, the process promotes a batch itself. */
#define NMT_BACKLOG 64

/* The kernel's own figures, in bytes. */
struct nmt_counters {
	u64 reserved, committed; /* committed is NMT_UNKNOWN unless it had to be counted */
	u64 resident, peak_resident;
	u64 swapped, hugetlb, page_tables;
	u64 mappings;
	u64 first_sp;
};

/* A child gets a copy, so it holds no references. */
struct nmt_malloc_state {
	u64 sample_interval;
	u64 probe_id; /* also read without the lock */
	u64 random;
	u8 source; /* enum nmt_malloc_source */
	bool descriptor_closed;
};

struct nmt_space {
	struct hlist_node hash;
	struct mm_struct *mm; /* mmgrab()bed; NULL soon after closing */

	raw_spinlock_t lock; /* guards all down to @move_start */
	bool closed;
	bool kicked; /* the worker will come */
	bool shrunk; /* closed, and holding only what a last state needs */
	u8 level;
	unsigned int raises; /* to detail, for which no check has built @code yet */
	u64 locked_events; /* hooks that ran under the mmap lock */
	unsigned long tick; /* the jiffy that @time is of */
	u64 time;
	u64 gap_start, gap_end; /* a range known to hold no code */
	struct nmt_code *code;
	struct nmt_rule_cache rules;
	struct nmt_memos *memos;
	unsigned int walks; /* since one became a memo */
	struct nmt_map map;
	struct nmt_malloc_state malloc;
	struct nmt_free_log *free_log; /* in a page of the process, which this space has pinned */
	struct nmt_base *bases[NMT_BASES];
	struct {
		u64 key;
		struct nmt_name *name;
	} names[NMT_NAME_CACHE];
	struct nmt_name *exe;
	struct nmt_space *parent; /* until its regions have been inherited */
	struct nmt_counters last; /* at closing */

	u64 move_start, move_end; /* mmap write lock: where mremap is about to move to */

	struct mutex mutex;
	unsigned long repair_at, repair_delay; /* mutex */
	unsigned int tables_seen; /* mutex */

	unsigned int owners; /* nmt_procs_lock: the live processes that use it */
	u64 process_id; /* of the first */
	uid_t uid;
	u64 counted; /* committed bytes at the last look, or NMT_UNKNOWN */
	struct nmt_legacy *legacy; /* what it inherits; never changes */
	refcount_t refs; /* being open is one */
	struct delayed_work work;
	struct llist_node grave;
};

extern struct hlist_head nmt_spaces[1 << NMT_SPACE_HASH_BITS];

static inline struct hlist_head *nmt_space_bucket(const struct mm_struct *mm)
{
	return &nmt_spaces[hash_ptr(mm, NMT_SPACE_HASH_BITS)];
}

/* All that most untracked processes pay. */
static inline bool nmt_space_possible(const struct mm_struct *mm)
{
	return !hlist_empty(nmt_space_bucket(mm));
}

/* Under rcu_read_lock(). */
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

/* Under the lock. The time changes only with the tick. */
static inline u64 nmt_space_now(struct nmt_space *space)
{
	const unsigned long tick = jiffies;

	if (unlikely(space->tick != tick)) {
		space->tick = tick;
		space->time = nmt_now();
	}
	return space->time;
}

/* A new space is not open yet. It has one reference. */
struct nmt_space *nmt_space_new(struct mm_struct *mm, u8 level, struct nmt_account *relative,
				unsigned int how);
void nmt_space_open(struct nmt_space *space);
/* For the last thread, as it exits from the space: counts what the events may have missed. */
void nmt_space_last_look(struct nmt_space *space);
void nmt_space_close(struct nmt_space *space);
struct nmt_space *nmt_space_get(struct nmt_space *space);
void nmt_space_put(struct nmt_space *space);
/* The calling task's space, with a reference, or NULL. */
struct nmt_space *nmt_space_current(void);
/*
 * The mm with a user added, or NULL once the space is closed. Give it back with mmput_async(): the
 * last user tears the mm down, which waits without limit for the process's unfinished AIO.
 */
struct mm_struct *nmt_space_mm(struct nmt_space *space);
/* Under the lock. */
void nmt_space_counters(struct nmt_space *space, struct nmt_counters *counters);
/* Under the lock. */
void nmt_space_set_level(struct nmt_space *space, u8 level);
/* Frees what only an open space needs. May sleep. */
void nmt_space_shrink(struct nmt_space *space);

/* These three are called with the lock held, and may drop it for a while. */
bool nmt_space_refill(struct nmt_space *space, unsigned int how);
enum nmt_progress nmt_space_promote(struct nmt_space *space, unsigned int how);
/* Promotes all that is staged now, unless it is killed. True if staging is then empty. Sleeps. */
bool nmt_space_drain(struct nmt_space *space);

/* Under the lock: have the worker come soon. */
void nmt_space_kick(struct nmt_space *space);
void nmt_space_upkeep(struct work_struct *work);

/* Takes the lock, with enough cells for one event unless memory has run out. */
static inline void nmt_space_lock(struct nmt_space *space, unsigned int how)
{
	raw_spin_lock(&space->lock);
	if (unlikely(space->map.pool.count < NMT_POOL_LOW))
		nmt_space_refill(space, how);
}

/* Drops the lock, having seen to it that what was staged gets promoted. */
static inline void nmt_space_unlock(struct nmt_space *space)
{
	const struct nmt_map *map = &space->map;

	if (unlikely(map->staging.count >= NMT_BACKLOG || map->pool.count < NMT_POOL_FLOOR ||
		     map->feed || map->dirty))
		nmt_space_promote(space, 0);
	if (unlikely(!space->kicked))
		nmt_space_kick(space);
	raw_spin_unlock(&space->lock);
}

/* Frees the spaces that have lost their last reference. False if there were none. */
bool nmt_spaces_reap(void);
unsigned int nmt_spaces_open(void);
/* With the hooks gone: closes the spaces of forks that were under way. */
void nmt_spaces_close_all(void);

#endif
