// SPDX-License-Identifier: GPL-2.0
/* /dev/nmt. What it serves amounts to any process's memory, so each call checks its caller. */
#include <linux/module.h>
#include <linux/slab.h>

#include "base/user_array.h"
#include "arch/unwind.h"
#include "binary_ioctls.h"
#include "debugfs.h"
#include "device.h"
#include "ioctl.h"
#include "malloc_ioctls.h"
#include "report/describe.h"
#include "report/events.h"
#include "report/snapshot.h"
#include "source/arming.h"
#include "source/exec.h"
#include "source/features.h"
#include "source/tagging.h"
#include "sync/attach.h"
#include "target/binaries.h"
#include "target/exited.h"
#include "target/standing.h"

/* One open file. */
struct client {
	struct mutex snapshot_mutex; /* guards @snapshot */
	struct nmt_snapshot_data *snapshot;
	struct mutex events_mutex; /* guards @subscription */
	struct nmt_subscription subscription;
	unsigned long is_supplier; /* bit 0 */
};

static int ioctl_stats(void *context, union nmt_argument *argument)
{
	nmt_describe_module(&argument->stats);
	argument->stats.hooks_armed = nmt_hooks_armed();
	argument->stats.missing_features = nmt_missing_features();
	return 0;
}

static bool settings_are_known(u32 flags, u32 level)
{
	return !(flags & ~(NMT_ATTACH_FOLLOW | NMT_ATTACH_TOUCH | NMT_ATTACH_NO_TOUCH)) &&
	       level <= NMT_LEVEL_DETAIL;
}

/* Returns whether an attach is to record touches. If the kernel cannot, it stops asking for them. */
static bool settings_ask_for_touches(u32 *flags, u32 level)
{
	if (nmt_missing_features() & NMT_FEATURE_TOUCHES)
		*flags &= ~NMT_ATTACH_TOUCH;
	return nmt_level_records_touches(level ?: NMT_LEVEL_DETAIL, *flags);
}

static int ioctl_attach(void *context, union nmt_argument *argument)
{
	struct nmt_attach *request = &argument->attach;
	const bool touches = settings_ask_for_touches(&request->flags, request->level);
	int error;

	if (!settings_are_known(request->flags, request->level))
		return -EOPNOTSUPP;
	if (request->pad)
		return -EINVAL;
	error = nmt_hooks_get();
	if (error)
		return error;
	error = touches ? nmt_touch_hooks_get() : 0;
	if (!error) {
		error = nmt_attach(request);
		if (touches)
			nmt_touch_hooks_put();
	}
	nmt_hooks_put();
	if (!error)
		nmt_debugfs_add(request->id);
	return error;
}

static int ioctl_detach(void *context, union nmt_argument *argument)
{
	struct nmt_tracee *tracee;

	if (argument->detach.flags)
		return -EOPNOTSUPP;
	tracee = nmt_tracee_by_id(argument->detach.id);
	if (!tracee)
		return -ENOENT;
	nmt_detach(tracee);
	nmt_tracee_put(tracee);
	nmt_debugfs_prune();
	return 0;
}

static int cgroup_attach(struct nmt_cgroup *request)
{
	const bool touches = settings_ask_for_touches(&request->flags, request->level);
	int error = request->malloc_source ? nmt_exec_arm() : 0;

	error = error ?: nmt_hooks_get();
	if (error)
		return error;
	error = touches ? nmt_touch_hooks_get() : 0;
	if (!error) {
		error = nmt_standing_add(request);
		if (touches)
			nmt_touch_hooks_put();
	}
	nmt_hooks_put();
	return error;
}

static int ioctl_cgroup(void *context, union nmt_argument *argument)
{
	struct nmt_cgroup *request = &argument->cgroup;
	int error;

	if (!settings_are_known(request->flags, request->level) ||
	    (request->malloc_source && request->malloc_source != NMT_MALLOC_REDIRECT))
		return -EOPNOTSUPP;
	if (request->sample_interval >= NMT_BLOCK_LIMIT)
		return -EINVAL;
	request->created = 0;
	switch (request->op) {
	case NMT_CGROUP_NEXT:
		return nmt_standing_next(request);
	case NMT_CGROUP_FIND:
		return nmt_standing_find(request);
	case NMT_CGROUP_ATTACH:
		return cgroup_attach(request);
	case NMT_CGROUP_DETACH:
		error = nmt_detach_cgroup(request);
		nmt_debugfs_prune();
		return error;
	}
	return -EOPNOTSUPP;
}

static int ioctl_membership(void *context, union nmt_argument *argument)
{
	struct nmt_tracee *tracee;

	if (argument->membership.flags)
		return -EOPNOTSUPP;
	tracee = nmt_tracee_by_id(argument->membership.id);
	if (!tracee)
		return -ENOENT;
	nmt_describe_membership(tracee, &argument->membership);
	nmt_tracee_put(tracee);
	return 0;
}

static struct nmt_tracee *tracee_requested(const struct nmt_process *request)
{
	switch (request->find) {
	case NMT_FIND_ID:
		return nmt_tracee_by_id(request->id) ?: ERR_PTR(-ENOENT);
	case NMT_FIND_NEXT:
		return nmt_tracee_after(request->id) ?: ERR_PTR(-ENOENT);
	case NMT_FIND_PID:
		return nmt_tracee_by_pid(request->pid);
	}
	return ERR_PTR(-EOPNOTSUPP);
}

static int ioctl_process(void *context, union nmt_argument *argument)
{
	struct nmt_tracee *tracee = tracee_requested(&argument->process);

	if (IS_ERR(tracee))
		return PTR_ERR(tracee);
	nmt_describe_process(tracee, &argument->process, true);
	nmt_tracee_put(tracee);
	return 0;
}

static int ioctl_snapshot(void *context, union nmt_argument *argument)
{
	struct nmt_snapshot_data *snapshot;
	struct client *client = context;
	struct nmt_tracee *tracee;

	if (argument->snapshot.flags & ~NMT_SNAPSHOT_RESIDENT)
		return -EOPNOTSUPP;
	tracee = nmt_tracee_by_id(argument->snapshot.id);
	if (!tracee)
		return -ENOENT;
	snapshot = nmt_snapshot_take(tracee);
	nmt_tracee_put(tracee);
	if (IS_ERR(snapshot))
		return PTR_ERR(snapshot);
	snapshot->head.size = argument->size;
	argument->snapshot = snapshot->head;
	mutex_lock(&client->snapshot_mutex);
	swap(client->snapshot, snapshot);
	mutex_unlock(&client->snapshot_mutex);
	nmt_snapshot_free(snapshot);
	return 0;
}

static int section_copy_to_user(const struct nmt_vector *section, struct nmt_read *request)
{
	const u64 first = min_t(u64, request->first, section->count);
	struct nmt_array *array = &request->array;

	array->count = min_t(u64, array->count, section->count - first);
	return nmt_array_put_all(array, nmt_vector_at(section, first), section->size,
				 section->stride);
}

static int ioctl_read(void *context, union nmt_argument *argument)
{
	struct nmt_read *request = &argument->read;
	struct client *client = context;
	int error = -ENOENT;

	if (request->section >= NMT_SECTIONS)
		return -EOPNOTSUPP;
	if (nmt_array_check(&request->array))
		return -EINVAL;
	if (mutex_lock_killable(&client->snapshot_mutex))
		return -EINTR;
	if (client->snapshot)
		error = section_copy_to_user(&client->snapshot->sections[request->section],
					     request);
	mutex_unlock(&client->snapshot_mutex);
	return error;
}

static int ioctl_events(void *context, union nmt_argument *argument)
{
	struct client *client = context;
	int error;

	if (mutex_lock_interruptible(&client->events_mutex))
		return -EINTR;
	error = nmt_events_read(&client->subscription, &argument->events);
	mutex_unlock(&client->events_mutex);
	return error;
}

static int ioctl_object(void *context, union nmt_argument *argument)
{
	struct nmt_object_info *info = &argument->object;
	struct client *client = context;

	if (info->flags & ~(NMT_OBJECT_SERVE | NMT_OBJECT_HAS_TABLE))
		return -EOPNOTSUPP;
	if (info->flags & NMT_OBJECT_SERVE && !test_and_set_bit(0, &client->is_supplier))
		nmt_binaries_add_supplier();
	return nmt_ioctl_describe_binary(info);
}

static int ioctl_object_read(void *context, union nmt_argument *argument)
{
	return nmt_ioctl_read_binary(&argument->object_read);
}

static int ioctl_table(void *context, union nmt_argument *argument)
{
	return nmt_ioctl_load_table(&argument->table);
}

static int ioctl_helper(void *context, union nmt_argument *argument)
{
	return nmt_ioctl_name_helper(&argument->helper);
}

static int ioctl_probes(void *context, union nmt_argument *argument)
{
	return nmt_ioctl_set_probes(&argument->probes);
}

static int ioctl_sampler(void *context, union nmt_argument *argument)
{
	return nmt_ioctl_load_sampler(&argument->sampler);
}

static int ioctl_sampler_map(void *context, union nmt_argument *argument)
{
	return nmt_ioctl_map_sampler(&argument->sampler_map);
}

static int ioctl_redirect(void *context, union nmt_argument *argument)
{
	return nmt_ioctl_redirect(&argument->redirect);
}

/* Returns a reference or an error. */
static struct nmt_space *space_by_tracee_id(u64 id)
{
	struct nmt_tracee *tracee = nmt_tracee_by_id(id);
	struct nmt_space *space = tracee ? nmt_tracee_bound_space(tracee) : ERR_PTR(-ENOENT);

	nmt_tracee_put(tracee);
	return space;
}

static int ioctl_block(void *context, union nmt_argument *argument)
{
	struct nmt_space *space = space_by_tracee_id(argument->block.id);
	int error;

	if (IS_ERR(space))
		return PTR_ERR(space);
	argument->block.address = nmt_arch_untagged(argument->block.address);
	error = nmt_describe_block(space, &argument->block);
	nmt_space_put(space);
	return error;
}

static int ioctl_tag(void *context, union nmt_argument *argument)
{
	struct nmt_space *space = space_by_tracee_id(argument->tag.id);
	int error;

	if (IS_ERR(space))
		return PTR_ERR(space);
	error = nmt_tag_range(space, &argument->tag);
	nmt_space_put(space);
	return error;
}

static const struct nmt_ioctl device_ioctls[] = {
	NMT_IOCTL(NMT_IOC_STATS, stats, evicted_processes, true, ioctl_stats),
	NMT_IOCTL(NMT_IOC_ATTACH, attach, pad, true, ioctl_attach),
	NMT_IOCTL(NMT_IOC_DETACH, detach, id, false, ioctl_detach),
	NMT_IOCTL(NMT_IOC_PROCESS, process, backlog, true, ioctl_process),
	NMT_IOCTL(NMT_IOC_SNAPSHOT, snapshot, counts, true, ioctl_snapshot),
	NMT_IOCTL(NMT_IOC_READ, read, array, true, ioctl_read),
	NMT_IOCTL(NMT_IOC_EVENTS, events, pad, true, ioctl_events),
	NMT_IOCTL(NMT_IOC_OBJECT, object, build_id, true, ioctl_object),
	NMT_IOCTL(NMT_IOC_OBJECT_READ, object_read, array, true, ioctl_object_read),
	NMT_IOCTL(NMT_IOC_TABLE, table, rows, false, ioctl_table),
	NMT_IOCTL(NMT_IOC_PROBES, probes, probes, false, ioctl_probes),
	NMT_IOCTL(NMT_IOC_BLOCK, block, site, true, ioctl_block),
	NMT_IOCTL(NMT_IOC_TAG, tag, name, false, ioctl_tag),
	NMT_IOCTL(NMT_IOC_HELPER, helper, path, false, ioctl_helper),
	NMT_IOCTL(NMT_IOC_CGROUP, cgroup, path, true, ioctl_cgroup),
	NMT_IOCTL(NMT_IOC_MEMBERSHIP, membership, path, true, ioctl_membership),
	NMT_IOCTL(NMT_IOC_SAMPLER, sampler, image, false, ioctl_sampler),
	NMT_IOCTL(NMT_IOC_SAMPLER_MAP, sampler_map, address, true, ioctl_sampler_map),
	NMT_IOCTL(NMT_IOC_REDIRECT, redirect, swaps, false, ioctl_redirect),
	{},
};

static long device_ioctl(struct file *file, unsigned int command, unsigned long address)
{
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	return nmt_ioctl(device_ioctls, file->private_data, command, address);
}

static int device_open(struct inode *inode, struct file *file)
{
	struct client *client;

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	client = kzalloc(sizeof(*client), GFP_KERNEL);
	if (!client)
		return -ENOMEM;
	mutex_init(&client->snapshot_mutex);
	mutex_init(&client->events_mutex);
	file->private_data = client;
	return nonseekable_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	struct client *client = file->private_data;

	nmt_snapshot_free(client->snapshot);
	nmt_events_unsubscribe(&client->subscription);
	if (client->is_supplier)
		nmt_binaries_remove_supplier();
	kfree(client);
	return 0;
}

static const struct file_operations device_operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

struct miscdevice nmt_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "nmt",
	.fops = &device_operations,
	.mode = 0600,
};
