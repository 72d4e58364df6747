// SPDX-License-Identifier: GPL-2.0-only
/* Registering and removing probe sets. What a hit does is in probe_calls.c. */
#include <linux/file.h>
#include <linux/magic.h>
#include <linux/slab.h>

#include "attach.h"
#include "object_io.h"
#include "probe_calls.h"
#include "probes.h"
#include "work.h"

struct point {
	struct nmt_probe_point point;
	struct file *file;
	u64 offset;
	void *handle; /* NULL until it is registered */
};

struct nmt_probe_set {
	refcount_t refs;
	struct llist_node grave;
	u64 id;
	u64 sample_interval;
	u32 degraded;
	u32 count;
	bool failed; /* nmt_procs_lock */
	struct point points[];
};

static atomic64_t last_id;
static LLIST_HEAD(graveyard);
static DEFINE_MUTEX(reap_mutex); /* so that a reap returns only when the dead are gone */

/* Not a chore: the kernel waits here, without limit, for the mmap lock of all who map the file. */
static void reap_work(struct work_struct *work)
{
	nmt_probes_reap();
}

static DECLARE_WORK(reaping, reap_work);

static struct nmt_probe_set *get(struct nmt_probe_set *set)
{
	refcount_inc(&set->refs);
	return set;
}

void nmt_probes_put(struct nmt_probe_set *set)
{
	if (set && refcount_dec_and_test(&set->refs)) {
		llist_add(&set->grave, &graveyard);
		queue_work(nmt_workqueue, &reaping);
	}
}

void nmt_probes_adopt(const struct nmt_probe_set *set, struct nmt_space *space)
{
	WRITE_ONCE(space->malloc.probe_id, set->id);
	space->malloc.source = NMT_MALLOC_PROBES;
	space->malloc.sample_interval = set->sample_interval;
	space->malloc.random = ktime_get_mono_fast_ns();
	space->map.degraded |= set->degraded;
}

static void destroy(struct nmt_probe_set *set)
{
	struct point *point;

	for (point = set->points; point < set->points + set->count; point++)
		if (point->handle)
			nmt_uprobe_unregister(point->handle, point->offset, &point->point.consumer);
	uprobe_unregister_sync();
	for (point = set->points; point < set->points + set->count; point++)
		if (point->file)
			fput(point->file);
	kvfree(set);
}

void nmt_probes_reap(void)
{
	struct nmt_probe_set *set, *next;

	mutex_lock(&reap_mutex);
	llist_for_each_entry_safe(set, next, llist_del_all(&graveyard), grave)
		destroy(set);
	mutex_unlock(&reap_mutex);
}

static int add_point(struct nmt_probe_set *set, unsigned int index, const struct nmt_probe *probe)
{
	struct point *point = &set->points[index];
	struct file *file;
	unsigned int i;

	if (NMT_RETURN_PROBES_KILL || probe->kind < NMT_PROBE_MALLOC ||
	    probe->kind > NMT_PROBE_FREE)
		return -EOPNOTSUPP;
	file = nmt_object_open(probe->object);
	if (IS_ERR(file))
		return PTR_ERR(file);
	point->file = file;
	/* Its server could hold up every fork for as long as it likes. */
	if (file_inode(file)->i_sb->s_magic == FUSE_SUPER_MAGIC)
		return -EOPNOTSUPP;
	point->offset = probe->offset;
	nmt_probe_point_init(&point->point, set->id, probe->kind);
	for (i = 0; i < index; i++)
		if (set->points[i].offset == point->offset &&
		    file_inode(set->points[i].file) == file_inode(file))
			return -EINVAL;
	return probe->offset < i_size_read(file_inode(file)) ? 0 : -EINVAL;
}

static int register_point(struct point *point)
{
	void *handle =
		nmt_uprobe_register(file_inode(point->file), point->offset, &point->point.consumer);

	if (IS_ERR(handle))
		return PTR_ERR(handle) == -ENOMEM ? -ENOMEM : -EOPNOTSUPP;
	point->handle = handle;
	return 0;
}

/* What gives blocks up goes first, or a block could be recorded and its free missed. */
static int register_points(struct nmt_probe_set *set)
{
	static const u32 rounds[] = {
		BIT(NMT_PROBE_FREE),
		BIT(NMT_PROBE_REALLOC) | BIT(NMT_PROBE_REALLOCARRAY),
		U32_MAX,
	};
	unsigned int round, i;
	int error = 0;

	for (round = 0; round < ARRAY_SIZE(rounds); round++)
		for (i = 0; i < set->count && !error; i++)
			if (!set->points[i].handle &&
			    rounds[round] & BIT(set->points[i].point.kind))
				error = register_point(&set->points[i]);
	return error;
}

static int claim(struct nmt_probe_set *set, struct nmt_proc *proc)
{
	struct nmt_space *space = proc->space;
	int error = 0;

	if (proc->probes == set)
		return 0;
	if (proc->state != NMT_STATE_LIVE || !space)
		return -ESRCH;
	if (proc->level != NMT_LEVEL_DETAIL)
		return -EINVAL;
	raw_spin_lock(&space->lock);
	if (proc->probes ||
	    (space->malloc.source > NMT_MALLOC_CUSTOM && space->malloc.probe_id != set->id)) {
		error = -EEXIST;
	} else {
		nmt_probes_adopt(set, space);
		proc->probes = get(set);
	}
	raw_spin_unlock(&space->lock);
	return error;
}

static int claim_all(struct nmt_probe_set *set, const u64 *ids, u32 count)
{
	int error = 0;

	while (count-- && !error) {
		struct nmt_proc *proc = nmt_proc_get(*ids++);

		if (!proc)
			return -ENOENT;
		raw_spin_lock(&nmt_procs_lock);
		error = claim(set, proc);
		raw_spin_unlock(&nmt_procs_lock);
		nmt_proc_put(proc);
	}
	return error;
}

/* Blocks that were recorded meanwhile would never be seen freed. */
static void disown(struct nmt_space *space, u64 set_id, u32 degraded)
{
	raw_spin_lock(&space->lock);
	if (space->malloc.probe_id == set_id) {
		WRITE_ONCE(space->malloc.probe_id, 0);
		space->malloc.sample_interval = 0;
		space->malloc.source = space->map.blocks.peak ? NMT_MALLOC_CUSTOM : NMT_MALLOC_OFF;
		if (!space->map.blocks.peak)
			space->map.degraded &= ~degraded;
	}
	raw_spin_unlock(&space->lock);
}

struct nmt_probe_set *nmt_probes_inherit(struct nmt_probe_set *set, struct nmt_space *space)
{
	const u64 copied = space && !space->owners ? READ_ONCE(space->malloc.probe_id) : 0;

	lockdep_assert_held(&nmt_procs_lock);
	set = set && !set->failed ? get(set) : NULL;
	/* The fork may have copied the id of a set that has failed since, or been replaced. */
	if (copied && (!set || copied != set->id))
		disown(space, copied, NMT_DEGRADED_MALLOC_PARTIAL);
	return set;
}

/* Children that were forked meanwhile have it too. Those that the walk will miss must not get it. */
static void unclaim_all(struct nmt_probe_set *set)
{
	struct nmt_proc_walk walk = {};

	raw_spin_lock(&nmt_procs_lock);
	set->failed = true;
	raw_spin_unlock(&nmt_procs_lock);
	while (nmt_proc_walk(&walk)) {
		raw_spin_lock(&nmt_procs_lock);
		if (walk.proc->probes == set) {
			if (walk.proc->space)
				disown(walk.proc->space, set->id, set->degraded);
			walk.proc->probes = NULL;
			nmt_probes_put(set);
		}
		raw_spin_unlock(&nmt_procs_lock);
	}
}

int nmt_probes_attach(const struct nmt_probes *request, const u64 *ids,
		      const struct nmt_probe *probes)
{
	const u32 count = request->probes.count;
	struct nmt_probe_set *set;
	unsigned int i;
	int error = 0;

	set = kvzalloc(struct_size(set, points, count), GFP_KERNEL | __GFP_NOWARN);
	if (!set)
		return -ENOMEM;
	refcount_set(&set->refs, 1);
	set->id = atomic64_inc_return(&last_id);
	set->sample_interval = request->sample_interval;
	set->degraded = NMT_DEGRADED_MALLOC_PARTIAL |
			(request->flags & NMT_PROBES_INCOMPLETE ? NMT_DEGRADED_BLOCKS : 0);
	set->count = count;
	for (i = 0; i < count && !error; i++)
		error = add_point(set, i, &probes[i]);
	error = error ?: claim_all(set, ids, request->ids.count);
	error = error ?: register_points(set);
	if (error)
		unclaim_all(set);
	nmt_probes_put(set);
	nmt_probes_reap();
	return error;
}
