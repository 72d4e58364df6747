// SPDX-License-Identifier: GPL-2.0
/* The list of tracees, and the ties between a tracee and its space. */
#include <linux/hashtable.h>
#include <linux/sizes.h>

#include "base/rbtree.h"
#include "charges.h"
#include "ledger/event_ring.h"
#include "params.h"
#include "probe_set.h"
#include "promotion.h"
#include "tracee.h"

/* However small a cgroup's limit is, its processes can be tracked with this much. */
#define MIN_BUDGET_BYTES SZ_32M

struct nmt_cache nmt_tracee_cache = NMT_CACHE(nmt_tracee, 32);

DEFINE_RAW_SPINLOCK(nmt_tracees_lock); /* guards all of this group */
LIST_HEAD(nmt_exited_tracees);
static DEFINE_HASHTABLE(by_pid, 10);
static struct rb_root by_id;
static u64 last_id, missed_children;
static unsigned int live_count, kept_count;

struct nmt_tracee *nmt_tracee_new(struct task_struct *task, u8 level, u32 flags,
				  struct nmt_budget *budget, unsigned int how)
{
	struct nmt_account *account;
	struct nmt_tracee *tracee;

	tracee = nmt_cache_alloc_with_account(&nmt_tracee_cache, budget, &account, how);
	if (!tracee)
		return NULL;
	*tracee = (struct nmt_tracee){
		.pid = get_task_pid(task, PIDTYPE_TGID),
		.started_at = nmt_now(),
		.account = account,
		.state = NMT_STATE_LIVE,
		.level = level,
		.flags = flags,
	};
	refcount_set(&tracee->refs, 1);
	nmt_charges_init(&tracee->charges);
	nmt_task_identify(task, &tracee->identity);
	return tracee;
}

static void tracee_release(struct work_struct *work)
{
	struct nmt_tracee *tracee = container_of(to_rcu_work(work), struct nmt_tracee, retirement);

	nmt_space_put(tracee->space);
	nmt_name_put(tracee->cgroup);
	put_pid(tracee->pid);
	nmt_cache_free(&nmt_tracee_cache, tracee->account, tracee);
}

void nmt_tracee_put(struct nmt_tracee *tracee)
{
	if (tracee && refcount_dec_and_test(&tracee->refs))
		nmt_retire(&tracee->retirement, tracee_release);
}

struct nmt_tracee *nmt_tracee_find(const struct pid *pid)
{
	struct nmt_tracee *tracee;

	hash_for_each_possible_rcu(by_pid, tracee, by_pid, (unsigned long)pid,
				   lockdep_is_held(&nmt_tracees_lock))
		if (tracee->pid == pid)
			return tracee;
	return NULL;
}

static struct nmt_tracee *tracee_of_node(const struct rb_node *node)
{
	return rb_entry(node, struct nmt_tracee, by_id);
}

static bool tracee_is_after(const struct rb_node *node, const void *id)
{
	return tracee_of_node(node)->id > *(const u64 *)id;
}

static bool tracee_is_less(struct rb_node *a, const struct rb_node *b)
{
	return tracee_is_after(b, &tracee_of_node(a)->id);
}

struct nmt_tracee *nmt_tracee_after(u64 id)
{
	const struct rb_node *node;

	raw_spin_lock(&nmt_tracees_lock);
	node = nmt_rb_first_after(&by_id, &id, tracee_is_after);
	if (node)
		refcount_inc(&tracee_of_node(node)->refs);
	raw_spin_unlock(&nmt_tracees_lock);
	return node ? tracee_of_node(node) : NULL;
}

struct nmt_tracee *nmt_tracee_by_id(u64 id)
{
	struct nmt_tracee *tracee = nmt_tracee_after(id - 1);

	if (tracee && tracee->id == id)
		return tracee;
	nmt_tracee_put(tracee);
	return NULL;
}

bool nmt_tracee_walk(struct nmt_tracee_walk *walk)
{
	const u64 id = walk->tracee ? walk->tracee->id : 0;

	if (!id)
		walk->last_id = READ_ONCE(last_id);
	nmt_tracee_put(walk->tracee);
	cond_resched();
	walk->tracee = id < walk->last_id ? nmt_tracee_after(id) : NULL;
	return walk->tracee;
}

struct nmt_space *nmt_tracee_space(struct nmt_tracee *tracee)
{
	struct nmt_space *space;

	raw_spin_lock(&nmt_tracees_lock);
	space = nmt_space_get(tracee->space);
	raw_spin_unlock(&nmt_tracees_lock);
	return space;
}

void nmt_tracee_identity(struct nmt_tracee *tracee, struct nmt_identity *identity)
{
	struct task_struct *task = get_pid_task(tracee->pid, PIDTYPE_TGID);

	raw_spin_lock(&nmt_tracees_lock);
	if (task && tracee->state == NMT_STATE_LIVE)
		nmt_task_identify(task, &tracee->identity);
	*identity = tracee->identity;
	raw_spin_unlock(&nmt_tracees_lock);
	if (task)
		put_task_struct(task);
}

struct nmt_name *nmt_tracee_cgroup(struct nmt_tracee *tracee)
{
	struct task_struct *task = get_pid_task(tracee->pid, PIDTYPE_TGID);
	struct nmt_name *cgroup;

	raw_spin_lock(&nmt_tracees_lock);
	cgroup = nmt_name_get(tracee->cgroup);
	raw_spin_unlock(&nmt_tracees_lock);
	if (task) {
		cgroup = cgroup ?: nmt_task_cgroup(task, tracee->account, NMT_ALLOC_SLEEP);
		put_task_struct(task);
	}
	return cgroup;
}

/* The tracker's memory is charged to no cgroup, so that it can never cause a process's OOM kill. */
void nmt_tracee_limit_budget(struct nmt_tracee *tracee)
{
	struct nmt_budget *budget = tracee->account->budget;
	struct task_struct *task;

	if (tracee->parent_id || READ_ONCE(tracee->state) != NMT_STATE_LIVE)
		return;
	rcu_read_lock();
	task = pid_task(tracee->pid, PIDTYPE_TGID);
	if (task)
		WRITE_ONCE(budget->max_bytes,
			   max_t(long, nmt_task_memory_limit(task, budget->cgroup_depth),
				 MIN_BUDGET_BYTES));
	rcu_read_unlock();
}

/*
 * Followed children leave an eighth of the places to processes that someone attaches, and the
 * children of one budget leave another eighth to those of the others.
 */
static bool budget_has_room_for_child(const struct nmt_budget *budget)
{
	const unsigned int limit = nmt_limit(max_processes);

	return nmt_tracees_live_count() < limit - limit / 8 &&
	       READ_ONCE(budget->live_tracees) < limit - limit / 4;
}

bool nmt_tracees_have_room_for_child(const struct nmt_tracee *parent)
{
	return budget_has_room_for_child(parent->account->budget);
}

static void tracee_count_live(struct nmt_tracee *tracee, int change)
{
	struct nmt_budget *budget = tracee->account->budget;

	WRITE_ONCE(live_count, live_count + change);
	WRITE_ONCE(budget->live_tracees, budget->live_tracees + change);
	nmt_housekeeping_request();
}

int nmt_tracee_list(struct nmt_tracee *tracee)
{
	lockdep_assert_held(&nmt_tracees_lock);
	if (live_count >= nmt_limit(max_processes) ||
	    (tracee->parent_id && !budget_has_room_for_child(tracee->account->budget)))
		return -ENOSPC;
	WRITE_ONCE(last_id, last_id + 1);
	tracee->id = last_id;
	tracee->root_id = tracee->root_id ?: tracee->id;
	tracee->listed = true;
	refcount_inc(&tracee->refs);
	rb_add(&tracee->by_id, &by_id, tracee_is_less);
	hash_add_rcu(by_pid, &tracee->by_pid, (unsigned long)tracee->pid);
	tracee_count_live(tracee, 1);
	return 0;
}

void nmt_tracee_wind_up(struct nmt_tracee *tracee)
{
	struct nmt_space *space = nmt_tracee_space(tracee);

	if (space)
		nmt_space_wind_up(space);
	nmt_space_put(space);
}

/* The tracee's readers are told of whatever is still staged, since they will not see it. */
static void tracee_leave_space(struct nmt_tracee *tracee)
{
	struct nmt_space *space = tracee->space;
	struct nmt_ledger *ledger = &space->ledger;

	if (!--space->owners)
		nmt_space_close(space);
	if (!tracee->ring)
		return;
	nmt_ledger_lock(ledger);
	if (ledger->ring == tracee->ring) {
		if (ledger->staging.count)
			nmt_event_ring_write_gap(ledger->ring, ledger->staging.count);
		WRITE_ONCE(ledger->ring, NULL);
	}
	nmt_ledger_unlock(ledger);
}

/* Keeps the counts that go on across an exec. */
static void tracee_carry_over(struct nmt_tracee *tracee)
{
	struct nmt_ledger *ledger = &tracee->space->ledger;

	nmt_ledger_lock(ledger);
	tracee->sequence = ledger->sequence;
	tracee->lost_events += ledger->lost_events;
	tracee->repaired_bytes += ledger->repaired_bytes;
	nmt_ledger_unlock(ledger);
}

static void tracee_join_space(struct nmt_tracee *tracee, struct nmt_space *space)
{
	struct nmt_ledger *ledger = &space->ledger;

	tracee->borrowed = space->owners++;
	nmt_ledger_lock(ledger);
	if (!tracee->borrowed) {
		WRITE_ONCE(space->tracee_id, tracee->id);
		WRITE_ONCE(space->uid, tracee->identity.uid);
		ledger->sequence = max(ledger->sequence, tracee->sequence);
		/* The level may have changed during the fork or exec that made the space. */
		nmt_space_set_level(space, tracee->level, tracee->flags);
	}
	if (!ledger->ring)
		WRITE_ONCE(ledger->ring, tracee->ring);
	/* The kernel places probes as the allocator is mapped, which a space bound late has missed. */
	if (tracee->probes && !space->malloc.probe_id && nmt_trust_is_imported(&ledger->trust))
		nmt_probe_set_adopt(tracee->probes, space);
	nmt_ledger_unlock(ledger);
}

void nmt_tracee_set_space(struct nmt_tracee *tracee, struct nmt_space *space)
{
	lockdep_assert_held(&nmt_tracees_lock);
	WARN_ON_ONCE(tracee->state != NMT_STATE_LIVE);
	if (tracee->space) {
		tracee_leave_space(tracee);
		if (!tracee->borrowed)
			tracee_carry_over(tracee);
		nmt_space_put(tracee->space);
	}
	tracee->space = nmt_space_get(space);
	if (space)
		tracee_join_space(tracee, space);
}

void nmt_tracee_end(struct nmt_tracee *tracee, u8 state)
{
	lockdep_assert_held(&nmt_tracees_lock);
	WARN_ON_ONCE(tracee->state != NMT_STATE_LIVE);
	hash_del_rcu(&tracee->by_pid);
	tracee_count_live(tracee, -1);
	tracee->ended_at = nmt_now();
	if (tracee->space)
		tracee_leave_space(tracee);
	nmt_probe_set_leave(tracee->probes);
	tracee->probes = NULL;
	/* A reader of events that sees this has seen them all. */
	smp_store_release(&tracee->state, state);
}

void nmt_tracee_keep(struct nmt_tracee *tracee)
{
	lockdep_assert_held(&nmt_tracees_lock);
	tracee->is_kept = true;
	list_add_tail_rcu(&tracee->exited, &nmt_exited_tracees);
	WRITE_ONCE(kept_count, kept_count + 1);
}

void nmt_tracee_unlist(struct nmt_tracee *tracee)
{
	lockdep_assert_held(&nmt_tracees_lock);
	if (!tracee->listed)
		return;
	if (tracee->state == NMT_STATE_LIVE)
		nmt_tracee_end(tracee, NMT_STATE_EXITED);
	if (tracee->is_kept) {
		list_del_rcu(&tracee->exited);
		WRITE_ONCE(kept_count, kept_count - 1);
	}
	rb_erase(&tracee->by_id, &by_id);
	tracee->listed = false;
	nmt_tracee_put(tracee);
}

struct nmt_probe_set *nmt_tracee_detach(struct nmt_tracee *tracee)
{
	struct nmt_probe_set *probes;

	nmt_tracee_wind_up(tracee);
	raw_spin_lock(&nmt_tracees_lock);
	probes = nmt_probe_set_use(tracee->probes);
	nmt_tracee_unlist(tracee);
	raw_spin_unlock(&nmt_tracees_lock);
	return probes;
}

void nmt_tracee_missed_child(struct nmt_tracee *parent)
{
	lockdep_assert_held(&nmt_tracees_lock);
	parent->degraded |= NMT_DEGRADED_CHILDREN;
	WRITE_ONCE(missed_children, missed_children + 1);
}

unsigned int nmt_tracees_live_count(void)
{
	return READ_ONCE(live_count);
}

unsigned int nmt_tracees_kept_count(void)
{
	return READ_ONCE(kept_count);
}

u64 nmt_tracees_missed_children(void)
{
	return READ_ONCE(missed_children);
}
