// SPDX-License-Identifier: GPL-2.0
/* A task's name, user, cgroup and limits. */
#include <linux/memcontrol.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>

#include "base/slab.h"
#include "identity.h"

void nmt_task_identify(struct task_struct *task, struct nmt_identity *identity)
{
	const unsigned long limit = task_rlimit(task, RLIMIT_AS);

	rcu_read_lock();
	strscpy_pad(identity->comm, pid_alive(task) ? task->group_leader->comm : task->comm,
		    sizeof(identity->comm));
	identity->uid = __kuid_val(__task_cred(task)->fsuid);
	rcu_read_unlock();
	identity->rlimit_as = limit == RLIM_INFINITY ? NMT_UNKNOWN : limit;
}

struct nmt_name *nmt_task_cgroup(struct task_struct *task, struct nmt_account *account,
				 unsigned int how)
{
	char *buffer = nmt_may_lock(how) ? nmt_alloc(account, PATH_MAX, how) : NULL;
	struct nmt_name *name = NULL;
	int length;

	if (!buffer)
		return NULL;
	rcu_read_lock();
	length = cgroup_path(nmt_css_set_cgroup(task_css_set(task)), buffer, PATH_MAX);
	rcu_read_unlock();
	if (length > 0 && length < PATH_MAX)
		name = nmt_name_new(account, buffer, 0, how);
	nmt_free(account, buffer, PATH_MAX);
	return name;
}

long nmt_task_memory_limit(struct task_struct *task, int depth)
{
	unsigned long pages = LONG_MAX >> PAGE_SHIFT;
#ifdef CONFIG_MEMCG
	struct mem_cgroup *memcg;

	rcu_read_lock();
	memcg = mem_cgroup_disabled() ? NULL : mem_cgroup_from_task(task);
	for (; memcg; memcg = parent_mem_cgroup(memcg))
		if (memcg->css.cgroup->level <= depth)
			pages = min(pages, READ_ONCE(memcg->memory.max));
	rcu_read_unlock();
#endif
	return pages << PAGE_SHIFT;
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
