/* SPDX-License-Identifier: GPL-2.0 */
/* Turning what the kernel does to an address space into records. Each runs in a hook, for any mm. */
#ifndef NMT_SOURCE_MAPPINGS_H
#define NMT_SOURCE_MAPPINGS_H

#include <linux/mm_types.h>

/* These four run under the mmap write lock, which an unmap may have downgraded. */
void nmt_mapping_changed(struct vm_area_struct *vma);
void nmt_mapping_removed(const struct vm_area_struct *first, u64 start, u64 end);
/* The calling task's mremap is about to try a move to here. */
void nmt_mapping_will_move(u64 start, u64 length);
/* The mm has grown by @length. That matters only in mremap, which passes no other hook for it. */
void nmt_mapping_grew(struct mm_struct *mm, unsigned long vm_flags, u64 length);

/* This one runs without the mmap lock. */
void nmt_mapping_discarded(struct mm_struct *mm, u64 start, u64 length);

#endif /* NMT_SOURCE_MAPPINGS_H */
