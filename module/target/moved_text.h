/* SPDX-License-Identifier: GPL-2.0 */
/*
 * *Moved text* is a binary's code that its program has copied to other memory at the same address,
 * usually to have it on huge pages. Only the mappings around it still tell of the file.
 */
#ifndef NMT_TARGET_MOVED_TEXT_H
#define NMT_TARGET_MOVED_TEXT_H

#include <linux/mm.h>

/*
 * Returns the file whose code @vma holds, moved or not, and sets @bias; or returns NULL. The caller
 * holds the mmap lock, which holds the file.
 */
struct file *nmt_vma_code_file(struct vm_area_struct *vma, u64 *bias);

#endif /* NMT_TARGET_MOVED_TEXT_H */
