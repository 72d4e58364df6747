// SPDX-License-Identifier: GPL-2.0
/* Threads, followed children, exec and exit. The static functions need rcu_read_lock(). */
#include <linux/oom.h>

#include "fork.h"
#include "sync/count.h"
#include "target/charges.h"
#include "target/exited.h"
#include "target/probe_set.h"
#include "target/promotion.h"
#include "target/standing.h"
#include "target/swaps.h"
#include "tasks.h"

static struct nmt_tracee *current_tracee(void)
{
	return nmt_tracee_find(task_tgid(current));
}

/* Returns the current tracee if its children are to be followed, or NULL. */
static struct nmt_tracee *current_followed_tracee(void)
{
	struct nmt_tracee *tracee = current_tracee();

	return tracee && READ_ONCE(tracee->flags) & NMT_ATTACH_FOLLOW ? tracee : NULL;
}

void nmt_task_forking(struct mm_struct *old, struct mm_struct *mm)
{
	struct nmt_tracee *tracee;
	struct nmt_space *parent;

	rcu_read_lock();
	parent = nmt_space_find(old);
	tracee = parent ? current_followed_tracee() : NULL;
	if (tracee && !(nmt_tracees_have_room_for_child(tracee) && nmt_fork_space(parent, old, mm)))
		WRITE_ONCE(tracee->child_lacked_space, true);
	rcu_read_unlock();
}

static void space_add_thread(struct nmt_space *space, const struct task_struct *task, u64 stack,
			     u8 tag)
{
	struct nmt_ledger *ledger = &space->ledger;
	struct nmt_thread *thread = NULL;

	nmt_ledger_lock_stocked(ledger, NMT_NEED_THREADS, 0);
	if (!ledger->closed)
		thread = nmt_thread_add(ledger, task->pid, stack, task->comm);
	if (thread && tag && tag <= ledger->tags.count) {
		thread->tag = tag;
		WRITE_ONCE(ledger->threads.tagged, true);
	}
	nmt_ledger_unlock(ledger);
}

static u8 current_thread_tag(void)
{
	struct nmt_space *space = nmt_space_find(current->mm);
	u8 tag = 0;

	if (space) {
		nmt_ledger_lock(&space->ledger);
		tag = nmt_thread_tag(&space->ledger.threads, current->pid);
		nmt_ledger_unlock(&space->ledger);
	}
	return tag;
}

/*
 * A child shares its parent's probe set only if its space has had the set's id since the fork.
 * Otherwise it may have missed the probe on free, and every block would look like a leak.
 */
static void child_inherit_probes(struct nmt_tracee *child, const struct nmt_tracee *parent,
				 struct nmt_space *space)
{
	const u64 probe_id = READ_ONCE(space->malloc.probe_id);
	struct nmt_probe_set *set = parent->probes;

	lockdep_assert_held(&nmt_tracees_lock);
	if (set && !set->failed && probe_id == set->id)
		child->probes = nmt_probe_set_use(set);
	else if (probe_id && !space->owners)
		nmt_probe_set_disown(space, probe_id, NMT_DEGRADED_MALLOC_PARTIAL);
}

/*
 * Lists @child, which is NULL if there was no memory for it. One with no space is bound by the
 * housekeeping. That is no loss if its parent was attached in the middle of the fork, because the
 * child's map is then from before the attach too.
 */
static void child_follow(struct nmt_tracee *child, struct nmt_tracee *parent,
			 struct nmt_space *space)
{
	if (child) {
		child->parent_id = parent->id;
		child->root_id = parent->root_id;
		child->standing_id = parent->standing_id;
		child->sampling = parent->sampling;
	}
	if (!child || nmt_tracee_list(child)) {
		nmt_tracee_missed_child(parent);
		return;
	}
	if (space) {
		child_inherit_probes(child, parent, space);
		nmt_tracee_set_space(child, space);
	} else if (READ_ONCE(parent->child_lacked_space) || parent->lost_events) {
		child->lost_events++;
	}
}

/* Follows a new process if its parent asks for that, and otherwise closes any space made for it. */
static void process_created(struct task_struct *task, struct nmt_space *space)
{
	struct nmt_tracee *parent = current_followed_tracee(), *child = NULL;

	if (!parent && !space)
		return;
	if (parent)
		child = nmt_tracee_new(task, READ_ONCE(parent->level), READ_ONCE(parent->flags),
				       parent->account->budget, 0);
	raw_spin_lock(&nmt_tracees_lock);
	space = nmt_space_find(task->mm); /* under this lock it stays open */
	if (parent && parent->listed && !nmt_tracee_find(task_tgid(task)))
		child_follow(child, parent, space);
	if (space && !space->owners)
		nmt_space_close(space);
	raw_spin_unlock(&nmt_tracees_lock);
	nmt_tracee_put(child);
}

/* A child that is not followed gets a space that never opens, whose end puts the words back. */
static void child_inherit_swaps(struct task_struct *task, struct nmt_space *space)
{
	struct nmt_space *parent = nmt_space_find(current->mm), *brief = NULL;

	if (likely(!parent || !READ_ONCE(parent->swaps)))
		return;
	if (!space)
		brief = nmt_space_new(task->mm, NMT_LEVEL_SUMMARY, parent->ledger.account->budget,
				      0);
	if (space || brief)
		nmt_swaps_inherit(space ?: brief, parent);
	nmt_space_put(brief);
}

void nmt_task_created(struct task_struct *child)
{
	const u64 stack = user_stack_pointer(task_pt_regs(child));
	struct nmt_space *space;

	if (!child->mm)
		return;
	rcu_read_lock();
	space = nmt_space_find(child->mm);
	if (thread_group_leader(child)) {
		if (child->mm != current->mm)
			child_inherit_swaps(child, space);
		if (space && child->mm != current->mm)
			space_add_thread(space, child, stack, current_thread_tag());
		process_created(child, space);
	} else if (space && stack) { /* the kernel's own workers have none */
		space_add_thread(space, child, stack, 0);
	}
	rcu_read_unlock();
}

static void space_record_exec(struct nmt_space *space)
{
	struct nmt_record draft = { .op = NMT_OP_EXEC, .tid = current->pid, .time = nmt_now() };

	space_add_thread(space, current, 0, 0);
	nmt_ledger_lock_stocked(&space->ledger, NMT_NEED_RECORDS, 0);
	if (!space->ledger.closed)
		nmt_staging_add(&space->ledger, &draft);
	nmt_space_unlock_after_event(space);
}

static void tracee_exec(struct nmt_tracee *tracee, struct file *program)
{
	struct nmt_space *space =
		nmt_space_new(current->mm, READ_ONCE(tracee->level), tracee->account->budget, 0);
	bool live;

	if (space)
		space->exe = nmt_file_path(space->ledger.account, program, 0);
	nmt_tracee_wind_up(tracee);
	raw_spin_lock(&nmt_tracees_lock);
	live = tracee->state == NMT_STATE_LIVE;
	if (live) {
		if (space)
			nmt_space_open(space);
		nmt_task_identify(current, &tracee->identity);
		nmt_tracee_set_space(tracee, space);
		tracee->execs++;
		tracee->lost_events += !space;
	}
	raw_spin_unlock(&nmt_tracees_lock);
	if (!space)
		nmt_housekeeping_request(); /* it binds the tracee again */
	else if (live)
		space_record_exec(space);
	nmt_space_put(space);
}

void nmt_task_exec(struct file *program)
{
	struct nmt_tracee *tracee;

	rcu_read_lock();
	tracee = nmt_standing_pick_up(current_tracee());
	if (tracee)
		tracee_exec(tracee, program);
	rcu_read_unlock();
}

/* Threads that die with their process stay as they were, because their stacks were no leak. */
static void thread_exit(struct nmt_space *space, bool with_process)
{
	struct nmt_thread *thread;

	nmt_ledger_lock(&space->ledger);
	thread = nmt_thread_find(&space->ledger.threads, current->pid);
	if (thread) {
		memcpy(thread->name, current->comm, NMT_NAME_SIZE - 1);
		if (!with_process)
			nmt_thread_end(&space->ledger, thread);
	}
	nmt_ledger_unlock(&space->ledger);
}

/* A child of vfork leaves the space to its parent, also if it has just been detached. */
static bool tracee_is_alone_in(const struct nmt_tracee *tracee, const struct nmt_space *space)
{
	bool alone;

	raw_spin_lock(&nmt_tracees_lock);
	alone = tracee->state == NMT_STATE_LIVE && tracee->space == space && space->owners == 1;
	raw_spin_unlock(&nmt_tracees_lock);
	return alone;
}

static void tracee_exit(struct nmt_tracee *tracee)
{
	const struct signal_struct *signal = current->signal;
	const int status = signal->flags & SIGNAL_GROUP_EXIT ? signal->group_exit_code :
							       current->exit_code;
	const bool oom = tsk_is_oom_victim(current) && status == SIGKILL;
	struct nmt_name *cgroup = nmt_task_cgroup(current, tracee->account, NMT_FOR_RECORDS);
	struct nmt_space *space = nmt_space_find(current->mm);
	struct nmt_charges charges;

	nmt_charges_init(&charges);
	if (status == SIGKILL)
		nmt_charges_read(&charges);
	nmt_tracee_wind_up(tracee);
	if (space) {
		if (tracee_is_alone_in(tracee, space))
			nmt_count_at_exit(space);
		nmt_space_count_committed(space);
	}
	raw_spin_lock(&nmt_tracees_lock);
	if (tracee->state == NMT_STATE_LIVE) {
		nmt_task_identify(current, &tracee->identity);
		swap(tracee->cgroup, cgroup);
		tracee->charges = charges;
		tracee->exit_status = status;
		nmt_tracee_end(tracee, oom ? NMT_STATE_OOM_KILLED : NMT_STATE_EXITED);
		/* A vfork child that never got a space of its own has no last state. */
		if (tracee->space && !(tracee->borrowed && tracee->space->owners))
			nmt_exited_add(tracee);
		else
			nmt_tracee_unlist(tracee);
	}
	raw_spin_unlock(&nmt_tracees_lock);
	nmt_name_put(cgroup);
}

void nmt_task_exit(void)
{
	const bool last = !atomic_read(&current->signal->live);
	struct nmt_tracee *tracee;
	struct nmt_space *space;

	rcu_read_lock();
	tracee = current_tracee();
	space = nmt_space_find(current->mm);
	if (space)
		thread_exit(space, last || current->signal->flags & SIGNAL_GROUP_EXIT);
	if (last && tracee)
		tracee_exit(tracee);
	rcu_read_unlock();
}

void nmt_mm_exit(struct mm_struct *mm)
{
	struct nmt_space *space;

	rcu_read_lock();
	space = nmt_space_find(mm);
	if (space) {
		nmt_space_note_counters(space);
		nmt_space_close(space);
	}
	rcu_read_unlock();
}
