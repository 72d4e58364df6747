/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What nmt needs from the kernel, and every difference between the kernels it supports. The rest of
 * the module is written for the newest. Kbuild includes this file first in each source file.
 */
#ifndef NMT_COMPAT_H
#define NMT_COMPAT_H

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/version.h>

#define NMT_BEFORE(major, minor, patch) (KERNEL_VERSION(major, minor, patch) > LINUX_VERSION_CODE)

#if NMT_BEFORE(6, 1, 37)
#error "nmt needs Linux 6.1.37 or later, where a stack grows under the mmap write lock"
#elif !defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS)
#error "nmt needs a kernel with CONFIG_FUNCTION_TRACER and CONFIG_DYNAMIC_FTRACE"
#elif !defined(CONFIG_KPROBES)
#error "nmt needs a kernel with CONFIG_KPROBES"
#elif !defined(CONFIG_PERF_EVENTS) || !defined(CONFIG_UPROBES)
#error "nmt needs a kernel with CONFIG_PERF_EVENTS and CONFIG_UPROBE_EVENTS"
#elif !defined(CONFIG_CGROUPS) || !defined(CONFIG_ADVISE_SYSCALLS)
#error "nmt needs a kernel with CONFIG_CGROUPS and CONFIG_ADVISE_SYSCALLS"
#elif defined(CONFIG_LTO)
#error "nmt cannot run on a kernel built with CONFIG_LTO, which may inline the functions it hooks"
#endif

#include <linux/fs.h>
#include <linux/ftrace.h>
#include <linux/mm.h>
#include <linux/uprobes.h>

#ifndef __uninitialized
#if __has_attribute(__uninitialized__)
#define __uninitialized __attribute__((__uninitialized__))
#else
#define __uninitialized
#endif
#endif

#include "arch/ftrace.h"

/* The arguments of unmap_vmas(). source/hook_check.c checks them when the module loads. */
struct nmt_unmap {
	struct ma_state *mas;
	struct vm_area_struct *first;
	unsigned long pg_start, pg_end;
	unsigned long vma_start, vma_end;
};

/* From 7.0, struct nmt_unmap is the head of the second argument, whose type is private to mm/. */
static __always_inline const struct nmt_unmap *nmt_unmap_arguments(struct ftrace_regs *fregs,
								   struct nmt_unmap *buffer)
{
#if NMT_BEFORE(7, 0, 0)
	buffer->first = (struct vm_area_struct *)ftrace_regs_get_argument(fregs, 2);
	buffer->vma_start = ftrace_regs_get_argument(fregs, 3);
	buffer->vma_end = ftrace_regs_get_argument(fregs, 4);
	return buffer;
#else
	return (const struct nmt_unmap *)ftrace_regs_get_argument(fregs, 1);
#endif
}

#if NMT_BEFORE(6, 2, 0)
#define nmt_mm_counter(mm, member) get_mm_counter(mm, member)
#else
#define nmt_mm_counter(mm, member) percpu_counter_sum_positive(&(mm)->rss_stat[member])
#endif

/* How many page table entries map @page, as smaps counts them. The page may be changing. */
static inline int nmt_page_mapcount(struct page *page)
{
#if NMT_BEFORE(6, 11, 0)
	return page_mapcount(page);
#else
	const struct folio *folio = page_folio(page);

	if (!folio_test_large(folio))
		return atomic_read(&page->_mapcount) + 1;
	if (IS_ENABLED(CONFIG_NO_PAGE_MAPCOUNT))
		return DIV_ROUND_CLOSEST(folio_mapcount(folio), (int)folio_nr_pages(folio) ?: 1) +
		       atomic_read(&folio->_entire_mapcount) + 1;
	return atomic_read(&page->_mapcount) + 1 + atomic_read(&folio->_entire_mapcount) + 1;
#endif
}

/* The function that every new anonymous page passes. Its first argument is the head page or folio. */
#if NMT_BEFORE(6, 3, 0)
#define NMT_NEW_PAGE_FUNCTION "page_add_new_anon_rmap"
#else
#define NMT_NEW_PAGE_FUNCTION "folio_add_new_anon_rmap"
#endif

#if NMT_BEFORE(6, 3, 0)
#define vm_flags_mod(vma, set, clear) ((vma)->vm_flags = ((vma)->vm_flags | (set)) & ~(clear))
#endif

#if NMT_BEFORE(6, 5, 0)
#define nmt_pin_remote_page(mm, address, flags, page) \
	pin_user_pages_remote(mm, address, 1, flags, page, NULL, NULL)
#else
#define nmt_pin_remote_page(mm, address, flags, page) \
	pin_user_pages_remote(mm, address, 1, flags, page, NULL)
#endif

#if NMT_BEFORE(7, 0, 0)
#define NMT_SHMEM_NORESERVE VM_NORESERVE
#else
#define NMT_SHMEM_NORESERVE mk_vma_flags(VMA_NORESERVE_BIT)
#endif

#if NMT_BEFORE(6, 7, 0)
#define file_user_path(file) (&(file)->f_path)
#define inode_get_mtime(inode) ((inode)->i_mtime)
#endif

/* On these kernels a return probe makes a system call that a seccomp filter may kill the process for. */
#define NMT_RETURN_PROBES_KILL                               \
	((!NMT_BEFORE(6, 11, 0) && NMT_BEFORE(6, 12, 14)) || \
	 (!NMT_BEFORE(6, 13, 0) && NMT_BEFORE(6, 13, 3)))

#if NMT_BEFORE(6, 13, 0)
#define NMT_UPROBE_DATA
#else
#define NMT_UPROBE_DATA , __u64 *data
#endif

#if NMT_BEFORE(6, 12, 0)
#define NMT_UPROBE_CONTEXT enum uprobe_filter_ctx context,

/* These kernels have no handle for a probe, so the inode stands in for one. */
static inline void *nmt_uprobe_register(struct inode *inode, loff_t offset,
					struct uprobe_consumer *consumer)
{
	int error = uprobe_register(inode, offset, consumer);

	return error ? ERR_PTR(error) : inode;
}

#define nmt_uprobe_unregister(handle, offset, consumer) uprobe_unregister(handle, offset, consumer)
#define uprobe_unregister_sync() ((void)0)
#else
#define NMT_UPROBE_CONTEXT
#define nmt_uprobe_register(inode, offset, consumer) uprobe_register(inode, offset, 0, consumer)
#define nmt_uprobe_unregister(handle, offset, consumer) \
	((void)(offset), uprobe_unregister_nosync(handle, consumer))
#endif

#endif
