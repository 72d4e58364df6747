/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding and changing VMAs. The caller holds the mmap lock. */
#ifndef NMT_COMPAT_VMAS_H
#define NMT_COMPAT_VMAS_H

#include <linux/mm.h>
#include <uapi/linux/mman.h>

#ifndef NMT_HAVE_VMA_LOOKUP
static inline struct vm_area_struct *vma_lookup(struct mm_struct *mm, unsigned long address)
{
	return find_vma_intersection(mm, address, address + 1);
}
#endif

#ifndef for_each_vma
struct vma_iterator {
	struct mm_struct *mm;
	unsigned long start;
	struct vm_area_struct *last; /* the one that it gave last, or NULL */
};

#define VMA_ITERATOR(name, of, address) struct vma_iterator name = { .mm = of, .start = address }

static inline void vma_iter_init(struct vma_iterator *iterator, struct mm_struct *mm,
				 unsigned long address)
{
	*iterator = (struct vma_iterator){ .mm = mm, .start = address };
}

static inline struct vm_area_struct *vma_next(struct vma_iterator *iterator)
{
	struct vm_area_struct *vma = iterator->last ? iterator->last->vm_next :
						      find_vma(iterator->mm, iterator->start);

	iterator->last = vma ?: iterator->last;
	return vma;
}

static inline struct vm_area_struct *vma_prev(struct vma_iterator *iterator)
{
	struct vm_area_struct *from = iterator->last ?: find_vma(iterator->mm, iterator->start);
	struct vm_area_struct *vma =
		from ? from->vm_prev :
		       rb_entry_safe(rb_last(&iterator->mm->mm_rb), struct vm_area_struct, vm_rb);

	iterator->last = vma ?: iterator->last;
	return vma;
}

#define for_each_vma(iterator, vma) \
	for (vma = vma_next(&(iterator)); vma; vma = vma_next(&(iterator)))
#endif

#ifndef NMT_HAVE_VM_FLAGS_MOD
static inline void vm_flags_mod(struct vm_area_struct *vma, vm_flags_t set, vm_flags_t clear)
{
	vma->vm_flags = (vma->vm_flags | set) & ~clear;
}
#endif

/* A kernel that lacks this advice refuses its number, which must then not count as a discard. */
#ifndef MADV_DONTNEED_LOCKED
#define MADV_DONTNEED_LOCKED MADV_DONTNEED
#endif

/*
 * Before 6.1.37 and 6.4.1 a stack grows under the mmap read lock. What the kernel holds to write,
 * from before it lowers vm_start until after the hook, is the lock that nmt_vma_growth_lock()
 * returns. That is NULL if @vma has never grown.
 */
#ifdef NMT_HAVE_WRITE_LOCKED_GROWTH
#define NMT_GROWTH_UNDER_READ_LOCK false

static inline struct rw_semaphore *nmt_vma_growth_lock(const struct vm_area_struct *vma)
{
	return NULL;
}
#else
#include <linux/rmap.h>

#define NMT_GROWTH_UNDER_READ_LOCK true

static inline struct rw_semaphore *nmt_vma_growth_lock(const struct vm_area_struct *vma)
{
	struct anon_vma *anon_vma = READ_ONCE(vma->anon_vma);

	return anon_vma ? &anon_vma->root->rwsem : NULL;
}
#endif

#endif /* NMT_COMPAT_VMAS_H */
