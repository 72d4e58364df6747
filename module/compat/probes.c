// SPDX-License-Identifier: GPL-2.0-only
/*
 * The compile probes. Distributions backport freely, so a version number says little about a kernel.
 *
 * run-probes compiles this file with every NMT_HAVE_* defined, takes away each whose branch has an
 * error, and compiles it again. The other branch asserts the opposite, so a probe that fails for an
 * unrelated reason fails both ways, and stops the build. The file is not part of the module.
 */
#include <linux/fs.h>
#include <linux/ftrace.h>
#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/overflow.h>
#include <linux/rbtree.h>
#include <linux/sched/signal.h>
#include <linux/shmem_fs.h>
#include <linux/slab.h>
#include <linux/uprobes.h>

#define DECLARED(name) static_assert(sizeof(typeof(name) *))
#define UNDECLARED(name) extern struct undeclared name
#define HAS_TYPE(name, ...) static_assert(__same_type(name, __VA_ARGS__))
#define MEMBER(type, name) (((struct type *)NULL)->name)

#ifdef NMT_HAVE_FILE_USER_PATH /* 6.7 */
DECLARED(file_user_path);
#else
UNDECLARED(file_user_path);
#endif

#ifdef NMT_HAVE_INODE_GET_MTIME /* 6.7 */
DECLARED(inode_get_mtime);
#else
UNDECLARED(inode_get_mtime);
#endif

#ifdef NMT_HAVE_SHMEM_VMA_FLAGS /* 7.0 */
HAS_TYPE(shmem_file_setup,
	 struct file *(const char *, loff_t, typeof(MEMBER(vm_area_struct, flags))));
#else
HAS_TYPE(shmem_file_setup, struct file *(const char *, loff_t, unsigned long));
#endif

#ifdef NMT_HAVE_FTRACE_REGS /* 5.11 */
HAS_TYPE(ftrace_stub,
	 void(unsigned long, unsigned long, struct ftrace_ops *, struct ftrace_regs *));
#else
HAS_TYPE(ftrace_stub, void(unsigned long, unsigned long, struct ftrace_ops *, struct pt_regs *));
#endif

/* Some architectures have it as a macro, which this does not see. */
#ifdef NMT_HAVE_FTRACE_ARGUMENT_FUNCTION /* 6.2 */
DECLARED(ftrace_regs_get_argument);
#else
UNDECLARED(ftrace_regs_get_argument);
#endif

/* run-probes looks this kind up in Module.symvers, and modpost checks the answer. */
#ifdef NMT_EXPORTS_ftrace_free_filter /* 6.2 */
#endif

#ifdef NMT_HAVE_UNMAP_VMAS /* until 7.0 */
DECLARED(unmap_vmas);
#else
UNDECLARED(unmap_vmas);
#endif

#ifdef NMT_HAVE_UNMAP_VMAS_OF_LIST /* until 6.1 */
DECLARED(MEMBER(vm_area_struct, vm_next));
HAS_TYPE(unmap_vmas,
	 void(struct mmu_gather *, struct vm_area_struct *, unsigned long, unsigned long));
#else
DECLARED(MEMBER(mm_struct, mm_mt));
#endif

#ifdef NMT_HAVE_RB_ADD /* 5.12 */
DECLARED(rb_add);
#else
UNDECLARED(rb_add);
#endif

#ifdef NMT_HAVE_KMALLOC_SIZE_ROUNDUP /* 6.1 */
DECLARED(kmalloc_size_roundup);
#else
UNDECLARED(kmalloc_size_roundup);
#endif

#ifdef NMT_HAVE_SIZE_MUL /* 5.18 */
DECLARED(size_mul);
#else
UNDECLARED(size_mul);
#endif

#ifdef NMT_HAVE_CLEAR_NOTIFY_SIGNAL /* 5.18 */
DECLARED(clear_notify_signal);
#else
UNDECLARED(clear_notify_signal);
#endif

#ifdef NMT_HAVE_PAGE_MAPCOUNT /* until 6.11 */
DECLARED(page_mapcount);
#else
UNDECLARED(page_mapcount);
#endif

#ifdef NMT_HAVE_PERCPU_RSS /* 6.2 */
HAS_TYPE(MEMBER(mm_struct, rss_stat)[0], struct percpu_counter);
#else
HAS_TYPE(MEMBER(mm_struct, rss_stat).count[0], atomic_long_t);
#endif

#ifdef NMT_HAVE_FOLL_NOFAULT /* 5.16 */
DECLARED(FOLL_NOFAULT);
#else
UNDECLARED(FOLL_NOFAULT);
#endif

#ifdef NMT_HAVE_PIN_WITH_VMAS /* until 6.5 */
HAS_TYPE(pin_user_pages_remote, long(struct mm_struct *, unsigned long, unsigned long, unsigned int,
				     struct page **, struct vm_area_struct **, int *));
#else
HAS_TYPE(pin_user_pages_remote, long(struct mm_struct *, unsigned long, unsigned long, unsigned int,
				     struct page **, int *));
#endif

#ifdef NMT_HAVE_KMAP_LOCAL_PAGE /* 5.11 */
DECLARED(kmap_local_page);
#else
UNDECLARED(kmap_local_page);
#endif

#ifdef NMT_HAVE_MEMZERO_PAGE /* 5.13 */
DECLARED(memzero_page);
#else
UNDECLARED(memzero_page);
#endif

#ifdef NMT_HAVE_UPROBE_DATA /* 6.13 */
HAS_TYPE(*MEMBER(uprobe_consumer, handler),
	 int(struct uprobe_consumer *, struct pt_regs *, __u64 *));
#else
HAS_TYPE(*MEMBER(uprobe_consumer, handler), int(struct uprobe_consumer *, struct pt_regs *));
#endif

#ifdef NMT_HAVE_UPROBE_CONTEXT /* until 6.12 */
static_assert(!__same_type(*MEMBER(uprobe_consumer, filter),
			   bool(struct uprobe_consumer *, struct mm_struct *)));
DECLARED(UPROBE_FILTER_MMAP);
#else
HAS_TYPE(*MEMBER(uprobe_consumer, filter), bool(struct uprobe_consumer *, struct mm_struct *));
#endif

#ifdef NMT_HAVE_UPROBE_HANDLE /* 6.12 */
HAS_TYPE(uprobe_register,
	 struct uprobe *(struct inode *, loff_t, loff_t, struct uprobe_consumer *));
#else
HAS_TYPE(uprobe_register, int(struct inode *, loff_t, struct uprobe_consumer *));
#endif

#ifdef NMT_HAVE_VMA_LOOKUP /* 5.14 */
DECLARED(vma_lookup);
#else
UNDECLARED(vma_lookup);
#endif

#ifdef NMT_HAVE_VM_FLAGS_MOD /* 6.3 */
DECLARED(vm_flags_mod);
#else
UNDECLARED(vm_flags_mod);
#endif

/* The change that moved a stack's growth under the write lock also changed this prototype. */
#ifdef NMT_HAVE_WRITE_LOCKED_GROWTH /* 6.1.37, 6.4.1 */
HAS_TYPE(expand_stack, struct vm_area_struct *(struct mm_struct *, unsigned long));
#else
HAS_TYPE(expand_stack, int(struct vm_area_struct *, unsigned long));
#endif
