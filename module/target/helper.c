// SPDX-License-Identifier: GPL-2.0
/*
 * The helper is started as the firmware loader and request_key() start theirs. The module waits
 * only for its exec, and no tracked process waits for anything.
 */
#include <linux/delay.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/umh.h>

#include "base/rwsem.h"
#include "base/work.h"
#include "binaries.h"
#include "helper.h"
#include "params.h"

/* The binaries of one exec come within this time, and share one run. */
#define GATHER_TIME (HZ / 5)
#define POLL_TIME (HZ / 4)
#define MIN_INTERVAL HZ
#define MAX_INTERVAL (64 * HZ)
#define CHECK_TIME_LIMIT (10 * HZ)
#define SUPPLY_TIME_LIMIT (600 * HZ)

/* One run of the helper. It is killed when @time_limit comes. */
struct helper_run {
	struct pid *pid; /* set by the new process itself */
	struct delayed_work time_limit;
};

static void helper_time_limit_fn(struct work_struct *work);
static void helper_work_fn(struct work_struct *work);

#define HELPER_RUN(name)                                                                           \
	{                                                                                          \
		.time_limit = __DELAYED_WORK_INITIALIZER(name.time_limit, helper_time_limit_fn, 0) \
	}

static DEFINE_MUTEX(helper_mutex); /* guards all of this group */
static char *helper_path;
static struct helper_run checking = HELPER_RUN(checking), supplying = HELPER_RUN(supplying);
static unsigned long started_at, interval;
static unsigned int tables_at_start;

static unsigned long supplied_at;
static DECLARE_DELAYED_WORK(helper_work, helper_work_fn);

static bool helper_is_allowed(void)
{
	/* With a static helper the kernel would run another program in its place. */
	return !IS_ENABLED(CONFIG_STATIC_USERMODEHELPER) && READ_ONCE(nmt_params.helper);
}

static void helper_run_kill(struct helper_run *run)
{
	/* Pairs with helper_run_note_pid(). */
	struct pid *pid = smp_load_acquire(&run->pid);

	if (pid)
		kill_pid(pid, SIGKILL, 1);
}

static void helper_time_limit_fn(struct work_struct *work)
{
	helper_run_kill(container_of(to_delayed_work(work), struct helper_run, time_limit));
}

/* Runs in the new process, before its exec. */
static int helper_run_note_pid(struct subprocess_info *info, struct cred *cred)
{
	struct helper_run *run = info->data;

	/* Pairs with helper_run_kill(). */
	smp_store_release(&run->pid, get_task_pid(current, PIDTYPE_PID));
	return 0;
}

/* The wait is not killable, because the kernel reads the arguments until it ends. */
static int helper_run_start(struct helper_run *run, char *path, char *option,
			    unsigned long time_limit, int wait)
{
	char *environment[3] = { "PATH=/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/" };
	char *arguments[4] = { path, "supply", option };
	struct subprocess_info *info;

	lockdep_assert_held(&helper_mutex);
	info = call_usermodehelper_setup(path, arguments, environment, GFP_KERNEL,
					 helper_run_note_pid, NULL, run);
	if (!info)
		return -ENOMEM;
	queue_delayed_work(nmt_workqueue, &run->time_limit, time_limit);
	return call_usermodehelper_exec(info, wait);
}

static bool helper_run_is_alive(const struct helper_run *run)
{
	const struct task_struct *task;
	bool alive;

	rcu_read_lock();
	task = pid_task(run->pid, PIDTYPE_PID);
	alive = task && !READ_ONCE(task->exit_state);
	rcu_read_unlock();
	return alive;
}

static void helper_run_forget(struct helper_run *run)
{
	lockdep_assert_held(&helper_mutex);
	cancel_delayed_work_sync(&run->time_limit);
	put_pid(run->pid);
	run->pid = NULL;
}

/* Returns how long it is until the helper may start, in jiffies. */
static long helper_time_to_start(void)
{
	const unsigned long now = jiffies, idle = now - READ_ONCE(supplied_at);
	const unsigned long wait = tables_at_start == nmt_tables_loaded() ? interval : MIN_INTERVAL;
	long left = idle < HZ ? HZ - idle : 0;

	if (interval && now - started_at < wait)
		left = max_t(long, left, started_at + wait - now);
	return left;
}

/* Starts the helper if it is due. Returns when to look again, or 0 if there is no need. */
static long helper_poll(void)
{
	long left;

	if (helper_run_is_alive(&supplying))
		return POLL_TIME;
	helper_run_forget(&supplying);
	if (!helper_path || !helper_is_allowed() || !nmt_binaries_any_wanted()) {
		interval = min_t(unsigned long, interval, MIN_INTERVAL);
		return 0;
	}
	left = helper_time_to_start();
	if (left)
		return min_t(long, left, HZ);
	/* Each run that has brought no table doubles the time to the next. */
	if (tables_at_start != nmt_tables_loaded())
		interval = 0;
	interval = clamp_t(unsigned long, 2 * interval, MIN_INTERVAL, MAX_INTERVAL);
	tables_at_start = nmt_tables_loaded();
	helper_run_start(&supplying, helper_path, NULL, SUPPLY_TIME_LIMIT, UMH_WAIT_EXEC);
	started_at = jiffies;
	return POLL_TIME;
}

static void helper_work_fn(struct work_struct *work)
{
	long delay;

	mutex_lock(&helper_mutex);
	delay = helper_poll();
	mutex_unlock(&helper_mutex);
	if (delay)
		queue_delayed_work(nmt_workqueue, &helper_work, delay);
}

void nmt_helper_request(void)
{
	if (READ_ONCE(helper_path))
		queue_delayed_work(nmt_workqueue, &helper_work, GATHER_TIME);
}

void nmt_helper_postpone(void)
{
	WRITE_ONCE(supplied_at, jiffies);
}

static int helper_check(char *path)
{
	int result;

	if (!helper_is_allowed())
		return -EOPNOTSUPP;
	if (helper_path && !strcmp(path, helper_path))
		return 0;
	result = helper_run_start(&checking, path, "--check", CHECK_TIME_LIMIT, UMH_WAIT_PROC);
	helper_run_forget(&checking);
	return !result || result == -ENOMEM ? result : -ENOEXEC;
}

static void helper_stop(void)
{
	const unsigned long deadline = jiffies + NMT_PATIENCE;

	helper_run_kill(&supplying);
	while (helper_run_is_alive(&supplying) && time_before(jiffies, deadline))
		msleep(20);
}

int nmt_helper_set(char *path)
{
	int error = mutex_lock_killable(&helper_mutex);
	char *unused = path;

	if (error)
		goto out;
	if (path)
		error = helper_check(path);
	else
		helper_stop();
	if (error)
		goto unlock;
	unused = helper_path;
	WRITE_ONCE(helper_path, path);
	interval = min_t(unsigned long, interval, MIN_INTERVAL);
	if (path)
		nmt_binaries_add_supplier();
	if (unused)
		nmt_binaries_remove_supplier();
	nmt_helper_request();
unlock:
	mutex_unlock(&helper_mutex);
out:
	kvfree(unused);
	return error;
}

void nmt_helper_exit(void)
{
	char *path;

	mutex_lock(&helper_mutex);
	helper_stop();
	helper_run_forget(&supplying);
	path = helper_path;
	WRITE_ONCE(helper_path, NULL);
	mutex_unlock(&helper_mutex);
	cancel_delayed_work_sync(&helper_work);
	if (path)
		nmt_binaries_remove_supplier();
	kvfree(path);
}
