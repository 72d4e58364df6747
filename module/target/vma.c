// SPDX-License-Identifier: GPL-2.0
/* What backs a VMA. */
#include <linux/hash.h>
#include <linux/hugetlb.h>
#include <linux/magic.h>

#include "vma.h"

#define AIO_RING_MAGIC 0xa10a10a1

u8 nmt_vma_backing(const struct vm_area_struct *vma)
{
	const struct inode *inode;

	if (!vma->vm_file)
		return vma->vm_ops->name ? NMT_KIND_KERNEL : NMT_KIND_DEVICE;
	if (!vma->vm_ops) /* a private mapping of /dev/zero */
		return NMT_KIND_ANON;
	if (vma->vm_flags & VM_HUGETLB)
		return NMT_KIND_HUGETLB;
	inode = file_inode(vma->vm_file);
	switch (inode->i_sb->s_magic) {
	case AIO_RING_MAGIC:
	case ANON_INODE_FS_MAGIC:
		return NMT_KIND_KERNEL;
	case TMPFS_MAGIC:
		if (S_ISREG(inode->i_mode) && vma->vm_flags & VM_MAYSHARE)
			return NMT_KIND_SHMEM;
	}
	if (!S_ISREG(inode->i_mode) || vma->vm_flags & (VM_IO | VM_PFNMAP))
		return NMT_KIND_DEVICE;
	return NMT_KIND_FILE;
}

void nmt_vma_describe_found(const struct vm_area_struct *vma, struct nmt_record *draft)
{
	const struct mm_struct *mm = vma->vm_mm;

	nmt_vma_describe(vma, draft);
	if (draft->kind == NMT_KIND_ANON && vma->vm_start < mm->brk && vma->vm_end > mm->start_brk)
		draft->kind = NMT_KIND_BRK;
}

bool nmt_vma_backs(const struct vm_area_struct *vma, const struct nmt_record *described, u8 kind,
		   u64 bias, const struct nmt_name *path)
{
	/* The anonymous kinds come first. They differ in the call that made them, which is not kept. */
	if (max_t(u8, kind, NMT_KIND_STACK) != max_t(u8, described->kind, NMT_KIND_STACK))
		return false;
	if (path && path->file != nmt_file_identity(vma->vm_file))
		return false;
	return !nmt_kind_is_in_file(kind) || bias == described->bias;
}

const char *nmt_vma_label(struct vm_area_struct *vma)
{
	return !vma->vm_file && vma->vm_ops && vma->vm_ops->name ? vma->vm_ops->name(vma) : NULL;
}

u64 nmt_file_identity(const struct file *file)
{
	const struct inode *inode = file ? file_inode(file) : NULL;

	if (!inode)
		return 0;
	/* The snapshots of a btrfs subvolume share their device, inode numbers and generations. */
	return (inode->i_ino * GOLDEN_RATIO_64 + inode->i_generation) * GOLDEN_RATIO_64 +
	       (unsigned long)inode;
}
