// SPDX-License-Identifier: GPL-2.0
/*
 * The image is a file on the kernel's own tmpfs. So no process can change it, and it holds up no
 * umount. Its data is a hole, whose private copies are small pages even where huge ones are on.
 */
#include <linux/delay.h>
#include <linux/file.h>
#include <linux/kthread.h>
#include <linux/mman.h>
#include <linux/sched/mm.h>
#include <linux/shmem_fs.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "arch/task.h"
#include "door.h"
#include "redirect.h"
#include "sampler.h"
#include "sync/mmap_walk.h"
#include "target/remote.h"

/*
 * A running process may have unmapped a range that it means to map again at the same address. So its
 * sampler goes this far below where its own mappings start, or a power of two times as far.
 */
#define DISTANCE (64ULL * SZ_1G)

static struct file *image_file; /* set once */

int nmt_sampler_load(const void *image, size_t size)
{
	struct file *file;
	loff_t position = 0;
	int error = 0;

	if (READ_ONCE(image_file))
		return -EEXIST;
	if (size <= NMT_SAMPLER_BEGIN)
		return -EINVAL;
	file = shmem_file_setup(NMT_SAMPLER_NAME, NMT_SAMPLER_SIZE, NMT_SHMEM_NORESERVE);
	if (IS_ERR(file))
		return -ENOMEM;
	if (kernel_write(file, image, size, &position) != size)
		error = -ENOMEM;
	/* Without this, /proc/PID/map_files would open it for writing. */
	file_inode(file)->i_flags |= S_IMMUTABLE;
	if (!error && cmpxchg(&image_file, NULL, file))
		error = -EEXIST;
	if (error)
		fput(file);
	return error;
}

int nmt_sampler_prepare(void)
{
	struct file *file = READ_ONCE(image_file);

	return file ? nmt_door_open(file) : -ENOENT;
}

/* Returns the address of a new sampler in the current mm, or an error. An @address of 0 is any. */
static unsigned long sampler_map_here(unsigned long address)
{
	const unsigned long start =
		vm_mmap(image_file, address, NMT_SAMPLER_SIZE, PROT_READ | PROT_WRITE,
			MAP_PRIVATE | MAP_NORESERVE | (address ? MAP_FIXED_NOREPLACE : 0), 0);
	unsigned long code;

	if (IS_ERR_VALUE(start))
		return start;
	code = vm_mmap(image_file, start, NMT_SAMPLER_DATA, PROT_READ | PROT_EXEC,
		       MAP_PRIVATE | MAP_FIXED, 0);
	if (IS_ERR_VALUE(code))
		vm_munmap(start, NMT_SAMPLER_SIZE);
	return code;
}

static unsigned long sampler_map_apart(const struct mm_struct *mm)
{
	unsigned long distance;

	for (distance = DISTANCE; distance < mm->mmap_base / 2; distance *= 2) {
		const unsigned long start = sampler_map_here(mm->mmap_base - distance);

		if (start != -EEXIST)
			return start;
	}
	return sampler_map_here(0);
}

/* Only a kernel thread can borrow an mm. Whoever asked for the job may give up on it. */
struct map_job {
	struct work_struct work;
	struct completion done;
	refcount_t refs;
	struct mm_struct *mm;
	unsigned long result;
};

static void map_job_put(struct map_job *job)
{
	if (refcount_dec_and_test(&job->refs))
		kfree(job);
}

static void map_job_fn(struct work_struct *work)
{
	struct map_job *job = container_of(work, struct map_job, work);
	struct mm_struct *mm = job->mm;

	kthread_use_mm(mm);
	job->result = sampler_map_apart(mm);
	kthread_unuse_mm(mm);
	mmput_async(mm);
	complete(&job->done);
	map_job_put(job);
}

/* A writer that waits for the lock blocks the process's faults, so first see that nobody is stuck. */
static int mm_await_free_lock(struct mm_struct *mm)
{
	const unsigned long deadline = jiffies + NMT_PATIENCE;

	while (!down_write_trylock(&mm->mmap_lock)) {
		if (time_after(jiffies, deadline))
			return -ETIMEDOUT;
		if (fatal_signal_pending(current))
			return -EINTR;
		usleep_range(200, 1000);
	}
	up_write(&mm->mmap_lock);
	return 0;
}

static unsigned long sampler_map_there(struct mm_struct *mm)
{
	long result = mm_await_free_lock(mm);
	struct map_job *job = result ? NULL : kzalloc(sizeof(*job), GFP_KERNEL);

	if (!job)
		return result ?: -ENOMEM;
	INIT_WORK(&job->work, map_job_fn);
	init_completion(&job->done);
	refcount_set(&job->refs, 2);
	mmget(mm);
	job->mm = mm;
	queue_work(nmt_workqueue, &job->work);
	result = wait_for_completion_killable_timeout(&job->done, NMT_PATIENCE);
	result = result > 0 ? job->result : (result ?: -ETIMEDOUT);
	map_job_put(job);
	return result;
}

/* The search for a sampler that an earlier attach has left, perhaps under an earlier load. */
struct search {
	unsigned long address; /* where to go on, and in the end where the sampler is */
	struct file *file;
};

/* No process can give a file on that mount this name. */
static bool vma_is_sampler(struct vm_area_struct *vma)
{
	const struct file *file = vma->vm_file;
	const struct vm_area_struct *data;

	if (!file || file->f_path.mnt != image_file->f_path.mnt || vma->vm_pgoff ||
	    !(vma->vm_flags & VM_EXEC) ||
	    strcmp(file->f_path.dentry->d_name.name, NMT_SAMPLER_NAME))
		return false;
	data = vma_lookup(vma->vm_mm, vma->vm_start + NMT_SAMPLER_DATA);
	return data && data->vm_file == file && data->vm_flags & VM_WRITE;
}

static int search_step(struct mm_struct *mm, void *context)
{
	struct search *search = context;
	struct vm_area_struct *vma;
	unsigned int count = 0;

	VMA_ITERATOR(iterator, mm, search->address);

	for_each_vma(iterator, vma) {
		search->address = vma->vm_start;
		if (vma_is_sampler(vma)) {
			search->file = get_file(vma->vm_file);
			return 0;
		}
		if (++count == NMT_STEP_VMAS)
			return NMT_STEP_MORE;
	}
	return 0;
}

static bool file_has_image(struct file *file)
{
	u8 ours[128], theirs[sizeof(ours)];
	loff_t at = 0, other = 0;

	while (file != image_file && at < NMT_SAMPLER_DATA)
		if (kernel_read(image_file, ours, sizeof(ours), &at) != sizeof(ours) ||
		    kernel_read(file, theirs, sizeof(theirs), &other) != sizeof(theirs) ||
		    memcmp(ours, theirs, sizeof(ours)))
			return false;
	return true;
}

/* Returns the address of a sampler that can be used again, 0 if there is none, or an error. */
static unsigned long sampler_find(struct nmt_space *space)
{
	struct search search = {};

	for (;; search.address += NMT_SAMPLER_DATA) {
		const int error = nmt_mmap_walk(space, search_step, &search);
		bool usable;

		if (!search.file)
			return error;
		usable = file_has_image(search.file) && !nmt_door_open(search.file);
		fput(search.file);
		search.file = NULL;
		if (usable)
			return search.address;
		/* Words that still lead to it will bypass the new one. */
		nmt_redirect_mark_incomplete(space);
	}
}

/* The kernel does not say if it fails to place a probe in a new mapping. */
static int sampler_check_door(struct mm_struct *mm, unsigned long address)
{
	uprobe_opcode_t opcode;

	return nmt_remote_read(mm, address + NMT_SAMPLER_DOOR, &opcode, sizeof(opcode)) ?:
		       (opcode == UPROBE_SWBP_INSN ? 0 : -EOPNOTSUPP);
}

/* @address is that of a sampler which the process has already, or 0. */
static int sampler_place(struct nmt_space *space, struct mm_struct *mm, unsigned long address)
{
	int error;

	if (!address)
		address = mm == current->mm ? sampler_map_here(0) : sampler_map_there(mm);
	error = IS_ERR_VALUE(address) ? address : sampler_check_door(mm, address);
	if (error)
		return error == -EACCES || error == -EPERM ? -EOPNOTSUPP : error;
	nmt_ledger_lock(&space->ledger);
	WRITE_ONCE(space->malloc.sampler, address);
	nmt_ledger_unlock(&space->ledger);
	return 0;
}

/*
 * The search may place a probe. So it comes before the lock, which the door takes, and a process that
 * asks for its own sampler gets none.
 */
static int sampler_ensure(struct nmt_space *space, struct mm_struct *mm)
{
	struct nmt_remote_lock lock;
	unsigned long found = 0;
	int error;

	if (!nmt_arch_mm_is_native(mm))
		return -EOPNOTSUPP;
	if (!READ_ONCE(space->malloc.sampler) && mm != current->mm)
		found = sampler_find(space);
	error = nmt_remote_lock(&lock, mm);
	if (error)
		return error;
	if (!READ_ONCE(space->malloc.sampler))
		error = sampler_place(space, mm, found);
	nmt_remote_unlock(&lock);
	return error;
}

int nmt_sampler_map(struct nmt_space *space, u64 *address)
{
	int error = nmt_sampler_prepare();
	struct mm_struct *mm = error ? NULL : nmt_space_mm(space);

	if (!mm)
		return error ?: -ESRCH;
	error = sampler_ensure(space, mm);
	*address = READ_ONCE(space->malloc.sampler);
	mmput_async(mm);
	return error;
}

void nmt_sampler_exit(void)
{
	if (image_file)
		fput(image_file);
}
