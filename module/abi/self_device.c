// SPDX-License-Identifier: GPL-2.0-only
/*
 * /dev/nmt-self. Anyone who is tracked may open it, so each ioctl here acts only on the caller's
 * own space, within that space's limits, and tells nothing of any other.
 */
#include <linux/module.h>
#include <linux/slab.h>

#include "device.h"
#include "ioctl.h"
#include "malloc_ioctls.h"
#include "source/blocks.h"
#include "source/tagging.h"

/* One open file. */
struct self_client {
	struct page *page; /* a struct nmt_self_page */
	bool reports_malloc;
};

static int self_ioctl_record(void *context, union nmt_argument *argument)
{
	return nmt_blocks_record(&argument->record, false);
}

static int self_ioctl_malloc(void *context, union nmt_argument *argument)
{
	struct self_client *self = context;
	int error = nmt_blocks_start(&argument->malloc);

	if (!error)
		WRITE_ONCE(self->reports_malloc, true);
	return error;
}

static int self_ioctl_free_log(void *context, union nmt_argument *argument)
{
	return nmt_blocks_start_free_log(&argument->free_log);
}

static int self_ioctl_sampler(void *context, union nmt_argument *argument)
{
	return nmt_ioctl_map_own_sampler(&argument->sampler_self);
}

static int self_ioctl_tag(void *context, union nmt_argument *argument)
{
	struct nmt_space *space = nmt_space_current();
	int error = -ENOENT;

	if (space)
		error = argument->tag.id ? -EINVAL : nmt_tag_range(space, &argument->tag);
	nmt_space_put(space);
	return error;
}

static int self_ioctl_thread_tag(void *context, union nmt_argument *argument)
{
	struct nmt_space *space = nmt_space_current();
	int error = space ? nmt_tag_thread(space, &argument->thread_tag) : -ENOENT;

	nmt_space_put(space);
	return error;
}

static const struct nmt_ioctl self_ioctls[] = {
	NMT_IOCTL(NMT_IOC_RECORD, record, old, false, self_ioctl_record),
	NMT_IOCTL(NMT_IOC_THREAD_TAG, thread_tag, name, false, self_ioctl_thread_tag),
	NMT_IOCTL(NMT_IOC_TAG, tag, name, false, self_ioctl_tag),
	NMT_IOCTL(NMT_IOC_MALLOC, malloc, sample_interval, false, self_ioctl_malloc),
	NMT_IOCTL(NMT_IOC_FREE_LOG, free_log, address, false, self_ioctl_free_log),
	NMT_IOCTL(NMT_IOC_SAMPLER_SELF, sampler_self, address, true, self_ioctl_sampler),
	{},
};

static long self_ioctl(struct file *file, unsigned int command, unsigned long address)
{
	return nmt_ioctl(self_ioctls, file->private_data, command, address);
}

static int self_open(struct inode *inode, struct file *file)
{
	struct nmt_space *space = nmt_space_current();
	struct self_client *self;

	if (!space)
		return -ENOENT;
	nmt_space_put(space);
	self = kzalloc(sizeof(*self), GFP_KERNEL_ACCOUNT);
	if (!self)
		return -ENOMEM;
	self->page = alloc_page(GFP_KERNEL_ACCOUNT | __GFP_ZERO);
	if (!self->page) {
		kfree(self);
		return -ENOMEM;
	}
	file->private_data = self;
	return nonseekable_open(inode, file);
}

/* Maps the page at a fault, so that it comes back if the program drops it with madvise(). */
static vm_fault_t self_fault(struct vm_fault *fault)
{
	const struct self_client *self = fault->vma->vm_file->private_data;

	get_page(self->page);
	fault->page = self->page;
	return 0;
}

static const struct vm_operations_struct self_vm_operations = { .fault = self_fault };

static int self_mmap(struct file *file, struct vm_area_struct *vma)
{
	if (vma->vm_pgoff || vma_pages(vma) != 1 || !(vma->vm_flags & VM_MAYSHARE))
		return -EINVAL;
	if (vma->vm_flags & (VM_WRITE | VM_EXEC))
		return -EACCES;
	vm_flags_mod(vma, VM_DONTEXPAND | VM_DONTDUMP, VM_MAYWRITE | VM_MAYEXEC);
	vma->vm_ops = &self_vm_operations;
	return 0;
}

static int self_flush(struct file *file, fl_owner_t owner)
{
	struct self_client *self = file->private_data;
	struct nmt_self_page *shared = page_address(self->page);

	atomic_inc((atomic_t *)&shared->closes);
	if (READ_ONCE(self->reports_malloc))
		nmt_blocks_descriptor_closed();
	return 0;
}

static int self_release(struct inode *inode, struct file *file)
{
	struct self_client *self = file->private_data;

	put_page(self->page);
	kfree(self);
	return 0;
}

static const struct file_operations self_operations = {
	.owner = THIS_MODULE,
	.open = self_open,
	.mmap = self_mmap,
	.flush = self_flush,
	.release = self_release,
	.unlocked_ioctl = self_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

struct miscdevice nmt_self_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "nmt-self",
	.fops = &self_operations,
	.mode = 0666,
};
