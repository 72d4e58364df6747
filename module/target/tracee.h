/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A *tracee* is a tracked process: an id that lasts across exec, and the space that it has now. Two
 * tracees share a space after vfork or CLONE_VM. A live tracee has no space, or a closed one, only
 * in the middle of exec or after memory ran out there; sync/attach.c then *binds* it again.
 *
 * A tracee is *listed* while it is live, and after that while its last state is kept.
 */
#ifndef NMT_TARGET_TRACEE_H
#define NMT_TARGET_TRACEE_H

#include <linux/sched/signal.h>

#include "identity.h"
#include "space.h"

struct nmt_probe_set;

struct nmt_tracee {
	/* These do not change once it is listed. */
	struct pid *pid; /* of the thread group */
	u64 id, parent_id, root_id;
	u64 started_at;
	struct nmt_account *account;

	refcount_t refs; /* being listed is one */
	struct rcu_work retirement;
	bool child_lacked_space; /* a limit, or lack of memory, has once left a fork without one */

	/* The rest is guarded by nmt_tracees_lock. */
	struct hlist_node by_pid; /* while it is live; also read under RCU */
	struct rb_node by_id; /* while it is listed */
	struct list_head exited; /* in nmt_exited_tracees, if @is_kept */
	struct nmt_space *space; /* does not change once the tracee has ended */
	struct nmt_probe_set *probes;
	struct nmt_sampling sampling; /* for the programs that it execs */
	struct nmt_event_ring *ring;
	unsigned int ring_readers;
	unsigned int attaching; /* attaches that are under way */
	bool attached; /* some attach has succeeded */
	bool picked_up; /* by a standing cgroup, at its exec */
	bool listed, is_kept;
	bool borrowed; /* its space was another's first */
	u8 state, level;
	u32 flags, degraded, execs;
	u64 sequence, lost_events, repaired_bytes; /* of its earlier spaces */
	u32 exit_status;
	u64 ended_at;
	struct nmt_identity identity;
	u64 standing_id; /* of the standing cgroup that it is a member of, or 0 */
	struct nmt_name *cgroup; /* at its end */
	struct nmt_charges charges; /* at its end, if that was a SIGKILL */
};

extern struct nmt_cache nmt_tracee_cache;
extern raw_spinlock_t nmt_tracees_lock;
/* The tracees whose last states are kept, oldest first. It can be read under RCU. */
extern struct list_head nmt_exited_tracees;

/* Returns a tracee that is not listed yet, or NULL. Without a @budget it gets a new one. */
struct nmt_tracee *nmt_tracee_new(struct task_struct *task, u8 level, u32 flags,
				  struct nmt_budget *budget, unsigned int how);
void nmt_tracee_put(struct nmt_tracee *tracee);

/* Returns the live tracee of a thread group, or NULL. Needs RCU or nmt_tracees_lock. */
struct nmt_tracee *nmt_tracee_find(const struct pid *pid);

/* These three return a reference, or NULL. */
struct nmt_tracee *nmt_tracee_by_id(u64 id);
struct nmt_tracee *nmt_tracee_after(u64 id);
struct nmt_space *nmt_tracee_space(struct nmt_tracee *tracee);

/* Visits the tracees that were listed when it began. Start from zeros; put @tracee to stop early. */
struct nmt_tracee_walk {
	struct nmt_tracee *tracee;
	u64 last_id;
};

bool nmt_tracee_walk(struct nmt_tracee_walk *walk);

/* Gives the identity as it is now, or as it was at the end. */
void nmt_tracee_identity(struct nmt_tracee *tracee, struct nmt_identity *identity);
/* The same for the path of its cgroup, with a reference; or NULL. May sleep. */
struct nmt_name *nmt_tracee_cgroup(struct nmt_tracee *tracee);
/* For a tracee that was attached: keeps its budget within its cgroup's memory limit. */
void nmt_tracee_limit_budget(struct nmt_tracee *tracee);
/* Does the slow part of leaving a space, so that the part under nmt_tracees_lock is short. */
void nmt_tracee_wind_up(struct nmt_tracee *tracee);
/* Winds up and unlists. Returns its probe set, for the caller to leave; it may be NULL. */
struct nmt_probe_set *nmt_tracee_detach(struct nmt_tracee *tracee);

/* These six need nmt_tracees_lock. */

/* Gives it its id. Fails with -ENOSPC. */
int nmt_tracee_list(struct nmt_tracee *tracee);
/* Makes @space, which is open or NULL, the tracee's own in place of the one it had. */
void nmt_tracee_set_space(struct nmt_tracee *tracee, struct nmt_space *space);
/* Ends the tracking of a live tracee. It stays listed, for the caller to keep or to unlist. */
void nmt_tracee_end(struct nmt_tracee *tracee, u8 state);
void nmt_tracee_keep(struct nmt_tracee *tracee);
/* Ends it if it is live. It does nothing to one that is not listed. */
void nmt_tracee_unlist(struct nmt_tracee *tracee);
void nmt_tracee_missed_child(struct nmt_tracee *parent);

bool nmt_tracees_have_room_for_child(const struct nmt_tracee *parent);
unsigned int nmt_tracees_live_count(void);
unsigned int nmt_tracees_kept_count(void);
u64 nmt_tracees_missed_children(void);

#endif /* NMT_TARGET_TRACEE_H */
