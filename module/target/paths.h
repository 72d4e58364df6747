/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The paths of mapped files. The module keeps a path and never the file, because that would keep
 * the file's locks, its count of writers and its mount.
 */
#ifndef NMT_TARGET_PATHS_H
#define NMT_TARGET_PATHS_H

#include <linux/mm_types.h>

#include "base/name.h"

#define NMT_PATH_CACHE_SIZE 16

/* The paths of the files that a space mapped last. Its owner supplies the locking. */
struct nmt_path_cache {
	struct {
		u64 key;
		struct nmt_name *name;
	} slots[NMT_PATH_CACHE_SIZE];
};

/* Returns the path or the label of @vma, perhaps in @buffer, which is PATH_MAX long; or NULL. */
const char *nmt_vma_text(struct vm_area_struct *vma, char *buffer);

/* These two return a reference, or NULL. The next check puts a missing or outdated path right. */
struct nmt_name *nmt_file_path(struct nmt_account *account, struct file *file, unsigned int how);
struct nmt_name *nmt_vma_path(struct nmt_path_cache *cache, struct nmt_account *account,
			      struct vm_area_struct *vma);

void nmt_path_cache_clear(struct nmt_path_cache *cache);

#endif /* NMT_TARGET_PATHS_H */
