/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a VMA into the ledger's terms. The caller holds the mmap lock. */
#ifndef NMT_TARGET_VMA_H
#define NMT_TARGET_VMA_H

#include <linux/mm.h>

#include "ledger/staging.h"

static_assert(VM_READ == NMT_PROT_READ && VM_WRITE == NMT_PROT_WRITE && VM_EXEC == NMT_PROT_EXEC);

static inline u8 nmt_vma_prot(const struct vm_area_struct *vma)
{
	return (vma->vm_flags & VM_ACCESS_FLAGS) |
	       (vma->vm_flags & VM_MAYSHARE ? NMT_PROT_SHARED : 0);
}

static inline u64 nmt_vma_bias(const struct vm_area_struct *vma)
{
	return ((u64)vma->vm_pgoff << PAGE_SHIFT) - vma->vm_start;
}

/* These kinds are pages of a file. The offset of any other means nothing, or is its driver's affair. */
static inline bool nmt_kind_is_in_file(u8 kind)
{
	return kind == NMT_KIND_FILE || kind == NMT_KIND_SHMEM || kind == NMT_KIND_HUGETLB;
}

/* A bias of 0 is that of a mapping with no file, or of a file whose offsets are its addresses. */
static inline u64 nmt_offset_at(u64 address, u8 kind, u64 bias)
{
	return bias || nmt_kind_is_in_file(kind) ? address + bias : 0;
}

static inline bool nmt_vma_has_name(const struct vm_area_struct *vma)
{
	return vma->vm_file || vma->vm_ops;
}

/* exec builds the stack at one address, and then moves it without passing a hook. */
static inline bool nmt_vma_is_temporary(const struct vm_area_struct *vma)
{
	return (vma->vm_flags & VM_STACK_INCOMPLETE_SETUP) == VM_STACK_INCOMPLETE_SETUP;
}

/* The enum nmt_kind of a VMA that has a name. */
u8 nmt_vma_backing(const struct vm_area_struct *vma);

/* Whether it is code from a file. What is executable and shared is a JIT's, and has no table. */
static inline bool nmt_vma_is_binary(const struct vm_area_struct *vma)
{
	return (vma->vm_flags & (VM_EXEC | VM_MAYSHARE)) == VM_EXEC && vma->vm_file &&
	       nmt_vma_backing(vma) == NMT_KIND_FILE;
}

/* Sets the range, protection, kind and bias of @draft. */
static __always_inline void nmt_vma_describe(const struct vm_area_struct *vma,
					     struct nmt_record *draft)
{
	draft->start = vma->vm_start;
	draft->end = vma->vm_end;
	draft->prot = nmt_vma_prot(vma);
	if (unlikely(nmt_vma_has_name(vma)))
		draft->kind = nmt_vma_backing(vma);
	else
		draft->kind = vma->vm_flags & VM_GROWSDOWN ? NMT_KIND_STACK : NMT_KIND_ANON;
	if (unlikely(vma->vm_file))
		draft->bias = nmt_vma_bias(vma);
}

/* Does the same for a VMA that no event has explained. The heap is then known by its address. */
void nmt_vma_describe_found(const struct vm_area_struct *vma, struct nmt_record *draft);

/*
 * Whether a region with this @kind, @bias and @path can be a part of @vma, which @described
 * describes. If not, a lost event has put another mapping in its place.
 */
bool nmt_vma_backs(const struct vm_area_struct *vma, const struct nmt_record *described, u8 kind,
		   u64 bias, const struct nmt_name *path);

/* Returns the kernel's name for a mapping with no file, such as "[vdso]"; or NULL. */
const char *nmt_vma_label(struct vm_area_struct *vma);
/* A number that tells one file from another while both are mapped; 0 for NULL. */
u64 nmt_file_identity(const struct file *file);

#endif /* NMT_TARGET_VMA_H */
