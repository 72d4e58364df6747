// SPDX-License-Identifier: GPL-2.0
/*
 * An exit only joins the list, and the housekeeping decides what goes: the last state that is least
 * likely to be asked for. The newest quarter is spared, so that a store full of old OOM kills still
 * has room for the command that just ran. No state is dropped for being too large by itself, and no
 * OOM kill is ever dropped for its size: those are folded instead. systemd-oomd, earlyoom and the
 * kubelet kill with a plain SIGKILL, so that counts as such a kill too, one rank lower.
 */
#include <linux/pid_namespace.h>
#include <linux/sizes.h>

#include "exited.h"
#include "ledger/fold.h"
#include "params.h"
#include "promotion.h"
#include "waiting_stacks.h"

#define MAX_KEPT 1024U
/* A folded state keeps one region and one site for each so many bytes of the store's limit. */
#define BYTES_PER_KEPT_ITEM 4096
#define MIN_KEPT_ITEMS 64
#define MAX_KEPT_ITEMS 2048
/* In one run of the housekeeping. */
#define MAX_CROWDED_BUDGETS 8
/* A child that never reached this size was not killed for its memory. */
#define MIN_KILLED_CHILD SZ_4M

enum exited_rank {
	RANK_CHILD,
	RANK_CRASHED_CHILD,
	RANK_ATTACHED,
	RANK_KILLED,
	RANK_OOM_KILLED,
};

/* What one pass over the store has found. It holds a reference to each tracee. */
struct store_survey {
	const struct nmt_budget *budget; /* if set, only its last states count; only ever compared */
	s64 limit;
	s64 bytes;
	struct nmt_tracee *least_worth; /* outside the newest quarter */
	struct nmt_tracee *largest; /* of those that folding would make smaller */
	struct nmt_tracee *oldest_not_killed;
};

static atomic64_t evictions;

static unsigned int store_max_count(void)
{
	return min(nmt_limit(max_kept), MAX_KEPT);
}

static u32 store_items_to_keep(const struct store_survey *survey)
{
	return clamp_t(s64, survey->limit / BYTES_PER_KEPT_ITEM, MIN_KEPT_ITEMS, MAX_KEPT_ITEMS);
}

static enum exited_rank exited_rank(const struct nmt_tracee *tracee)
{
	const int signal = tracee->exit_status & 0x7f;

	if (tracee->state == NMT_STATE_OOM_KILLED)
		return RANK_OOM_KILLED;
	if (signal == SIGKILL && (!tracee->parent_id ||
				  READ_ONCE(tracee->space->last.peak_resident) >= MIN_KILLED_CHILD))
		return RANK_KILLED;
	/* A health check enters its container from outside, every few seconds. */
	if (!tracee->parent_id && !tracee->picked_up)
		return RANK_ATTACHED;
	return signal && sig_kernel_coredump(signal) ? RANK_CRASHED_CHILD : RANK_CHILD;
}

/*
 * Among children the smallest is worth least, and so it is among plain kills, which have other causes
 * too. Otherwise a rank's worth is equal, and the oldest goes.
 */
static u64 exited_worth(const struct nmt_tracee *tracee)
{
	const enum exited_rank rank = exited_rank(tracee);
	const bool by_size = rank < RANK_ATTACHED || rank == RANK_KILLED;

	return (u64)rank << 60 | (by_size ? READ_ONCE(tracee->space->last.peak_resident) : 0);
}

/* A space counts once it has shrunk. Its worker then asks for the housekeeping again. */
static s64 exited_bytes(const struct nmt_tracee *tracee)
{
	const struct nmt_space *space = tracee->space;

	return READ_ONCE(space->shrunk) ? atomic_long_read(&space->ledger.account->bytes) : 0;
}

static void exited_evict(struct nmt_tracee *tracee)
{
	lockdep_assert_held(&nmt_tracees_lock);
	if (tracee->listed)
		atomic64_inc(&evictions);
	nmt_tracee_unlist(tracee);
}

void nmt_exited_add(struct nmt_tracee *tracee)
{
	const unsigned int count = nmt_tracees_kept_count();

	/* This bounds the store even if the housekeeping never gets to run. */
	if (count >= (exited_rank(tracee) >= RANK_KILLED ? 4 : 2) * MAX_KEPT)
		exited_evict(tracee);
	else
		nmt_tracee_keep(tracee);
}

static struct nmt_tracee *tracee_try_get(struct nmt_tracee *tracee)
{
	return tracee && refcount_inc_not_zero(&tracee->refs) ? tracee : NULL;
}

static void store_survey(struct store_survey *survey)
{
	const unsigned int count = nmt_tracees_kept_count(), keep = store_items_to_keep(survey);
	const unsigned int spared = DIV_ROUND_UP(min(count, store_max_count()), 4);
	struct nmt_tracee *tracee, *least = NULL, *largest = NULL, *not_killed = NULL;
	unsigned int place = 0;

	survey->bytes = 0;
	rcu_read_lock();
	list_for_each_entry_rcu(tracee, &nmt_exited_tracees, exited) {
		const s64 bytes = exited_bytes(tracee);

		if (place++ == count)
			break;
		if (survey->budget && tracee->account->budget != survey->budget)
			continue;
		survey->bytes += bytes;
		if (place + spared <= count &&
		    (!least || exited_worth(tracee) < exited_worth(least)))
			least = tracee;
		if (bytes && nmt_ledger_can_fold(&tracee->space->ledger, keep) &&
		    (!largest || bytes > exited_bytes(largest)))
			largest = tracee;
		if (!not_killed && exited_rank(tracee) < RANK_KILLED)
			not_killed = tracee;
	}
	survey->least_worth = tracee_try_get(least);
	survey->largest = tracee_try_get(largest);
	survey->oldest_not_killed = tracee_try_get(not_killed);
	rcu_read_unlock();
}

static void store_drop(struct nmt_tracee *tracee)
{
	raw_spin_lock(&nmt_tracees_lock);
	exited_evict(tracee);
	raw_spin_unlock(&nmt_tracees_lock);
}

/* Returns false if a snapshot of the tracee is in the way. */
static bool store_fold(struct nmt_tracee *tracee, u32 keep)
{
	struct nmt_space *space = tracee->space;

	if (!mutex_trylock(&space->mutex))
		return false;
	nmt_space_drain(space);
	/* Stacks that were waiting may turn out to be one large site. */
	nmt_space_finish_stacks(space);
	nmt_ledger_fold(&space->ledger, keep);
	mutex_unlock(&space->mutex);
	return true;
}

/* Makes one change to a store that is over a limit. Returns 1, 0 if there is none to make, or -EBUSY. */
static int store_trim_once(const struct store_survey *survey)
{
	const s64 limit = survey->limit;
	struct nmt_tracee *least = survey->least_worth, *largest = survey->largest;

	if (!survey->budget && nmt_tracees_kept_count() > store_max_count()) {
		if (!least)
			return -EBUSY;
		store_drop(least);
		return 1;
	}
	if (survey->bytes <= limit)
		return 0;
	if (least && exited_rank(least) >= RANK_KILLED)
		least = NULL;
	if (largest && (!least || exited_bytes(largest) > limit / 2))
		return store_fold(largest, store_items_to_keep(survey)) ? 1 : -EBUSY;
	least = least ?: survey->oldest_not_killed;
	if (least)
		store_drop(least);
	return !!least;
}

/* Brings the last states of @budget, or all of them, within @limit. Returns false if it has not. */
static bool store_trim(const struct nmt_budget *budget, s64 limit)
{
	struct store_survey survey = { .budget = budget, .limit = limit };
	unsigned int rounds = 4 * MAX_KEPT;
	int result;

	do {
		store_survey(&survey);
		result = store_trim_once(&survey);
		nmt_tracee_put(survey.least_worth);
		nmt_tracee_put(survey.largest);
		nmt_tracee_put(survey.oldest_not_killed);
		cond_resched();
	} while (result > 0 && --rounds);
	return !result;
}

/*
 * Last states may take a quarter of a budget that has a limit of its own, so that its live processes
 * keep their detail. Lists up to @room budgets that are past that, and returns how many.
 */
static unsigned int store_find_crowded_budgets(struct store_survey *found, unsigned int room)
{
	struct nmt_tracee *tracee;
	unsigned int count = 0;

	rcu_read_lock();
	list_for_each_entry_rcu(tracee, &nmt_exited_tracees, exited)
		tracee->account->budget->kept_bytes = 0;
	list_for_each_entry_rcu(tracee, &nmt_exited_tracees, exited) {
		struct nmt_budget *budget = tracee->account->budget;
		const s64 limit = READ_ONCE(budget->max_bytes) / 4;

		if (count == room || budget->kept_bytes > limit || !READ_ONCE(budget->live_tracees))
			continue;
		budget->kept_bytes += exited_bytes(tracee);
		if (budget->kept_bytes > limit)
			found[count++] = (struct store_survey){ .budget = budget, .limit = limit };
	}
	rcu_read_unlock();
	return count;
}

bool nmt_exited_trim(void)
{
	struct store_survey crowded[MAX_CROWDED_BUDGETS];
	bool done = store_trim(NULL, nmt_limit_bytes(max_kept));
	unsigned int count = store_find_crowded_budgets(crowded, ARRAY_SIZE(crowded));

	while (count--)
		done &= store_trim(crowded[count].budget, crowded[count].limit);
	return done;
}

u64 nmt_exited_evictions(void)
{
	return atomic64_read(&evictions);
}

/* Returns the newest with @pid or, without one, the newest that had @number. Needs RCU. */
static struct nmt_tracee *exited_find(const struct pid *pid, pid_t number)
{
	struct nmt_tracee *tracee, *found = NULL;

	list_for_each_entry_rcu(tracee, &nmt_exited_tracees, exited)
		if (pid ? tracee->pid == pid : number > 0 && pid_vnr(tracee->pid) == number)
			found = tracee;
	return found;
}

struct nmt_tracee *nmt_tracee_by_pid(pid_t number)
{
	struct nmt_tracee *tracee;
	struct task_struct *task;
	struct pid *pid;

	rcu_read_lock();
	task = pid_task(find_vpid(number), PIDTYPE_PID);
	pid = task ? get_task_pid(task, PIDTYPE_TGID) : NULL;
	/* An exit leaves one list and joins the other under this lock, so it is found in one. */
	raw_spin_lock(&nmt_tracees_lock);
	tracee = nmt_tracee_find(pid);
	raw_spin_unlock(&nmt_tracees_lock);
	tracee = tracee_try_get(tracee ?: exited_find(pid, number));
	rcu_read_unlock();
	put_pid(pid);
	return tracee ?: ERR_PTR(pid ? -ENOENT : -ESRCH);
}
