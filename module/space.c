// SPDX-License-Identifier: GPL-2.0-only
/* A space's life, and who promotes its records: the worker, a reader, or the process itself. */
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>

#include "core/copy.h"
#include "core/legacy.h"
#include "free_log.h"
#include "params.h"
#include "space.h"
#include "stack.h"
#include "work.h"

#define REFILL 32
#define KICK_DELAY (HZ / 10)
/* Generations of forks that may wait for one another before a child leaves it to the workers. */
#define MAX_ANCESTORS 16
#define MAX_COUNTED_VMAS 65536

struct hlist_head nmt_spaces[1 << NMT_SPACE_HASH_BITS] __read_mostly;

static DEFINE_RAW_SPINLOCK(hash_lock); /* innermost */
static unsigned int open_count; /* hash_lock */
static LLIST_HEAD(graveyard);

struct nmt_space *nmt_space_new(struct mm_struct *mm, u8 level, struct nmt_account *relative,
				unsigned int how)
{
	struct nmt_account *account = nmt_account_new(relative, how);
	struct nmt_space *space = account ? nmt_alloc(account, sizeof(*space), how) : NULL;

	if (account)
		nmt_account_put(account); /* the space's own memory keeps it */
	if (!space)
		return NULL;
	memset(space, 0, sizeof(*space));
	raw_spin_lock_init(&space->lock);
	mutex_init(&space->mutex);
	refcount_set(&space->refs, 1);
	INIT_DELAYED_WORK(&space->work, nmt_space_upkeep);
	nmt_map_init(&space->map, account);
	space->level = level;
	space->counted = NMT_UNKNOWN;
	space->repair_at = jiffies;
	space->mm = mm;
	mmgrab(mm);
	return space;
}

void nmt_space_open(struct nmt_space *space)
{
	nmt_space_get(space);
	raw_spin_lock(&hash_lock);
	hlist_add_head_rcu(&space->hash, nmt_space_bucket(space->mm));
	open_count++;
	raw_spin_unlock(&hash_lock);
}

unsigned int nmt_spaces_open(void)
{
	return READ_ONCE(open_count);
}

static u64 pages(u64 count)
{
	return count << PAGE_SHIFT;
}

void nmt_space_counters(struct nmt_space *space, struct nmt_counters *counters)
{
	struct mm_struct *mm = space->mm;

	if (space->closed) {
		*counters = space->last;
		return;
	}
	*counters = (struct nmt_counters){
		.reserved = pages(READ_ONCE(mm->total_vm)),
		.committed = NMT_UNKNOWN,
		.resident =
			pages(nmt_mm_counter(mm, MM_FILEPAGES) + nmt_mm_counter(mm, MM_ANONPAGES) +
			      nmt_mm_counter(mm, MM_SHMEMPAGES)),
		.swapped = pages(nmt_mm_counter(mm, MM_SWAPENTS)),
		.page_tables = mm_pgtables_bytes(mm),
		.mappings = READ_ONCE(mm->map_count),
		.first_sp = mm->start_stack,
	};
	counters->peak_resident = max(counters->resident, pages(READ_ONCE(mm->hiwater_rss)));
#ifdef CONFIG_HUGETLB_PAGE
	counters->hugetlb = pages(atomic_long_read(&mm->hugetlb_usage));
#endif
}

/* The last chance to get a total right that events have missed. */
static u64 count_committed(struct mm_struct *mm)
{
	VMA_ITERATOR(iterator, mm, 0);
	struct vm_area_struct *vma;
	u64 bytes = 0;

	if (mm->map_count > MAX_COUNTED_VMAS || !down_read_trylock(&mm->mmap_lock))
		return NMT_UNKNOWN;
	for_each_vma(iterator, vma)
		if (vma_is_accessible(vma))
			bytes += vma->vm_end - vma->vm_start;
	up_read(&mm->mmap_lock);
	return bytes;
}

static bool may_be_wrong(const struct nmt_map *map)
{
	return nmt_map_in_doubt(map) || READ_ONCE(map->account->refused) ||
	       map->imported_to != NMT_ADDRESS_MAX || map->staging.count >= NMT_BACKLOG;
}

void nmt_space_last_look(struct nmt_space *space)
{
	bool needed;

	raw_spin_lock(&space->lock);
	needed = may_be_wrong(&space->map);
	raw_spin_unlock(&space->lock);
	if (needed)
		WRITE_ONCE(space->counted, count_committed(current->mm));
}

void nmt_space_close(struct nmt_space *space)
{
	bool was_open;

	raw_spin_lock(&space->lock);
	was_open = !space->closed;
	if (was_open) {
		nmt_free_log_stop(space);
		nmt_staging_settle(&space->map);
		nmt_space_counters(space, &space->last);
		space->last.committed = READ_ONCE(space->counted);
		space->closed = true;
		nmt_space_kick(space);
		raw_spin_lock(&hash_lock);
		hlist_del_rcu(&space->hash);
		open_count--;
		raw_spin_unlock(&hash_lock);
	}
	raw_spin_unlock(&space->lock);
	if (was_open)
		nmt_space_put(space);
}

void nmt_spaces_close_all(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(nmt_spaces); i++)
		while (!hlist_empty(&nmt_spaces[i]))
			nmt_space_close(hlist_entry(nmt_spaces[i].first, struct nmt_space, hash));
}

struct nmt_space *nmt_space_get(struct nmt_space *space)
{
	if (space)
		refcount_inc(&space->refs);
	return space;
}

void nmt_space_put(struct nmt_space *space)
{
	if (!space || !refcount_dec_and_test(&space->refs))
		return;
	if (space->legacy)
		WRITE_ONCE(space->legacy->abandoned, true);
	llist_add(&space->grave, &graveyard);
	nmt_chores_request();
}

struct nmt_space *nmt_space_current(void)
{
	struct nmt_space *space;

	rcu_read_lock();
	space = nmt_space_find(current->mm);
	if (space && !refcount_inc_not_zero(&space->refs))
		space = NULL;
	rcu_read_unlock();
	return space;
}

struct mm_struct *nmt_space_mm(struct nmt_space *space)
{
	struct mm_struct *mm = NULL;

	raw_spin_lock(&space->lock);
	if (!space->closed && mmget_not_zero(space->mm))
		mm = space->mm;
	raw_spin_unlock(&space->lock);
	return mm;
}

void nmt_space_kick(struct nmt_space *space)
{
	space->kicked = true;
	queue_delayed_work(nmt_workqueue, &space->work, KICK_DELAY);
}

/* At summary level nothing keeps the code map up to date. */
void nmt_space_set_level(struct nmt_space *space, u8 level)
{
	if (level == NMT_LEVEL_DETAIL && space->level != level) {
		WRITE_ONCE(space->raises, space->raises + 1);
		nmt_space_kick(space);
	}
	space->level = level;
}

bool nmt_space_refill(struct nmt_space *space, unsigned int how) __must_hold(&space->lock)
{
	struct nmt_pool fresh = {};
	bool got_some;

	raw_spin_unlock(&space->lock);
	nmt_pool_fill(&fresh, space->map.account, REFILL, how);
	got_some = fresh.count;
	raw_spin_lock(&space->lock);
	nmt_pool_move(&fresh, &space->map.pool, REFILL);
	return got_some;
}

static enum nmt_progress promote_batch(struct nmt_space *space, unsigned int how)
{
	unsigned int budget = NMT_BATCH;
	enum nmt_progress progress;
	bool starved = false;

	while ((progress = nmt_promote(&space->map, &budget, starved)) == NMT_HUNGRY)
		starved = !nmt_space_refill(space, how);
	return progress;
}

/* Promotes a batch of the nearest ancestor that is not itself waiting. Takes over the reference. */
static void help(struct nmt_space *ancestor, unsigned int how)
{
	unsigned int i;

	for (i = 0; ancestor && i < MAX_ANCESTORS; i++) {
		struct nmt_space *next = NULL;

		raw_spin_lock(&ancestor->lock);
		if (promote_batch(ancestor, how) == NMT_BLOCKED)
			next = nmt_space_get(ancestor->parent);
		raw_spin_unlock(&ancestor->lock);
		nmt_space_put(ancestor);
		ancestor = next;
	}
	nmt_space_put(ancestor);
}

enum nmt_progress nmt_space_promote(struct nmt_space *space, unsigned int how)
	__must_hold(&space->lock)
{
	enum nmt_progress progress = promote_batch(space, how);
	struct nmt_space *parent = space->parent;

	if (progress == NMT_BLOCKED) {
		nmt_space_get(parent);
		raw_spin_unlock(&space->lock);
		help(parent, how);
		raw_spin_lock(&space->lock);
	} else if (parent) {
		space->parent = NULL;
		nmt_space_put(parent);
	}
	return progress;
}

bool nmt_space_drain(struct nmt_space *space) __must_hold(&space->lock)
{
	const u64 target = space->map.sequence;

	nmt_free_log_drain(space);
	for (;;) {
		const struct nmt_record *next;

		nmt_space_promote(space, NMT_ALLOC_SLEEP);
		next = space->map.staging.first;
		if (!next || next->sequence > target || fatal_signal_pending(current) ||
		    !refcount_read(&space->refs))
			return !next;
		raw_spin_unlock(&space->lock);
		cond_resched();
		raw_spin_lock(&space->lock);
	}
}

/* Blocks go too: their bytes stay with their sites. */
void nmt_space_shrink(struct nmt_space *space)
{
	struct nmt_map *map = &space->map;
	struct mm_struct *mm;
	bool more = true;
	unsigned int i;

	nmt_free_log_release(space);
	while (more) {
		raw_spin_lock(&space->lock);
		for (i = 0; i < NMT_BATCH && more; i++)
			more = nmt_blocks_forget_one(map);
		for (i = 0; i < 4 * NMT_BATCH && map->pool.count; i++)
			nmt_free(map->account, nmt_pool_get_above(&map->pool, 0), NMT_CELL_SIZE);
		more |= !!map->pool.count;
		raw_spin_unlock(&space->lock);
		nmt_memory_flush();
		cond_resched();
	}
	raw_spin_lock(&space->lock);
	nmt_stack_forget(space);
	for (i = 0; i < NMT_NAME_CACHE; i++) {
		nmt_name_put(space->names[i].name);
		space->names[i].name = NULL;
	}
	mm = space->mm;
	WRITE_ONCE(space->mm, NULL);
	space->shrunk = true;
	raw_spin_unlock(&space->lock);
	if (mm)
		mmdrop(mm);
}

static void destroy(struct nmt_space *space)
{
	struct nmt_legacy *legacy = space->legacy;

	cancel_delayed_work_sync(&space->work);
	nmt_space_shrink(space);
	while (!nmt_map_destroy(&space->map, NMT_BATCH)) {
		nmt_memory_flush();
		cond_resched();
	}
	if (legacy) {
		/* Until it is ready the list is the parent's, which will see that it is abandoned. */
		while (smp_load_acquire(&legacy->ready) && !nmt_legacy_discard(legacy, NMT_BATCH))
			cond_resched();
		nmt_legacy_put(legacy);
	}
	nmt_space_put(space->parent);
	nmt_name_put(space->exe);
	mutex_destroy(&space->mutex);
	nmt_free(space->map.account, space, sizeof(*space));
}

bool nmt_spaces_reap(void)
{
	struct llist_node *dead = llist_del_all(&graveyard);
	struct nmt_space *space, *next;

	if (!dead)
		return false;
	synchronize_rcu(); /* for hooks that found one of them while it was open */
	llist_for_each_entry_safe(space, next, dead, grave)
		destroy(space);
	return true;
}
