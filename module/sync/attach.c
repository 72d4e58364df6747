// SPDX-License-Identifier: GPL-2.0
/*
 * A tracee is listed first, so that the hooks see its exec or exit from then on. It is then bound to
 * the mm that it has, while exec_update_lock keeps that from changing.
 */
#include <linux/sched/mm.h>

#include "arch/task.h"
#include "attach.h"
#include "check.h"
#include "mmap_walk.h"
#include "target/probe_set.h"
#include "target/standing.h"
#include "target/swaps.h"

/* Returns the mm of any thread, since a leader that has exited before the others has none. */
static struct mm_struct *thread_group_mm(struct task_struct *task)
{
	struct task_struct *thread;
	struct mm_struct *mm = NULL;

	rcu_read_lock();
	for_each_thread(task, thread) {
		mm = get_task_mm(thread);
		if (mm)
			break;
	}
	rcu_read_unlock();
	return mm;
}

static void space_list_threads(struct nmt_space *space, struct task_struct *task)
{
	struct nmt_ledger *ledger = &space->ledger;
	struct task_struct *thread;

	rcu_read_lock();
	for_each_thread(task, thread) {
		const u64 stack = thread_group_leader(thread) ? 0 :
								nmt_arch_task_stack_pointer(thread);

		nmt_ledger_lock_stocked(ledger, NMT_NEED_THREADS, 0);
		if (!(READ_ONCE(thread->flags) & PF_EXITING) && !ledger->closed)
			nmt_thread_add(ledger, thread->pid, stack, thread->comm);
		nmt_ledger_unlock(ledger);
	}
	rcu_read_unlock();
}

static bool tracee_needs_binding(const struct nmt_tracee *tracee)
{
	lockdep_assert_held(&nmt_tracees_lock);
	return tracee->state == NMT_STATE_LIVE &&
	       (!tracee->space || nmt_space_is_closed(tracee->space));
}

static int tracee_bind_to(struct nmt_tracee *tracee, struct task_struct *task, struct mm_struct *mm)
{
	struct nmt_space *fresh, *space = NULL;

	fresh = nmt_space_new(mm, READ_ONCE(tracee->level), tracee->account->budget,
			      NMT_ALLOC_SLEEP);
	if (!fresh)
		return nmt_account_error(tracee->account);
	nmt_trust_init(&fresh->ledger.trust, 0);
	rcu_read_lock();
	raw_spin_lock(&nmt_tracees_lock);
	if (tracee_needs_binding(tracee)) {
		space = nmt_space_find(mm) ?: fresh;
		if (space == fresh)
			nmt_space_open(fresh);
		nmt_tracee_set_space(tracee, space);
	}
	raw_spin_unlock(&nmt_tracees_lock);
	rcu_read_unlock();
	if (space == fresh) {
		space_list_threads(fresh, task);
		/* The worker imports the map, unless the caller does so first. */
		nmt_ledger_lock(&fresh->ledger);
		nmt_space_queue_work(fresh);
		nmt_ledger_unlock(&fresh->ledger);
	}
	nmt_space_put(fresh);
	return 0;
}

int nmt_tracee_bind(struct nmt_tracee *tracee)
{
	struct task_struct *task;
	struct mm_struct *mm;
	bool needed;
	int error;

	raw_spin_lock(&nmt_tracees_lock);
	needed = tracee_needs_binding(tracee);
	raw_spin_unlock(&nmt_tracees_lock);
	if (!needed)
		return 0;
	task = get_pid_task(tracee->pid, PIDTYPE_TGID);
	if (!task)
		return -ESRCH;
	error = nmt_down_read_timeout(&task->signal->exec_update_lock);
	if (error)
		goto put_task;
	mm = thread_group_mm(task);
	error = mm ? tracee_bind_to(tracee, task, mm) : -ESRCH;
	up_read(&task->signal->exec_update_lock);
	if (mm)
		mmput_async(mm);
put_task:
	put_task_struct(task);
	return error;
}

struct nmt_space *nmt_tracee_bound_space(struct nmt_tracee *tracee)
{
	const int error = nmt_tracee_bind(tracee);

	/* If it has just ended, it has a last state, or else it is no longer tracked. */
	if (error && READ_ONCE(tracee->state) == NMT_STATE_LIVE)
		return ERR_PTR(error);
	return nmt_tracee_space(tracee) ?: ERR_PTR(-ENOENT);
}

void nmt_detach(struct nmt_tracee *tracee)
{
	struct nmt_space *space = nmt_tracee_space(tracee);

	nmt_probe_set_leave_and_wait(nmt_tracee_detach(tracee));
	/* The space's worker would do this too, but only after the caller has been told. */
	if (space && nmt_space_is_closed(space))
		nmt_swaps_undo(space);
	nmt_space_put(space);
}

void nmt_detach_all(void)
{
	struct nmt_tracee_walk walk = {};

	nmt_standing_remove_all();
	while (nmt_tracee_walk(&walk))
		nmt_probe_set_leave(nmt_tracee_detach(walk.tracee));
}

/* A member can fork meanwhile. Its child gets a higher id, and so is met later. */
int nmt_detach_cgroup(struct nmt_cgroup *request)
{
	const int error = nmt_standing_remove(request);
	struct nmt_tracee *tracee;
	u64 id = 0;

	while (!error && !fatal_signal_pending(current) && (tracee = nmt_tracee_after(id))) {
		id = tracee->id;
		if (READ_ONCE(tracee->standing_id) == request->id)
			nmt_detach(tracee);
		nmt_tracee_put(tracee);
		cond_resched();
	}
	return error;
}

/* Returns a tracee that is not listed yet, in the budget of the task's standing cgroup if it has one. */
static struct nmt_tracee *attach_new_tracee(struct task_struct *task)
{
	struct nmt_account *pin = NULL;
	struct nmt_standing *standing;
	struct nmt_tracee *tracee;

	rcu_read_lock();
	standing = nmt_standing_of(task, NMT_ALLOC_SLEEP);
	if (standing)
		pin = nmt_account_open(standing->account->budget, 0);
	rcu_read_unlock();
	tracee = nmt_tracee_new(task, NMT_LEVEL_DETAIL, 0, pin ? pin->budget : NULL,
				NMT_ALLOC_SLEEP);
	if (pin)
		nmt_account_close(pin);
	return tracee;
}

static void attach_enrol(struct nmt_tracee *tracee, struct task_struct *task)
{
	struct nmt_standing *standing;

	rcu_read_lock();
	standing = nmt_standing_of(task, NMT_ALLOC_SLEEP);
	raw_spin_lock(&nmt_tracees_lock);
	if (standing)
		nmt_standing_enrol(standing, tracee);
	raw_spin_unlock(&nmt_tracees_lock);
	rcu_read_unlock();
}

/* Returns the task's tracee, which is listed if it was not, with a reference; or an error. */
static struct nmt_tracee *attach_begin(struct task_struct *task, struct nmt_attach *request)
{
	struct nmt_tracee *fresh, *tracee;
	int error = 0;

	fresh = attach_new_tracee(task);
	if (!fresh)
		return ERR_PTR(nmt_account_error(NULL));
	raw_spin_lock(&nmt_tracees_lock);
	tracee = nmt_tracee_find(fresh->pid) ?: fresh;
	request->created = tracee == fresh;
	if (tracee == fresh)
		error = fresh->pid ? nmt_tracee_list(fresh) : -ESRCH;
	if (!error) {
		refcount_inc(&tracee->refs);
		tracee->attaching++;
		WRITE_ONCE(tracee->flags, tracee->flags | request->flags);
		WRITE_ONCE(tracee->level, request->level ?: tracee->level);
	}
	raw_spin_unlock(&nmt_tracees_lock);
	nmt_tracee_put(fresh);
	return error ? ERR_PTR(error) : tracee;
}

/* A tracee that was not followed is unlisted again if every attach to it has failed. */
static void attach_end(struct nmt_tracee *tracee, bool succeeded)
{
	raw_spin_lock(&nmt_tracees_lock);
	tracee->attached |= succeeded;
	if (!--tracee->attaching && !tracee->attached && !tracee->parent_id)
		nmt_tracee_unlist(tracee);
	raw_spin_unlock(&nmt_tracees_lock);
	nmt_tracee_put(tracee);
}

/* Whatever cannot be done here, because the process is stuck, the worker does when it can. */
static void attach_read_map(struct nmt_space *space, const struct nmt_tracee *tracee)
{
	nmt_ledger_lock(&space->ledger);
	nmt_space_set_level(space, READ_ONCE(tracee->level), READ_ONCE(tracee->flags));
	nmt_ledger_unlock(&space->ledger);
	if (mutex_lock_killable(&space->mutex))
		return;
	if (nmt_code_view_staleness(&space->code))
		nmt_space_check(space);
	else
		nmt_space_import(space);
	mutex_unlock(&space->mutex);
}

static int attach_task(struct task_struct *task, struct nmt_attach *request)
{
	struct nmt_tracee *tracee = attach_begin(task, request);
	struct nmt_space *space = ERR_PTR(-ESRCH);

	if (IS_ERR(tracee))
		return PTR_ERR(tracee);
	request->id = tracee->id;
	attach_enrol(tracee, task);
	nmt_tracee_limit_budget(tracee);
	/* The last thread lowers the count and then looks for the tracee: one of us sees the other. */
	smp_mb();
	if (atomic_read(&task->signal->live))
		space = nmt_tracee_bound_space(tracee);
	if (!IS_ERR(space)) {
		attach_read_map(space, tracee);
		nmt_space_put(space);
	}
	attach_end(tracee, !IS_ERR(space));
	/* A detach that comes before the map is no different from one that comes just after. */
	if (space == ERR_PTR(-ENOENT))
		return atomic_read(&task->signal->live) ? 0 : -ESRCH;
	return PTR_ERR_OR_ZERO(space);
}

int nmt_attach(struct nmt_attach *request)
{
	struct task_struct *task;
	int error;

	rcu_read_lock();
	task = get_pid_task(find_vpid(request->pid), PIDTYPE_PID);
	rcu_read_unlock();
	if (!task)
		return -ESRCH;
	error = task->flags & PF_KTHREAD ? -ENXIO : attach_task(task, request);
	put_task_struct(task);
	return error;
}
