// SPDX-License-Identifier: GPL-2.0
/* The workqueue, freeing after a grace period, and the timing of the housekeeping. */
#include <linux/mutex.h>

#include "work.h"

/* Long enough for a storm of requests to share one run. */
#define REQUEST_DELAY (HZ / 50)

struct workqueue_struct *nmt_workqueue;

static atomic_t retirements;

static bool (*housekeeping_fn)(void);
static DEFINE_MUTEX(housekeeping_mutex); /* guards housekeeping_fn, and is held while it runs */

static void housekeeping_work_fn(struct work_struct *work);
static DECLARE_DELAYED_WORK(requested_work, housekeeping_work_fn);
static DECLARE_DELAYED_WORK(periodic_work, housekeeping_work_fn);

void nmt_retire(struct rcu_work *work, work_func_t release)
{
	INIT_RCU_WORK(work, release);
	queue_rcu_work(nmt_workqueue, work);
	atomic_inc(&retirements);
}

void nmt_retire_flush(void)
{
	int before;

	do {
		before = atomic_read(&retirements);
		rcu_barrier();
		flush_workqueue(nmt_workqueue);
	} while (atomic_read(&retirements) != before);
}

static void housekeeping_work_fn(struct work_struct *work)
{
	mutex_lock(&housekeeping_mutex);
	if (housekeeping_fn && housekeeping_fn())
		queue_delayed_work(nmt_workqueue, &periodic_work, HZ);
	mutex_unlock(&housekeeping_mutex);
}

void nmt_housekeeping_request(void)
{
	if (READ_ONCE(housekeeping_fn))
		queue_delayed_work(nmt_workqueue, &requested_work, REQUEST_DELAY);
}

void nmt_housekeeping_stop(void)
{
	mutex_lock(&housekeeping_mutex);
	WRITE_ONCE(housekeeping_fn, NULL);
	mutex_unlock(&housekeeping_mutex);
}

int nmt_work_init(bool (*housekeeping)(void))
{
	housekeeping_fn = housekeeping;
	nmt_workqueue = alloc_workqueue("nmt", WQ_UNBOUND, 0);
	return nmt_workqueue ? 0 : -ENOMEM;
}

void nmt_work_exit(void)
{
	cancel_delayed_work_sync(&requested_work);
	cancel_delayed_work_sync(&periodic_work);
	destroy_workqueue(nmt_workqueue);
}
