// SPDX-License-Identifier: GPL-2.0
/* Registering the hooks with ftrace, or as kprobes. */
#include "arming.h"
#include "base/slab.h"
#include "features.h"
#include "hook_check.h"
#include "hooks.h"
#include "params.h"
#include "target/standing.h"
#include "touches.h"

#define IDLE_TIME (3 * HZ)

/*
 * Unregistering an ftrace_ops waits for an RCU-tasks grace period, so only the hot hooks have their
 * own, at their own index. The others share the last, which tells them apart by address.
 */
#define SHARED_OPS NMT_HOOKS
#define OPS_COUNT (NMT_HOOKS + 1)

static struct ftrace_ops hook_ops[OPS_COUNT];
/* The ops that have a filter. One without would be called for every function in the kernel. */
static unsigned long filtered_ops;
/* Those of them that are armed apart from the rest. */
static unsigned long touch_ops;

static DEFINE_MUTEX(arming_mutex); /* guards all of this group */
static unsigned long registered_ops;
static unsigned int users, touch_users;
static unsigned long needed_at, touches_needed_at;
static bool armed;

static void notrace hooks_dispatch(unsigned long ip, unsigned long parent_ip,
				   struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	const struct nmt_hook *hook;

	for (hook = nmt_hooks; hook < nmt_hooks + NMT_HOOKS; hook++) {
		if (hook->site == ip) {
			hook->call(ip, parent_ip, ops, fregs);
			return;
		}
	}
}

/* A hot hook that ftrace cannot place has its kprobe in place of its ops. Returns that, or NULL. */
static struct kprobe *ops_kprobe(unsigned int index)
{
	return index != SHARED_OPS && !nmt_hooks[index].site ? nmt_hooks[index].kprobe : NULL;
}

static int ops_register(unsigned int index)
{
	struct kprobe *probe = ops_kprobe(index);

	if (!probe)
		return register_ftrace_function(&hook_ops[index]);
	*probe = (struct kprobe){ .symbol_name = nmt_hooks[index].name,
				  .pre_handler = probe->pre_handler };
	return register_kprobe(probe);
}

static void ops_unregister(unsigned int index)
{
	if (ops_kprobe(index))
		unregister_kprobe(ops_kprobe(index));
	else
		unregister_ftrace_function(&hook_ops[index]);
}

static void hooks_unregister(unsigned long ops)
{
	unsigned int i;

	ops &= registered_ops;
	for_each_set_bit(i, &ops, OPS_COUNT)
		ops_unregister(i);
	registered_ops &= ~ops;
}

static int hooks_register(unsigned long ops)
{
	unsigned int i;

	for_each_set_bit(i, &ops, OPS_COUNT) {
		const int error = ops_register(i);

		if (error)
			return error == -ENOMEM ? error : -EBUSY;
		__set_bit(i, &registered_ops);
	}
	return 0;
}

static void touch_hooks_disarm(void)
{
	lockdep_assert_held(&arming_mutex);
	WRITE_ONCE(nmt_touches_hooked, false);
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		synchronize_rcu();
	hooks_unregister(touch_ops);
}

static int touch_hooks_arm(void)
{
	const int error = hooks_register(touch_ops & ~registered_ops);

	lockdep_assert_held(&arming_mutex);
	WRITE_ONCE(nmt_touches_hooked, !error);
	touches_needed_at = jiffies;
	return error;
}

static void hooks_disarm(void)
{
	lockdep_assert_held(&arming_mutex);
	/* ftrace does not wait for a hook that is blocked on a spinlock_t, so none may take one. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT)) {
		WRITE_ONCE(nmt_unhooking, true);
		synchronize_rcu();
	}
	hooks_unregister(registered_ops);
	WRITE_ONCE(nmt_touches_hooked, false);
	WRITE_ONCE(nmt_unhooking, false);
	WRITE_ONCE(armed, false);
}

static int hooks_arm(void)
{
	const int error = hooks_register(filtered_ops & ~touch_ops);

	lockdep_assert_held(&arming_mutex);
	if (error)
		hooks_disarm();
	else
		WRITE_ONCE(armed, true);
	return error;
}

int nmt_hooks_get(void)
{
	int error = 0;

	if (mutex_lock_killable(&arming_mutex))
		return -EINTR;
	if (!armed)
		error = hooks_arm();
	users += !error;
	mutex_unlock(&arming_mutex);
	return error;
}

void nmt_hooks_put(void)
{
	mutex_lock(&arming_mutex);
	users--;
	needed_at = jiffies;
	mutex_unlock(&arming_mutex);
	nmt_housekeeping_request();
}

int nmt_touch_hooks_get(void)
{
	int error;

	if (mutex_lock_killable(&arming_mutex))
		return -EINTR;
	error = touch_hooks_arm();
	touch_users += !error;
	mutex_unlock(&arming_mutex);
	return error;
}

void nmt_touch_hooks_put(void)
{
	mutex_lock(&arming_mutex);
	touch_users--;
	touches_needed_at = jiffies;
	mutex_unlock(&arming_mutex);
}

void nmt_hooks_review(bool touches_wanted)
{
	mutex_lock(&arming_mutex);
	if (touch_users || (touches_wanted && armed))
		touch_hooks_arm();
	else if (nmt_touches_hooked && time_after(jiffies, touches_needed_at + IDLE_TIME))
		touch_hooks_disarm();
	if (users || touch_users || nmt_tracees_live_count() || nmt_spaces_open_count() ||
	    nmt_standing_any())
		needed_at = jiffies;
	else if (armed && time_after(jiffies, needed_at + IDLE_TIME))
		hooks_disarm();
	mutex_unlock(&arming_mutex);
}

bool nmt_hooks_armed(void)
{
	return READ_ONCE(armed);
}

static bool hook_is_left_out(const struct nmt_hook *hook)
{
	const char *skipped = nmt_params.skip_hook ?: "";

	return hook->feature & nmt_missing_features() || !strcmp(hook->name, skipped) ||
	       (hook->instead && !strcmp(hook->instead, skipped));
}

static int hook_add_to_ops(unsigned int index)
{
	const struct nmt_hook *hook = &nmt_hooks[index];
	const unsigned int place = hook->hot ? index : SHARED_OPS;
	struct ftrace_ops *ops = &hook_ops[place];

	if (hook_is_left_out(hook))
		return 0;
	ops->func = hook->hot ? hook->call : hooks_dispatch;
	ops->flags |= NMT_FTRACE_FLAGS;
	__set_bit(place, &filtered_ops);
	__assign_bit(place, &touch_ops, hook->for_touches);
	return ops_kprobe(place) ? 0 : ftrace_set_filter_ip(ops, hook->site, false, false);
}

static void hooks_free_filters(void)
{
	unsigned int i;

	for_each_set_bit(i, &filtered_ops, OPS_COUNT)
		ftrace_free_filter(&hook_ops[i]);
}

int nmt_hooks_init(void)
{
	int error = nmt_hooks_locate(nmt_hooks);
	unsigned int i;

	for (i = 0; i < NMT_HOOKS && !error; i++) {
		if (nmt_hooks[i].check)
			error = nmt_hooks[i].check(nmt_hooks[i].site);
		if (!error)
			error = hook_add_to_ops(i);
	}
	if (error)
		hooks_free_filters();
	return error;
}

void nmt_hooks_exit(void)
{
	mutex_lock(&arming_mutex);
	hooks_disarm();
	mutex_unlock(&arming_mutex);
	hooks_free_filters();
}
