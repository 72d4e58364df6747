// SPDX-License-Identifier: GPL-2.0-only
/*
 * A proc is listed first, so that the hooks see its exec or exit from then on, and is then bound to
 * the mm that it has while exec_update_lock keeps that from changing.
 */
#include <linux/sched/mm.h>

#include "attach.h"
#include "check.h"
#include "slice.h"
#include "x86.h"

/* A leader that has exited before its threads has no mm. */
static struct mm_struct *group_mm(struct task_struct *task)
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

static void list_threads(struct nmt_space *space, struct task_struct *task)
{
	struct task_struct *thread;

	rcu_read_lock();
	for_each_thread(task, thread) {
		u64 stack = thread_group_leader(thread) ? 0 : nmt_task_stack_pointer(thread);

		nmt_space_lock(space, 0);
		if (!(READ_ONCE(thread->flags) & PF_EXITING))
			nmt_thread_add(&space->map, thread->pid, stack, thread->comm);
		nmt_space_unlock(space);
	}
	rcu_read_unlock();
}

static bool is_bound(const struct nmt_proc *proc)
{
	return proc->state != NMT_STATE_LIVE || (proc->space && !READ_ONCE(proc->space->closed));
}

static int bind_to(struct nmt_proc *proc, struct task_struct *task, struct mm_struct *mm)
{
	struct nmt_space *fresh =
		nmt_space_new(mm, READ_ONCE(proc->level), proc->account, NMT_ALLOC_SLEEP);
	struct nmt_space *space = NULL;

	if (!fresh)
		return nmt_account_error(NULL);
	fresh->map.imported_to = 0;
	rcu_read_lock();
	raw_spin_lock(&nmt_procs_lock);
	if (!is_bound(proc)) {
		space = nmt_space_find(mm) ?: fresh;
		if (space == fresh)
			nmt_space_open(fresh);
		nmt_proc_set_space(proc, space);
	}
	raw_spin_unlock(&nmt_procs_lock);
	rcu_read_unlock();
	if (space == fresh)
		list_threads(fresh, task);
	nmt_space_put(fresh);
	return 0;
}

static int bind(struct nmt_proc *proc)
{
	struct task_struct *task = get_pid_task(proc->pid, PIDTYPE_TGID);
	struct mm_struct *mm = NULL;
	int error;

	if (!task)
		return -ESRCH;
	error = nmt_down_read_timeout(&task->signal->exec_update_lock);
	if (!error) {
		mm = group_mm(task);
		error = mm ? bind_to(proc, task, mm) : -ESRCH;
		up_read(&task->signal->exec_update_lock);
	}
	if (mm)
		mmput_async(mm);
	put_task_struct(task);
	return error;
}

static int bind_if_needed(struct nmt_proc *proc)
{
	bool bound;

	raw_spin_lock(&nmt_procs_lock);
	bound = is_bound(proc);
	raw_spin_unlock(&nmt_procs_lock);
	return bound ? 0 : bind(proc);
}

struct nmt_space *nmt_bound_space(struct nmt_proc *proc)
{
	int error = bind_if_needed(proc);

	/* If it has just ended, it has a last state, or else it is no longer tracked. */
	if (error && READ_ONCE(proc->state) == NMT_STATE_LIVE)
		return ERR_PTR(error);
	return nmt_proc_space(proc) ?: ERR_PTR(-ENOENT);
}

bool nmt_bind_all(void)
{
	struct nmt_proc_walk walk = {};
	bool all = true;

	while (nmt_proc_walk(&walk))
		if (!READ_ONCE(walk.proc->space) && bind_if_needed(walk.proc))
			all = false;
	return all;
}

void nmt_detach(struct nmt_proc *proc)
{
	raw_spin_lock(&nmt_procs_lock);
	nmt_proc_unlist(proc);
	raw_spin_unlock(&nmt_procs_lock);
}

void nmt_detach_all(void)
{
	struct nmt_proc_walk walk = {};

	while (nmt_proc_walk(&walk))
		nmt_detach(walk.proc);
}

/* Returns a reference to the task's proc, or an error. */
static struct nmt_proc *enlist(struct task_struct *task, struct nmt_attach *request)
{
	struct nmt_proc *fresh = nmt_proc_new(task, NMT_LEVEL_DETAIL, 0, NULL, NMT_ALLOC_SLEEP),
			*proc;
	int error = 0;

	if (!fresh)
		return ERR_PTR(nmt_account_error(NULL));
	raw_spin_lock(&nmt_procs_lock);
	proc = nmt_proc_find(fresh->pid) ?: fresh;
	request->created = proc == fresh;
	if (proc == fresh)
		error = fresh->pid ? nmt_proc_list(fresh) : -ESRCH;
	if (!error) {
		refcount_inc(&proc->refs);
		proc->flags |= request->flags;
		WRITE_ONCE(proc->level, request->level ?: proc->level);
	}
	raw_spin_unlock(&nmt_procs_lock);
	nmt_proc_put(fresh);
	return error ? ERR_PTR(error) : proc;
}

/* Whatever is not done here, because the process is stuck, the worker does when it can. */
static void read_map(struct nmt_space *space, u8 level)
{
	bool needs_code;

	raw_spin_lock(&space->lock);
	nmt_space_set_level(space, level);
	needs_code = space->raises;
	nmt_space_kick(space);
	raw_spin_unlock(&space->lock);
	if (mutex_lock_killable(&space->mutex))
		return;
	if (needs_code)
		nmt_check(space);
	else
		nmt_import(space);
	mutex_unlock(&space->mutex);
}

static int attach_task(struct task_struct *task, struct nmt_attach *request)
{
	struct nmt_space *space = ERR_PTR(-ESRCH);
	struct nmt_proc *proc = enlist(task, request);

	if (IS_ERR(proc))
		return PTR_ERR(proc);
	/* The last thread lowers the count and then looks for the proc: one of us sees the other. */
	smp_mb();
	if (atomic_read(&task->signal->live))
		space = nmt_bound_space(proc);
	if (!IS_ERR(space)) {
		read_map(space, READ_ONCE(proc->level));
		nmt_space_put(space);
	} else if (request->created) {
		nmt_detach(proc);
	}
	request->id = proc->id;
	nmt_proc_put(proc);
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
