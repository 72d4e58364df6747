// SPDX-License-Identifier: GPL-2.0
/* The probes on the sampler's door, and what a call of it does. */
#include <linux/file.h>
#include <linux/uaccess.h>

#include "arch/task.h"
#include "blocks.h"
#include "door.h"
#include "redirect.h"
#include "target/free_log.h"

/* One is for this load's sampler, and the others for those that earlier loads have left behind. */
#define MAX_DOORS 32

static DEFINE_MUTEX(doors_mutex); /* guards both of these */
static unsigned int door_count;
static struct door {
	struct uprobe_consumer consumer;
	struct file *file;
	void *handle;
} doors[MAX_DOORS];

/* Returns whether the calling task's space wants its sampler's records, and has the sampler's log. */
static bool door_admits(void)
{
	struct nmt_space *space;
	bool admitted, has_log;
	int error;

	rcu_read_lock();
	space = nmt_space_find(current->mm);
	admitted = space && READ_ONCE(space->malloc.is_redirected);
	has_log = admitted && READ_ONCE(space->free_log);
	rcu_read_unlock();
	if (!admitted || likely(has_log))
		return admitted;
	space = nmt_space_current();
	error = space ? nmt_free_log_start_in_sampler(space) : -ENOENT;
	nmt_space_put(space);
	return !error || error == -EEXIST;
}

/*
 * Removing any uprobe waits for this, so it takes no page fault, which the process could keep from
 * ending. The sampler has just written its call, and repeats one that goes unanswered.
 */
static int door_handler(struct uprobe_consumer *consumer, struct pt_regs *regs NMT_UPROBE_DATA)
{
	struct nmt_sampler_call __user *user = u64_to_user_ptr(nmt_arch_function_argument(regs, 0));
	struct nmt_sampler_call call __uninitialized;
	int error;

	pagefault_disable();
	error = copy_from_user(&call, user, sizeof(call));
	pagefault_enable();
	if (error)
		return 0;
	if (unlikely(call.flags & NMT_CALL_BEGIN)) {
		nmt_redirect_begin_self(u64_to_user_ptr(call.record.address), call.record.length);
		door_admits();
		return 0;
	}
	if (!door_admits())
		return 0;
	pagefault_disable();
	error = put_user(1, &user->answered);
	pagefault_enable();
	if (!error)
		nmt_blocks_record(&call.record, call.flags & NMT_CALL_FRESH);
	return 0;
}

static int door_add(struct file *file)
{
	struct door *door;
	void *handle;

	lockdep_assert_held(&doors_mutex);
	for (door = doors; door < doors + door_count; door++)
		if (file_inode(door->file) == file_inode(file))
			return 0;
	if (door_count == MAX_DOORS)
		return -ENOSPC;
	door->consumer = (struct uprobe_consumer){ .handler = door_handler };
	handle = nmt_uprobe_register(file_inode(file), NMT_SAMPLER_DOOR, &door->consumer);
	if (IS_ERR(handle))
		return PTR_ERR(handle) == -ENOMEM ? -ENOMEM : -EOPNOTSUPP;
	door->handle = handle;
	door->file = get_file(file);
	door_count++;
	return 0;
}

int nmt_door_open(struct file *file)
{
	int error = mutex_lock_killable(&doors_mutex);

	if (error)
		return error;
	error = door_add(file);
	mutex_unlock(&doors_mutex);
	return error;
}

void nmt_doors_exit(void)
{
	struct door *door;

	if (!door_count)
		return;
	for (door = doors; door < doors + door_count; door++)
		nmt_uprobe_unregister(door->handle, NMT_SAMPLER_DOOR, &door->consumer);
	uprobe_unregister_sync();
	for (door = doors; door < doors + door_count; door++)
		fput(door->file);
}
