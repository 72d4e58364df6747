// SPDX-License-Identifier: GPL-2.0-only
/* Threads, followed children, exec and exit. */
#include <linux/oom.h>

#include "describe.h"
#include "fork.h"
#include "kept.h"
#include "probes.h"
#include "stack.h"
#include "tasks.h"
#include "vma.h"
#include "work.h"
#include "x86.h"

static struct nmt_proc *current_proc(void)
{
	return nmt_proc_find(task_tgid(current));
}

static struct nmt_proc *follower(void)
{
	struct nmt_proc *proc = current_proc();

	return proc && READ_ONCE(proc->flags) & NMT_ATTACH_FOLLOW ? proc : NULL;
}

void nmt_task_forking(struct mm_struct *old, struct mm_struct *mm)
{
	struct nmt_space *parent = nmt_space_find(old);
	struct nmt_proc *proc = parent ? follower() : NULL;

	if (proc && !(nmt_procs_have_room(true) && nmt_fork(parent, old, mm)))
		WRITE_ONCE(proc->fork_failed, true);
}

/* A stack of 0 stands for the one that the program started on. */
static void add_thread(struct nmt_space *space, const struct task_struct *task, u64 stack, u8 tag)
{
	struct nmt_thread *thread;

	nmt_space_lock(space, 0);
	thread = nmt_thread_add(&space->map, task->pid, stack, task->comm);
	if (thread && tag && tag <= space->map.tags.count) {
		thread->tag = tag;
		space->map.threads.tagged = true;
	}
	nmt_space_unlock(space);
}

static u8 current_tag(void)
{
	struct nmt_space *space = nmt_space_find(current->mm);
	u8 tag = 0;

	if (space) {
		raw_spin_lock(&space->lock);
		tag = nmt_stack_tag(space);
		raw_spin_unlock(&space->lock);
	}
	return tag;
}

/*
 * A child with no space is bound by the chores. That is no loss if its parent was attached in the
 * middle of the fork: the child's map is from before the attach too.
 */
static void follow(struct nmt_proc *parent, struct nmt_proc *proc, struct nmt_space *space)
{
	if (proc) {
		proc->parent_id = parent->id;
		proc->root_id = parent->root_id;
	}
	if (!proc || nmt_proc_list(proc)) {
		nmt_procs_missed_child(parent);
		return;
	}
	proc->probes = nmt_probes_inherit(parent->probes, space);
	if (space)
		nmt_proc_set_space(proc, space);
	else if (READ_ONCE(parent->fork_failed) || parent->lost_events)
		proc->lost_events++;
}

static void add_process(struct task_struct *child, struct nmt_space *space)
{
	struct nmt_proc *parent = follower(), *proc = NULL;

	if (!parent && !space)
		return;
	if (parent)
		proc = nmt_proc_new(child, READ_ONCE(parent->level), READ_ONCE(parent->flags),
				    parent->account, 0);
	raw_spin_lock(&nmt_procs_lock);
	space = nmt_space_find(child->mm); /* under this lock it stays open */
	if (parent && parent->listed && !nmt_proc_find(task_tgid(child)))
		follow(parent, proc, space);
	if (space && !space->owners)
		nmt_space_close(space);
	raw_spin_unlock(&nmt_procs_lock);
	nmt_proc_put(proc);
}

void nmt_task_created(struct task_struct *child)
{
	struct nmt_space *space = nmt_space_find(child->mm);
	u64 stack = user_stack_pointer(task_pt_regs(child));

	if (!child->mm)
		return;
	if (!thread_group_leader(child)) {
		if (space && stack) /* the kernel's own workers have none */
			add_thread(space, child, stack, 0);
		return;
	}
	if (space && child->mm != current->mm)
		add_thread(space, child, stack, current_tag());
	add_process(child, space);
}

void nmt_task_exec(struct file *program)
{
	struct nmt_record draft = {
		.op = NMT_OP_EXEC,
		.tid = current->pid,
		.time = nmt_now(),
	};
	struct nmt_proc *proc = current_proc();
	struct nmt_space *space;

	if (!proc)
		return;
	space = nmt_space_new(current->mm, READ_ONCE(proc->level), proc->account, 0);
	if (space)
		space->exe = nmt_file_name(space->map.account, program, 0);
	raw_spin_lock(&nmt_procs_lock);
	if (proc->state == NMT_STATE_LIVE) {
		if (space)
			nmt_space_open(space);
		nmt_identify(current, &proc->identity);
		nmt_proc_set_space(proc, space);
		proc->execs++;
		proc->lost_events += !space;
	}
	raw_spin_unlock(&nmt_procs_lock);
	if (!space) {
		nmt_chores_request();
		return;
	}
	add_thread(space, current, 0, 0);
	nmt_space_lock(space, 0);
	nmt_staging_add(&space->map, &draft);
	nmt_space_unlock(space);
	nmt_space_put(space);
}

/* Threads that die with their process stay as they were: their stacks were no leak. */
static void end_thread(struct nmt_space *space, bool with_process)
{
	struct nmt_thread *thread;

	raw_spin_lock(&space->lock);
	thread = nmt_thread_find(&space->map.threads, current->pid);
	if (thread) {
		memcpy(thread->name, current->comm, NMT_NAME_SIZE - 1);
		if (!with_process)
			nmt_thread_end(&space->map, thread);
	}
	raw_spin_unlock(&space->lock);
}

static void end_process(struct nmt_proc *proc)
{
	const struct signal_struct *signal = current->signal;
	int status = signal->flags & SIGNAL_GROUP_EXIT ? signal->group_exit_code :
							 current->exit_code;
	struct nmt_name *cgroup = nmt_task_cgroup(current, proc->account, 0);
	bool oom = tsk_is_oom_victim(current) && status == SIGKILL;

	raw_spin_lock(&nmt_procs_lock);
	if (proc->state == NMT_STATE_LIVE) {
		nmt_identify(current, &proc->identity);
		swap(proc->cgroup, cgroup);
		proc->exit_status = status;
		nmt_proc_stop(proc, oom ? NMT_STATE_OOM_KILLED : NMT_STATE_EXITED);
		if (proc->space && !(proc->borrowed && proc->space->owners))
			nmt_kept_add(proc);
		else
			nmt_proc_unlist(proc);
	}
	raw_spin_unlock(&nmt_procs_lock);
	nmt_name_put(cgroup);
}

/* Before 6.1.142 and 6.12.35 the task has let go of its mm by now. */
void nmt_task_exit(void)
{
	const bool last = !atomic_read(&current->signal->live);
	struct nmt_space *space = nmt_space_find(current->mm);
	struct nmt_proc *proc = current_proc();

	if (space && last && proc)
		nmt_space_last_look(space);
	if (!current->mm && proc)
		space = READ_ONCE(proc->space);
	if (space)
		end_thread(space, last || current->signal->flags & SIGNAL_GROUP_EXIT);
	if (last && proc)
		end_process(proc);
}
