// SPDX-License-Identifier: GPL-2.0
/* The life of a space, and the kernel's own figures for it. */
#include <linux/sched/mm.h>
#include <linux/sizes.h>

#include "base/random.h"
#include "free_log.h"
#include "ledger/fork_copy.h"
#include "sampling.h"
#include "space.h"

#define MAX_COUNTED_VMAS 65536
/* A space is counted once it has this many touches, beyond thrice those that its pages explain. */
#define SPARE_TOUCHES 256

/* Fork and exec make a space in a hook. */
static_assert(sizeof(struct nmt_space) <= PAGE_SIZE);

struct nmt_cache nmt_space_cache = NMT_CACHE(nmt_space, 16);
struct hlist_head nmt_spaces[1 << NMT_SPACE_HASH_BITS] __read_mostly;
u64 nmt_touch_seed __read_mostly;
bool nmt_spaces_abandoned __read_mostly;

static DEFINE_RAW_SPINLOCK(spaces_lock); /* guards changes to nmt_spaces, and open_count */
static unsigned int open_count;
static work_func_t space_work_fn, count_work_fn;
static void (*space_unswap_fn)(struct nmt_space *space);

void nmt_spaces_init(work_func_t work, work_func_t count_work,
		     void (*unswap)(struct nmt_space *space))
{
	nmt_touch_seed = nmt_random() | 1;
	space_unswap_fn = unswap;
	space_work_fn = work;
	count_work_fn = count_work;
}

struct nmt_space *nmt_space_new(struct mm_struct *mm, u8 level, struct nmt_budget *budget,
				unsigned int how)
{
	struct nmt_account *account;
	struct nmt_space *space;

	space = nmt_cache_alloc_with_account(&nmt_space_cache, budget, &account, how);
	if (!space)
		return NULL;
	memset(space, 0, sizeof(*space));
	nmt_ledger_init(&space->ledger, account);
	nmt_code_view_init(&space->code);
	mutex_init(&space->mutex);
	refcount_set(&space->refs, 1);
	INIT_DELAYED_WORK(&space->work, space_work_fn);
	INIT_DELAYED_WORK(&space->count_work, count_work_fn);
	space->counts.resident_above = SZ_1M >> PAGE_SHIFT;
	space->counts.not_before = jiffies;
	space->level = level;
	space->last.committed = NMT_UNKNOWN;
	space->hooks.map_count = READ_ONCE(mm->map_count);
	space->repair_at = jiffies;
	space->tick = jiffies - 1;
	space->mm = mm;
	mmgrab(mm);
	return space;
}

void nmt_space_open(struct nmt_space *space)
{
	nmt_space_get(space);
	raw_spin_lock(&spaces_lock);
	hlist_add_head_rcu(&space->hash, nmt_space_bucket(space->mm));
	WRITE_ONCE(open_count, open_count + 1);
	raw_spin_unlock(&spaces_lock);
}

void nmt_space_close(struct nmt_space *space)
{
	struct nmt_ledger *ledger = &space->ledger;

	nmt_ledger_lock(ledger);
	if (ledger->closed) {
		nmt_ledger_unlock(ledger);
		return;
	}
	nmt_free_log_stop(space);
	nmt_staging_settle(ledger);
	WRITE_ONCE(ledger->closed, true);
	nmt_space_queue_work(space);
	raw_spin_lock(&spaces_lock);
	hlist_del_rcu(&space->hash);
	WRITE_ONCE(open_count, open_count - 1);
	raw_spin_unlock(&spaces_lock);
	nmt_ledger_unlock(ledger);
	nmt_space_put(space);
}

void nmt_spaces_abandon(void)
{
	WRITE_ONCE(nmt_spaces_abandoned, true);
	/* This waits for whoever holds a ledger's lock, which is a raw one. */
	synchronize_rcu();
}

void nmt_spaces_close_all(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(nmt_spaces); i++)
		while (!hlist_empty(&nmt_spaces[i]))
			nmt_space_close(hlist_entry(nmt_spaces[i].first, struct nmt_space, hash));
}

unsigned int nmt_spaces_open_count(void)
{
	return READ_ONCE(open_count);
}

void nmt_space_shrink(struct nmt_space *space)
{
	struct mm_struct *mm;

	space_unswap_fn(space);
	nmt_free_log_release(space);
	nmt_code_view_close(&space->code);
	nmt_ledger_shrink(&space->ledger);
	nmt_ledger_lock(&space->ledger);
	mm = space->mm;
	WRITE_ONCE(space->mm, NULL);
	WRITE_ONCE(space->shrunk, true);
	nmt_ledger_unlock(&space->ledger);
	if (mm)
		mmdrop(mm);
}

static void space_release(struct work_struct *work)
{
	struct nmt_space *space = container_of(to_rcu_work(work), struct nmt_space, retirement);

	/* No hook can see the space any more, so nothing but the worker itself can queue it again. */
	cancel_delayed_work_sync(&space->count_work);
	cancel_delayed_work_sync(&space->work);
	nmt_space_shrink(space);
	/* The ledger's INHERIT record goes first, so that the space's is the child's last reference. */
	nmt_ledger_destroy(&space->ledger);
	if (space->fork_copy)
		nmt_fork_copy_abandon(space->fork_copy);
	nmt_space_put(space->parent);
	nmt_path_cache_clear(&space->hooks.paths);
	nmt_name_put(space->exe);
	mutex_destroy(&space->mutex);
	nmt_cache_free(&nmt_space_cache, space->ledger.account, space);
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
	/* Most children exec at once, and this spares their parent the copying. */
	if (space->fork_copy)
		WRITE_ONCE(space->fork_copy->abandoned, true);
	nmt_retire(&space->retirement, space_release);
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

	nmt_ledger_lock(&space->ledger);
	if (!space->ledger.closed && mmget_not_zero(space->mm))
		mm = space->mm;
	nmt_ledger_unlock(&space->ledger);
	return mm;
}

void nmt_space_set_level(struct nmt_space *space, u8 level, u32 flags)
{
	nmt_ledger_assert_locked(&space->ledger);
	/* At the summary level nothing has kept the code map up to date. */
	if (level == NMT_LEVEL_DETAIL && space->level != level) {
		nmt_code_view_mark_stale(&space->code);
		nmt_space_queue_work(space);
	}
	WRITE_ONCE(space->level, level);
	WRITE_ONCE(space->records_touches, nmt_level_records_touches(level, flags));
	nmt_space_queue_count_if_needed(space);
}

bool nmt_space_needs_count(const struct nmt_space *space)
{
	const u64 touches = space->ledger.touches.count;
	struct mm_struct *mm = space->mm;
	unsigned long anonymous;

	nmt_ledger_assert_locked(&space->ledger);
	if (space->ledger.closed || space->counts.ending)
		return false;
	if (get_mm_rss(mm) > space->counts.resident_above || (touches && !space->records_touches))
		return true;
	anonymous = get_mm_counter(mm, MM_ANONPAGES) + get_mm_counter(mm, MM_SWAPENTS);
	return touches > SPARE_TOUCHES + 3 * (anonymous >> (NMT_TOUCH_SHIFT - PAGE_SHIFT));
}

void nmt_space_queue_count_if_needed(struct nmt_space *space)
{
	if (space->counts.queued || !nmt_space_needs_count(space))
		return;
	space->counts.queued = true;
	queue_delayed_work(nmt_workqueue, &space->count_work,
			   max_t(long, space->counts.not_before - jiffies, 0));
}

static u64 bytes_of_pages(u64 count)
{
	return count << PAGE_SHIFT;
}

void nmt_space_counters(struct nmt_space *space, struct nmt_counters *counters)
{
	struct mm_struct *mm = space->mm;

	nmt_ledger_assert_locked(&space->ledger);
	if (space->ledger.closed) {
		*counters = space->last;
		return;
	}
	*counters = (struct nmt_counters){
		.reserved = bytes_of_pages(READ_ONCE(mm->total_vm)),
		.committed = NMT_UNKNOWN,
		.resident = bytes_of_pages(nmt_mm_counter(mm, MM_FILEPAGES) +
					   nmt_mm_counter(mm, MM_ANONPAGES) +
					   nmt_mm_counter(mm, MM_SHMEMPAGES)),
		.swapped = bytes_of_pages(nmt_mm_counter(mm, MM_SWAPENTS)),
		.page_tables = mm_pgtables_bytes(mm),
		.mappings = READ_ONCE(mm->map_count),
		.first_sp = mm->start_stack,
	};
	counters->peak_resident =
		max(counters->resident, bytes_of_pages(READ_ONCE(mm->hiwater_rss)));
#ifdef CONFIG_HUGETLB_PAGE
	counters->hugetlb = bytes_of_pages(atomic_long_read(&mm->hugetlb_usage));
#endif
}

void nmt_space_note_counters(struct nmt_space *space)
{
	nmt_ledger_lock(&space->ledger);
	if (!space->ledger.closed)
		nmt_space_counters(space, &space->last);
	nmt_ledger_unlock(&space->ledger);
}

static u64 mm_committed_bytes(struct mm_struct *mm)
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

void nmt_space_count_committed(struct nmt_space *space)
{
	struct nmt_ledger *ledger = &space->ledger;
	bool in_doubt;
	u64 bytes;

	/* What is still staged may yet be lost, if there is much of it or memory is short. */
	nmt_ledger_lock(ledger);
	in_doubt = !nmt_trust_is_exact(&ledger->trust) || ledger->staging.count >= NMT_BACKLOG ||
		   ledger->degraded & NMT_DEGRADED_MEMORY ||
		   !nmt_account_has_room(ledger->account, NMT_FOR_DETAIL);
	nmt_ledger_unlock(ledger);
	if (!in_doubt)
		return;
	bytes = mm_committed_bytes(current->mm);
	nmt_ledger_lock(ledger);
	space->last.committed = bytes;
	nmt_ledger_unlock(ledger);
}
