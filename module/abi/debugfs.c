// SPDX-License-Identifier: GPL-2.0-only
/* nmt/stats, and nmt/PID/ for each live tracee. A file holds only an id, and looks it up at open. */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "debugfs.h"
#include "dump.h"

static struct dentry *root_directory;
static DEFINE_MUTEX(directories_mutex);
static DEFINE_XARRAY(directories); /* by id; guarded by directories_mutex */

static struct nmt_tracee *tracee_of_inode(const struct inode *inode)
{
	if (!capable(CAP_SYS_ADMIN))
		return ERR_PTR(-EPERM);
	return nmt_tracee_by_id((unsigned long)inode->i_private) ?: ERR_PTR(-ENOENT);
}

struct dump {
	struct nmt_snapshot_data *snapshot;
	const struct nmt_dump_format *format;
};

/* Position 0 is the heading. */
static void *dump_start(struct seq_file *file, loff_t *position)
{
	const struct dump *dump = file->private;
	const struct nmt_vector *section = &dump->snapshot->sections[dump->format->section];

	if (!*position)
		return SEQ_START_TOKEN;
	return *position <= section->count ? nmt_vector_at(section, *position - 1) : NULL;
}

static void *dump_next(struct seq_file *file, void *element, loff_t *position)
{
	++*position;
	return dump_start(file, position);
}

static void dump_stop(struct seq_file *file, void *element)
{
}

static int dump_show(struct seq_file *file, void *element)
{
	const struct dump *dump = file->private;

	if (element == SEQ_START_TOKEN)
		seq_puts(file, dump->format->heading);
	else
		dump->format->show(file, dump->snapshot, element);
	return 0;
}

static const struct seq_operations dump_operations = {
	.start = dump_start,
	.next = dump_next,
	.stop = dump_stop,
	.show = dump_show,
};

static int dump_open(struct inode *inode, struct file *file, const struct nmt_dump_format *format)
{
	struct nmt_tracee *tracee = tracee_of_inode(inode);
	struct nmt_snapshot_data *snapshot;
	struct dump *dump;

	if (IS_ERR(tracee))
		return PTR_ERR(tracee);
	snapshot = nmt_snapshot_take(tracee);
	nmt_tracee_put(tracee);
	if (IS_ERR(snapshot))
		return PTR_ERR(snapshot);
	dump = __seq_open_private(file, &dump_operations, sizeof(*dump));
	if (!dump) {
		nmt_snapshot_free(snapshot);
		return -ENOMEM;
	}
	*dump = (struct dump){ .snapshot = snapshot, .format = format };
	return 0;
}

static int dump_release(struct inode *inode, struct file *file)
{
	const struct seq_file *seq = file->private_data;
	const struct dump *dump = seq->private;

	nmt_snapshot_free(dump->snapshot);
	return seq_release_private(inode, file);
}

#define DEFINE_DUMP(name)                                              \
	static int name##_open(struct inode *inode, struct file *file) \
	{                                                              \
		return dump_open(inode, file, &nmt_dump_##name);       \
	}                                                              \
	static const struct file_operations name##_fops = {            \
		.owner = THIS_MODULE,                                  \
		.open = name##_open,                                   \
		.read = seq_read,                                      \
		.llseek = seq_lseek,                                   \
		.release = dump_release,                               \
	}

DEFINE_DUMP(summary);
DEFINE_DUMP(regions);
DEFINE_DUMP(sites);
DEFINE_DUMP(touches);
DEFINE_DUMP(peaks);

static int staging_show(struct seq_file *file, void *unused)
{
	struct nmt_tracee *tracee = tracee_of_inode(file_inode(file->file));
	struct nmt_space *space;

	if (IS_ERR(tracee))
		return PTR_ERR(tracee);
	space = nmt_tracee_space(tracee);
	nmt_tracee_put(tracee);
	if (space)
		nmt_dump_staging(file, space);
	nmt_space_put(space);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(staging);

static int stats_show(struct seq_file *file, void *unused)
{
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	nmt_dump_stats(file);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(stats);

static bool tracee_is_live(u64 id)
{
	struct nmt_tracee *tracee = nmt_tracee_by_id(id);
	bool live = tracee && READ_ONCE(tracee->state) == NMT_STATE_LIVE;

	nmt_tracee_put(tracee);
	return live;
}

static void directories_prune(void)
{
	struct dentry *directory;
	unsigned long id;

	lockdep_assert_held(&directories_mutex);
	xa_for_each(&directories, id, directory) {
		if (!tracee_is_live(id))
			debugfs_remove(xa_erase(&directories, id));
		cond_resched();
	}
}

static bool directory_exists(const char *name)
{
	struct dentry *directory = debugfs_lookup(name, root_directory);

	dput(directory);
	return directory;
}

static void directory_add(const struct nmt_tracee *tracee)
{
	void *id = (void *)(unsigned long)tracee->id;
	struct dentry *directory;
	char name[16];

	lockdep_assert_held(&directories_mutex);
	if (READ_ONCE(tracee->state) != NMT_STATE_LIVE || xa_load(&directories, tracee->id))
		return;
	snprintf(name, sizeof(name), "%d", pid_nr(tracee->pid));
	if (directory_exists(name)) /* by a process that had this pid, and has just ended */
		directories_prune();
	if (directory_exists(name))
		return;
	directory = debugfs_create_dir(name, root_directory);
	if (IS_ERR(directory))
		return;
	debugfs_create_file("summary", 0400, directory, id, &summary_fops);
	debugfs_create_file("regions", 0400, directory, id, &regions_fops);
	debugfs_create_file("sites", 0400, directory, id, &sites_fops);
	debugfs_create_file("touches", 0400, directory, id, &touches_fops);
	debugfs_create_file("peaks", 0400, directory, id, &peaks_fops);
	debugfs_create_file("staging", 0400, directory, id, &staging_fops);
	if (xa_insert(&directories, tracee->id, directory, GFP_KERNEL))
		debugfs_remove(directory);
}

void nmt_debugfs_add(u64 id)
{
	struct nmt_tracee *tracee = nmt_tracee_by_id(id);

	mutex_lock(&directories_mutex);
	if (tracee && !IS_ERR(root_directory))
		directory_add(tracee);
	mutex_unlock(&directories_mutex);
	nmt_tracee_put(tracee);
}

void nmt_debugfs_prune(void)
{
	mutex_lock(&directories_mutex);
	directories_prune();
	mutex_unlock(&directories_mutex);
}

void nmt_debugfs_init(void)
{
	root_directory = debugfs_create_dir("nmt", NULL);
	debugfs_create_file("stats", 0400, root_directory, NULL, &stats_fops);
}

void nmt_debugfs_exit(void)
{
	debugfs_remove(root_directory);
	xa_destroy(&directories);
}
