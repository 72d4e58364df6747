/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A *standing* cgroup is a path that was attached. Whatever calls exec at that path or below it is
 * tracked, in one budget. The path is all that is kept, because systemd removes a unit's cgroup and
 * makes another at each restart.
 */
#ifndef NMT_TARGET_STANDING_H
#define NMT_TARGET_STANDING_H

#include "tracee.h"

struct nmt_standing {
	/* These do not change once it is listed. */
	u64 id, started_at;
	struct nmt_account *account;
	size_t length; /* of @path; the root's is empty */
	char path[NMT_CGROUP_PATH_SIZE];

	struct rcu_work retirement;

	/* The rest is guarded by nmt_tracees_lock, and also read under RCU. */
	struct list_head node;
	bool listed;
	u8 level;
	u32 flags;
	u64 missed;
	struct nmt_sampling sampling; /* for the programs that its members exec */
};

extern struct nmt_cache nmt_standing_cache;

/* Returns the deepest standing cgroup that @task is in, or NULL. Needs RCU, and no raw lock. */
struct nmt_standing *nmt_standing_of(struct task_struct *task, unsigned int how);
/* Makes @tracee a member, with the settings of the attach. Needs nmt_tracees_lock. */
void nmt_standing_enrol(const struct nmt_standing *standing, struct nmt_tracee *tracee);
/*
 * For a task in exec, whose @tracee may be NULL. Returns the tracee, which is a new one if a standing
 * cgroup has picked the task up. Needs RCU.
 */
struct nmt_tracee *nmt_standing_pick_up(struct nmt_tracee *tracee);
/* Sets @sampling to what the standing cgroup of the current task asks for, if any. Needs RCU. */
void nmt_standing_get_sampling(struct nmt_sampling *sampling);
bool nmt_standing_any(void);
bool nmt_standing_any_records_touches(void);

/* The operations of NMT_IOC_CGROUP. Removing a cgroup leaves its members to the caller. */
int nmt_standing_add(struct nmt_cgroup *request);
int nmt_standing_find(struct nmt_cgroup *request);
int nmt_standing_remove(struct nmt_cgroup *request);
int nmt_standing_next(struct nmt_cgroup *request);
void nmt_standing_remove_all(void);

#endif /* NMT_TARGET_STANDING_H */
