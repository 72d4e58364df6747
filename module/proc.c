// SPDX-License-Identifier: GPL-2.0-only
/* The list of procs, and the ties between a proc and its space. */
#include <linux/hashtable.h>
#include <linux/pid_namespace.h>

#include "describe.h"
#include "kept.h"
#include "params.h"
#include "probes.h"
#include "proc.h"
#include "work.h"

DEFINE_RAW_SPINLOCK(nmt_procs_lock);

static DEFINE_HASHTABLE(by_pid, 10);
static struct rb_root by_id;
static u64 last_id, missed_children;
static unsigned int live_count;
static LLIST_HEAD(graveyard);

struct nmt_proc *nmt_proc_new(struct task_struct *task, u8 level, u32 flags,
			      struct nmt_account *relative, unsigned int how)
{
	struct nmt_account *account = nmt_account_new(relative, how);
	struct nmt_proc *proc = account ? nmt_alloc(account, sizeof(*proc), how) : NULL;

	if (account)
		nmt_account_put(account); /* the proc's own memory keeps it */
	if (!proc)
		return NULL;
	*proc = (struct nmt_proc){
		.pid = get_task_pid(task, PIDTYPE_TGID),
		.started_at = nmt_now(),
		.account = account,
		.state = NMT_STATE_LIVE,
		.level = level,
		.flags = flags,
	};
	refcount_set(&proc->refs, 1);
	INIT_LIST_HEAD(&proc->kept);
	nmt_identify(task, &proc->identity);
	return proc;
}

static struct nmt_proc *get(struct nmt_proc *proc)
{
	if (proc)
		refcount_inc(&proc->refs);
	return proc;
}

void nmt_proc_put(struct nmt_proc *proc)
{
	if (proc && refcount_dec_and_test(&proc->refs)) {
		llist_add(&proc->grave, &graveyard);
		nmt_chores_request();
	}
}

bool nmt_procs_reap(void)
{
	struct llist_node *dead = llist_del_all(&graveyard);
	struct nmt_proc *proc, *next;

	if (!dead)
		return false;
	synchronize_rcu(); /* for hooks that found one of them while it was live */
	llist_for_each_entry_safe(proc, next, dead, grave) {
		nmt_space_put(proc->space);
		nmt_name_put(proc->cgroup);
		put_pid(proc->pid);
		nmt_free(proc->account, proc, sizeof(*proc));
		cond_resched();
	}
	return true;
}

struct nmt_proc *nmt_proc_find(const struct pid *pid)
{
	struct nmt_proc *proc;

	hash_for_each_possible_rcu(by_pid, proc, hash, (unsigned long)pid,
				   lockdep_is_held(&nmt_procs_lock))
		if (proc->pid == pid)
			return proc;
	return NULL;
}

static struct nmt_proc *proc_of(const struct rb_node *node)
{
	return rb_entry(node, struct nmt_proc, node);
}

struct nmt_proc *nmt_proc_next(u64 id)
{
	struct nmt_proc *found = NULL;
	const struct rb_node *node;

	raw_spin_lock(&nmt_procs_lock);
	for (node = by_id.rb_node; node;) {
		if (proc_of(node)->id > id) {
			found = proc_of(node);
			node = node->rb_left;
		} else {
			node = node->rb_right;
		}
	}
	get(found);
	raw_spin_unlock(&nmt_procs_lock);
	return found;
}

struct nmt_proc *nmt_proc_get(u64 id)
{
	struct nmt_proc *proc = nmt_proc_next(id - 1);

	if (proc && proc->id == id)
		return proc;
	nmt_proc_put(proc);
	return NULL;
}

bool nmt_proc_walk(struct nmt_proc_walk *walk)
{
	u64 id = walk->proc ? walk->proc->id : 0;

	if (!id)
		walk->last_id = READ_ONCE(last_id);
	nmt_proc_put(walk->proc);
	cond_resched();
	walk->proc = id < walk->last_id ? nmt_proc_next(id) : NULL;
	return walk->proc;
}

/* A zombie's last state counts; that of an earlier holder of a live process's pid does not. */
struct nmt_proc *nmt_proc_by_pid(pid_t number)
{
	struct task_struct *task;
	struct nmt_proc *proc;
	struct pid *pid;

	rcu_read_lock();
	task = pid_task(find_vpid(number), PIDTYPE_PID);
	pid = task ? get_task_pid(task, PIDTYPE_TGID) : NULL;
	raw_spin_lock(&nmt_procs_lock);
	proc = get(nmt_proc_find(pid) ?: nmt_kept_find(pid, number));
	raw_spin_unlock(&nmt_procs_lock);
	rcu_read_unlock();
	put_pid(pid);
	return proc ?: ERR_PTR(pid ? -ENOENT : -ESRCH);
}

struct nmt_space *nmt_proc_space(struct nmt_proc *proc)
{
	struct nmt_space *space;

	raw_spin_lock(&nmt_procs_lock);
	space = nmt_space_get(proc->space);
	raw_spin_unlock(&nmt_procs_lock);
	return space;
}

static bool id_less(struct rb_node *a, const struct rb_node *b)
{
	return proc_of(a)->id < proc_of(b)->id;
}

/* Followed children leave an eighth of the places to processes that someone asks for. */
bool nmt_procs_have_room(bool for_child)
{
	unsigned int limit = nmt_limit(max_processes);

	return nmt_procs_live() < limit - (for_child ? limit / 8 : 0);
}

int nmt_proc_list(struct nmt_proc *proc)
{
	lockdep_assert_held(&nmt_procs_lock);
	if (!nmt_procs_have_room(proc->parent_id))
		return -ENOSPC;
	proc->id = ++last_id;
	proc->root_id = proc->root_id ?: proc->id;
	proc->listed = true;
	rb_add(&get(proc)->node, &by_id, id_less);
	hash_add_rcu(by_pid, &proc->hash, (unsigned long)proc->pid);
	live_count++;
	nmt_chores_request();
	return 0;
}

/* The last transitions go to the proc's feed first, as far as one batch takes them. */
static void leave(struct nmt_proc *proc)
{
	struct nmt_space *space = proc->space;
	unsigned int budget = NMT_BATCH;

	raw_spin_lock(&space->lock);
	if (proc->feed && space->map.feed == proc->feed) {
		nmt_promote(&space->map, &budget, false);
		space->map.feed = NULL;
	}
	raw_spin_unlock(&space->lock);
	if (!--space->owners)
		nmt_space_close(space);
}

static void carry_over(struct nmt_proc *proc)
{
	struct nmt_space *space = proc->space;

	raw_spin_lock(&space->lock);
	proc->sequence = space->map.sequence;
	proc->lost_events += space->map.lost_events;
	proc->repaired_bytes += space->map.repaired_bytes;
	raw_spin_unlock(&space->lock);
}

static void join(struct nmt_proc *proc, struct nmt_space *space)
{
	proc->borrowed = space->owners++;
	raw_spin_lock(&space->lock);
	if (!proc->borrowed) {
		space->process_id = proc->id;
		space->uid = proc->identity.uid;
		space->map.sequence = max(space->map.sequence, proc->sequence);
		nmt_space_set_level(space, proc->level); /* it may have changed during a fork */
	}
	if (!space->map.feed)
		space->map.feed = proc->feed;
	if (proc->probes && !space->malloc.probe_id)
		nmt_probes_adopt(proc->probes, space);
	raw_spin_unlock(&space->lock);
}

void nmt_proc_set_space(struct nmt_proc *proc, struct nmt_space *space)
{
	lockdep_assert_held(&nmt_procs_lock);
	if (proc->space) {
		leave(proc);
		if (!proc->borrowed)
			carry_over(proc);
		nmt_space_put(proc->space);
	}
	WRITE_ONCE(proc->space, nmt_space_get(space));
	if (space)
		join(proc, space);
}

void nmt_proc_stop(struct nmt_proc *proc, u8 state)
{
	lockdep_assert_held(&nmt_procs_lock);
	hash_del_rcu(&proc->hash);
	live_count--;
	proc->ended_at = nmt_now();
	if (proc->space)
		leave(proc);
	nmt_probes_put(proc->probes);
	proc->probes = NULL;
	/* A reader of events that sees this has seen them all. */
	smp_store_release(&proc->state, state);
	nmt_chores_request();
}

void nmt_proc_unlist(struct nmt_proc *proc)
{
	lockdep_assert_held(&nmt_procs_lock);
	if (!proc->listed)
		return;
	if (proc->state == NMT_STATE_LIVE)
		nmt_proc_stop(proc, NMT_STATE_EXITED);
	nmt_kept_remove(proc);
	rb_erase(&proc->node, &by_id);
	proc->listed = false;
	nmt_proc_put(proc);
}

s32 nmt_visible_tid(s32 tid)
{
	if (!tid || task_active_pid_ns(current) == &init_pid_ns)
		return tid;
	rcu_read_lock();
	tid = pid_vnr(find_pid_ns(tid, &init_pid_ns));
	rcu_read_unlock();
	return tid;
}

unsigned int nmt_procs_live(void)
{
	return READ_ONCE(live_count);
}

void nmt_procs_missed_child(struct nmt_proc *parent)
{
	lockdep_assert_held(&nmt_procs_lock);
	parent->degraded |= NMT_DEGRADED_CHILDREN;
	missed_children++;
}

u64 nmt_procs_missed(void)
{
	return READ_ONCE(missed_children);
}
