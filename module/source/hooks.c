// SPDX-License-Identifier: GPL-2.0
/*
 * Each hook is called at the entry of its function, reads the arguments, and hands them to a source.
 * A hook may be called with preemption off, so none sleeps. None can recurse, because nothing that
 * they call changes an address space.
 */
#include <linux/binfmts.h>
#include <linux/mman.h>
#include <linux/perf_event.h>
#include <linux/uaccess.h>

#include "hook_check.h"
#include "hooks.h"
#include "mappings.h"
#include "target/sampling.h"
#include "tasks.h"
#include "touches.h"

#define HOOK_ARGS \
	unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops, struct ftrace_regs *fregs
#define ARG(type, n) ((type)ftrace_regs_get_argument(fregs, n))

/* Where a header has the prototype, the compiler can vouch for the arguments. */
static_assert(__same_type(perf_event_mmap, void(struct vm_area_struct *)));
static_assert(__same_type(vm_stat_account, void(struct mm_struct *, vm_flags_t, long)));
static_assert(__same_type(do_madvise, int(struct mm_struct *, unsigned long, size_t, int)));
static_assert(__same_type(uprobe_dup_mmap, void(struct mm_struct *, struct mm_struct *)));
static_assert(__same_type(setup_new_exec, void(struct linux_binprm *)));
static_assert(__same_type(perf_event_exit_task, void(struct task_struct *)));
static_assert(__same_type(exit_mmap, void(struct mm_struct *)));
static_assert(sizeof(typeof(uprobe_copy_process((struct task_struct *)NULL, 0)) *));

static void notrace hook_perf_event_mmap(HOOK_ARGS)
{
	struct vm_area_struct *vma = ARG(struct vm_area_struct *, 0);

	if (nmt_space_possible(vma->vm_mm))
		nmt_mapping_changed(vma);
}

/*
 * Before 5.16 all of perf is built without ftrace. The kernel soon turns this probe into a jump.
 * Until then it is a breakpoint, whose handler has interrupts off.
 */
static int kprobe_perf_event_mmap(struct kprobe *probe, struct pt_regs *regs)
{
	struct vm_area_struct *vma = (struct vm_area_struct *)regs_get_kernel_argument(regs, 0);

	if (!nmt_space_possible(vma->vm_mm))
		return 0;
	/* A breakpoint is no task's context, and there access_ok() warns unless faults are off. */
	pagefault_disable();
	nmt_mapping_changed(vma);
	pagefault_enable();
	return 0;
}

static struct kprobe perf_event_mmap_kprobe = { .pre_handler = kprobe_perf_event_mmap };

static void notrace hook_unmap_vmas(HOOK_ARGS)
{
	struct nmt_unmap buffer;
	const struct nmt_unmap *unmap = nmt_unmap_arguments(fregs, &buffer);

	if (nmt_space_possible(unmap->first->vm_mm))
		nmt_mapping_removed(unmap->first, unmap->vma_start, unmap->vma_end);
}

static void notrace hook_vm_stat_account(HOOK_ARGS)
{
	struct mm_struct *mm = ARG(struct mm_struct *, 0);
	const long pages = ARG(long, 2);

	if (pages > 0 && nmt_space_possible(mm))
		nmt_mapping_grew(mm, ARG(unsigned long, 1), pages << PAGE_SHIFT);
}

/* Its prototype is private. The two numbers are compared with the kernel's map before they are used. */
static void hook_copy_vma(HOOK_ARGS)
{
	nmt_mapping_will_move(ARG(u64, 1), ARG(u64, 2));
}

static void hook_do_madvise(HOOK_ARGS)
{
	struct mm_struct *mm = ARG(struct mm_struct *, 0);
	const int advice = ARG(int, 3);

	if (nmt_space_possible(mm) && (advice == MADV_DONTNEED || advice == MADV_FREE ||
				       advice == MADV_DONTNEED_LOCKED || advice == MADV_REMOVE))
		nmt_mapping_discarded(mm, ARG(u64, 1), ARG(u64, 2));
}

static void hook_uprobe_dup_mmap(HOOK_ARGS)
{
	nmt_task_forking(ARG(struct mm_struct *, 0), ARG(struct mm_struct *, 1));
}

static void hook_uprobe_copy_process(HOOK_ARGS)
{
	nmt_task_created(ARG(struct task_struct *, 0));
}

static void hook_setup_new_exec(HOOK_ARGS)
{
	nmt_task_exec(ARG(struct linux_binprm *, 0)->file);
}

static void hook_perf_event_exit_task(HOOK_ARGS)
{
	/* The exec of a set-uid program comes here too. */
	if (ARG(struct task_struct *, 0) == current && current->flags & PF_EXITING)
		nmt_task_exit();
}

static void hook_exit_mmap(HOOK_ARGS)
{
	nmt_mm_exit(ARG(struct mm_struct *, 0));
}

/* The page table's lock, which the caller holds, stands in for rcu_read_lock(). */
static noinline void hook_sampled_page(HOOK_ARGS)
{
	struct vm_area_struct *vma = ARG(struct vm_area_struct *, 1);
	struct nmt_space *space = nmt_space_find(vma->vm_mm);

	if (space)
		nmt_touch_new_page(space, ARG(struct folio *, 0), vma, ARG(u64, 2));
}

/* Its first argument is a folio, or the head page that is the same address. */
static void notrace hook_page_add_new_anon_rmap(HOOK_ARGS)
{
	if (unlikely(nmt_page_is_sampled(ARG(struct vm_area_struct *, 1), ARG(u64, 2)) ||
		     folio_test_large(ARG(struct folio *, 0))))
		hook_sampled_page(ip, parent_ip, ops, fregs);
}

#ifdef CONFIG_TRANSPARENT_HUGEPAGE
static_assert(__same_type(pmdp_collapse_flush,
			  pmd_t(struct vm_area_struct *, unsigned long, pmd_t *)));

static void hook_pmdp_collapse_flush(HOOK_ARGS)
{
	struct vm_area_struct *vma = ARG(struct vm_area_struct *, 0);
	struct nmt_space *space;

	rcu_read_lock();
	space = nmt_space_find(vma->vm_mm);
	if (space)
		nmt_touch_collapse(space, vma, ARG(u64, 1), ARG(pmd_t *, 2));
	rcu_read_unlock();
}
#endif

#define HOOK(function, ...)                                             \
	{                                                               \
		.name = #function, .call = hook_##function, __VA_ARGS__ \
	}

struct nmt_hook nmt_hooks[] __read_mostly = {
	HOOK(perf_event_mmap, .hot = true, .kprobe = &perf_event_mmap_kprobe),
	HOOK(unmap_vmas, .hot = true, .check = nmt_check_unmap_hook),
	HOOK(vm_stat_account, .hot = true),
	/* GCC may split it, and the system call then jumps to the second part, with the same arguments. */
	HOOK(do_madvise, .instead = "do_madvise.part.0", .feature = NMT_FEATURE_DISCARDS),
	HOOK(copy_vma),
	HOOK(uprobe_dup_mmap),
	HOOK(uprobe_copy_process),
	HOOK(setup_new_exec),
	/*
	 * The task must still have its mm. Until 6.16, and on some stable kernels, it has let go of it
	 * by perf_event_exit_task(). All of those have exit_mm_release(), which is always in time.
	 */
	HOOK(perf_event_exit_task, .instead = "exit_mm_release"),
	HOOK(exit_mmap),
	HOOK(page_add_new_anon_rmap, .instead = "folio_add_new_anon_rmap", .hot = true,
	     .for_touches = true, .feature = NMT_FEATURE_TOUCHES),
#ifdef CONFIG_TRANSPARENT_HUGEPAGE
	HOOK(pmdp_collapse_flush, .feature = NMT_FEATURE_TOUCHES),
#endif
};
