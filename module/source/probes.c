// SPDX-License-Identifier: GPL-2.0
/* Registering and removing the uprobes of a probe set. What a hit does is in probe_calls.c. */
#include <linux/file.h>
#include <linux/magic.h>
#include <linux/slab.h>

#include "features.h"
#include "probe_calls.h"
#include "probes.h"
#include "sync/borrow.h"
#include "target/probe_set.h"
#include "target/tracee.h"

struct probe_point {
	struct nmt_probe_handler handler;
	struct file *file;
	u64 offset;
	void *handle; /* NULL until it is registered */
};

struct probe_points {
	struct nmt_probe_set set;
	u32 count;
	struct probe_point points[];
};

static_assert(offsetof(struct probe_points, set) == 0);

static void probe_points_remove(struct work_struct *work)
{
	struct probe_points *all = container_of(work, struct probe_points, set.removal);
	struct probe_point *point;

	for (point = all->points; point < all->points + all->count; point++)
		if (point->handle)
			nmt_uprobe_unregister(point->handle, point->offset,
					      &point->handler.consumer);
	uprobe_unregister_sync();
	/* A worker's plain fput() is put off, and an umount just after the detach would fail. */
	for (point = all->points; point < all->points + all->count; point++)
		if (point->file)
			__fput_sync(point->file);
	nmt_probe_set_removed(&all->set);
}

static int probe_point_prepare(struct probe_points *all, unsigned int index,
			       const struct nmt_probe *probe)
{
	struct probe_point *point = &all->points[index];
	struct file *file;
	unsigned int i;

	if (nmt_missing_features() & NMT_FEATURE_PROBES || probe->kind < NMT_PROBE_MALLOC ||
	    probe->kind > NMT_PROBE_FREE)
		return -EOPNOTSUPP;
	file = nmt_borrow_binary_file(probe->object);
	if (IS_ERR(file))
		return PTR_ERR(file);
	point->file = file;
	/* Its server could hold up every fork for as long as it likes. */
	if (file_inode(file)->i_sb->s_magic == FUSE_SUPER_MAGIC)
		return -EOPNOTSUPP;
	point->offset = probe->offset;
	nmt_probe_handler_init(&point->handler, all->set.id, probe->kind);
	for (i = 0; i < index; i++)
		if (all->points[i].offset == point->offset &&
		    file_inode(all->points[i].file) == file_inode(file))
			return -EINVAL;
	return probe->offset < i_size_read(file_inode(file)) ? 0 : -EINVAL;
}

static int probe_point_register(struct probe_point *point)
{
	void *handle = nmt_uprobe_register(file_inode(point->file), point->offset,
					   &point->handler.consumer);

	if (IS_ERR(handle))
		return PTR_ERR(handle) == -ENOMEM ? -ENOMEM : -EOPNOTSUPP;
	point->handle = handle;
	return 0;
}

/* The functions that give blocks up go first, or a block could be recorded and its free missed. */
static int probe_points_register(struct probe_points *all)
{
	static const u32 rounds[] = {
		BIT(NMT_PROBE_FREE),
		BIT(NMT_PROBE_REALLOC) | BIT(NMT_PROBE_REALLOCARRAY),
		U32_MAX,
	};
	unsigned int round, i;
	int error = 0;

	for (round = 0; round < ARRAY_SIZE(rounds); round++)
		for (i = 0; i < all->count && !error; i++)
			if (!all->points[i].handle &&
			    rounds[round] & BIT(all->points[i].handler.kind))
				error = probe_point_register(&all->points[i]);
	return error;
}

static int probe_set_claim(struct nmt_probe_set *set, struct nmt_tracee *tracee)
{
	struct nmt_space *space = tracee->space;
	int error = 0;

	lockdep_assert_held(&nmt_tracees_lock);
	if (tracee->probes == set)
		return 0;
	if (tracee->state != NMT_STATE_LIVE || !space)
		return -ESRCH;
	if (tracee->level != NMT_LEVEL_DETAIL)
		return -EINVAL;
	nmt_ledger_lock(&space->ledger);
	if (tracee->probes ||
	    (space->malloc.source > NMT_MALLOC_CUSTOM && space->malloc.probe_id != set->id)) {
		error = -EEXIST;
	} else {
		nmt_probe_set_adopt(set, space);
		tracee->probes = nmt_probe_set_use(set);
	}
	nmt_ledger_unlock(&space->ledger);
	return error;
}

static int probe_set_claim_all(struct nmt_probe_set *set, const u64 *ids, u32 count)
{
	int error = 0;

	while (count-- && !error) {
		struct nmt_tracee *tracee = nmt_tracee_by_id(*ids++);

		if (!tracee)
			return -ENOENT;
		raw_spin_lock(&nmt_tracees_lock);
		error = probe_set_claim(set, tracee);
		raw_spin_unlock(&nmt_tracees_lock);
		nmt_tracee_put(tracee);
	}
	return error;
}

/* Takes a set that has failed from its tracees, and from the children that they have forked since. */
static void probe_set_unclaim_all(struct nmt_probe_set *set)
{
	struct nmt_tracee_walk walk = {};

	/* A child that the walk will miss does not inherit a failed set. */
	raw_spin_lock(&nmt_tracees_lock);
	set->failed = true;
	raw_spin_unlock(&nmt_tracees_lock);
	while (nmt_tracee_walk(&walk)) {
		raw_spin_lock(&nmt_tracees_lock);
		if (walk.tracee->probes == set) {
			if (walk.tracee->space)
				nmt_probe_set_disown(walk.tracee->space, set->id, set->degraded);
			walk.tracee->probes = NULL;
			nmt_probe_set_leave(set);
		}
		raw_spin_unlock(&nmt_tracees_lock);
	}
}

int nmt_probes_attach(const struct nmt_probes *request, const u64 *ids,
		      const struct nmt_probe *probes)
{
	const u32 count = request->probes.count;
	struct probe_points *all;
	unsigned int i;
	int error = 0;

	all = kvzalloc(struct_size(all, points, count), GFP_KERNEL | __GFP_NOWARN);
	if (!all)
		return -ENOMEM;
	nmt_probe_set_init(&all->set, probe_points_remove);
	all->set.sample_interval = request->sample_interval;
	all->set.degraded = NMT_DEGRADED_MALLOC_PARTIAL;
	if (request->flags & NMT_PROBES_INCOMPLETE)
		all->set.degraded |= NMT_DEGRADED_BLOCKS;
	all->count = count;
	for (i = 0; i < count && !error; i++)
		error = probe_point_prepare(all, i, &probes[i]);
	if (!error)
		error = probe_set_claim_all(&all->set, ids, request->ids.count);
	if (!error)
		error = probe_points_register(all);
	if (error)
		probe_set_unclaim_all(&all->set);
	nmt_probe_set_leave_and_wait(&all->set);
	return error;
}
