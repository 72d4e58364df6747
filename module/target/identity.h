/* SPDX-License-Identifier: GPL-2.0 */
/* What the module reads from a task, other than its registers. */
#ifndef NMT_TARGET_IDENTITY_H
#define NMT_TARGET_IDENTITY_H

#include <linux/cgroup.h>
#include <linux/sched.h>

#include "base/name.h"

struct nmt_identity {
	char comm[NMT_NAME_SIZE];
	uid_t uid;
	u64 rlimit_as;
};

void nmt_task_identify(struct task_struct *task, struct nmt_identity *identity);

/* The cgroup in the hierarchy that has the memory controller, which in v1 is its own. Needs RCU. */
static inline struct cgroup *nmt_css_set_cgroup(const struct css_set *set)
{
#ifdef CONFIG_MEMCG
	if (!cgroup_subsys_on_dfl(memory_cgrp_subsys))
		return READ_ONCE(set->subsys[memory_cgrp_id])->cgroup;
#endif
	return set->dfl_cgrp;
}

/* Returns the path of the task's cgroup with a reference, or NULL. */
struct nmt_name *nmt_task_cgroup(struct task_struct *task, struct nmt_account *account,
				 unsigned int how);
/* The lowest memory limit of the task's cgroups down to @depth, in bytes; LONG_MAX for none. */
long nmt_task_memory_limit(struct task_struct *task, int depth);

/* Turns a thread id from a record into the one that the caller's namespace knows, or 0. */
s32 nmt_visible_tid(s32 tid);

#endif /* NMT_TARGET_IDENTITY_H */
