/* SPDX-License-Identifier: GPL-2.0-only */
/* Files and inodes. */
#ifndef NMT_COMPAT_FILES_H
#define NMT_COMPAT_FILES_H

#include <linux/fs.h>
#include <linux/magic.h>

#ifndef NMT_HAVE_FILE_USER_PATH
static inline const struct path *file_user_path(const struct file *file)
{
	return &file->f_path;
}
#endif

#ifndef NMT_HAVE_INODE_GET_MTIME
static inline struct timespec64 inode_get_mtime(const struct inode *inode)
{
	return inode->i_mtime;
}
#endif

#ifndef FUSE_SUPER_MAGIC
#define FUSE_SUPER_MAGIC 0x65735546
#endif

#ifdef NMT_HAVE_SHMEM_VMA_FLAGS
#define NMT_SHMEM_NORESERVE mk_vma_flags(VMA_NORESERVE_BIT)
#else
#define NMT_SHMEM_NORESERVE VM_NORESERVE
#endif

#endif /* NMT_COMPAT_FILES_H */
