// SPDX-License-Identifier: GPL-2.0
/* From a file or a VMA to a name. */
#include <linux/hash.h>

#include "base/slab.h"
#include "paths.h"
#include "vma.h"

static const char *file_path_text(struct file *file, char *buffer)
{
	const char *path = d_path(file_user_path(file), buffer, PATH_MAX);

	return IS_ERR(path) ? NULL : path;
}

const char *nmt_vma_text(struct vm_area_struct *vma, char *buffer)
{
	return vma->vm_file ? file_path_text(vma->vm_file, buffer) : nmt_vma_label(vma);
}

struct nmt_name *nmt_file_path(struct nmt_account *account, struct file *file, unsigned int how)
{
	char *buffer = file && nmt_may_lock(how) ? nmt_alloc(account, PATH_MAX, how) : NULL;
	struct nmt_name *name = NULL;
	const char *text;

	if (!buffer)
		return NULL;
	text = file_path_text(file, buffer);
	if (text)
		name = nmt_name_new(account, text, nmt_file_identity(file), how);
	nmt_free(account, buffer, PATH_MAX);
	return name;
}

struct nmt_name *nmt_vma_path(struct nmt_path_cache *cache, struct nmt_account *account,
			      struct vm_area_struct *vma)
{
	const char *label = nmt_vma_label(vma);
	struct file *file = vma->vm_file;
	unsigned int slot;
	u64 key;

	if (!file)
		return label ? nmt_name_new(account, label, 0, NMT_FOR_MAP) : NULL;
	key = nmt_file_identity(file) + (unsigned long)file_user_path(file)->dentry;
	slot = hash_64(key, ilog2(NMT_PATH_CACHE_SIZE));
	if (cache->slots[slot].key != key || !cache->slots[slot].name) {
		nmt_name_put(cache->slots[slot].name);
		cache->slots[slot].name = nmt_file_path(account, file, NMT_FOR_MAP);
		cache->slots[slot].key = key;
	}
	return nmt_name_get(cache->slots[slot].name);
}

void nmt_path_cache_clear(struct nmt_path_cache *cache)
{
	unsigned int slot;

	for (slot = 0; slot < NMT_PATH_CACHE_SIZE; slot++)
		nmt_name_put(cache->slots[slot].name);
}
