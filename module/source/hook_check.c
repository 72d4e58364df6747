// SPDX-License-Identifier: GPL-2.0
/* Finding the hooked functions in the running kernel, and checking what the compiler could not. */
#include <linux/kprobes.h>
#include <linux/mman.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "arch/ftrace.h"
#include "features.h"
#include "hook_check.h"
#include "params.h"

/*
 * Kprobes that are never enabled find the functions. ftrace's own search by name would look up the
 * symbol of every function in the kernel, for each hook. Removing them at once takes one grace period.
 */
struct finder {
	struct kprobe probes[NMT_HOOKS];
	struct kprobe *placed[NMT_HOOKS];
	unsigned int count;
	struct ftrace_ops trial; /* never registered: its filter takes only what ftrace can hook */
};

/* Returns -ENOENT if the kernel has no such function, and leaves *@site 0 if ftrace cannot hook it. */
static int finder_find(struct finder *finder, const char *name, unsigned long *site)
{
	struct kprobe *probe = &finder->probes[finder->count];
	int error;

	if (!name || match_string((const char *const *)nmt_params.hide_function,
				  ARRAY_SIZE(nmt_params.hide_function), name) >= 0)
		return -ENOENT;
	*probe = (struct kprobe){ .symbol_name = name, .flags = KPROBE_FLAG_DISABLED };
	error = register_kprobe(probe);
	if (error)
		return error == -ENOENT || error == -ENOMEM ? error : 0;
	finder->placed[finder->count++] = probe;
	*site = nmt_arch_hook_site(probe);
	error = *site ? ftrace_set_filter_ip(&finder->trial, *site, false, false) : 0;
	if (error)
		*site = 0;
	return error == -ENOMEM ? error : 0;
}

static int finder_locate(struct finder *finder, struct nmt_hook *hook)
{
	const unsigned int count = finder->count;
	const char *name = hook->instead;
	int error = finder_find(finder, name, &hook->site);

	if (error == -ENOENT) {
		name = hook->name;
		error = finder_find(finder, name, &hook->site);
	}
	if (hook->site || error == -ENOMEM)
		return error;
	if (hook->kprobe && finder->count > count)
		return 0;
	if (hook->feature) {
		nmt_feature_lacks_hook(hook->feature, name);
		return 0;
	}
	pr_err("cannot hook %s(): this kernel is not supported\n", name);
	return -ENODEV;
}

int nmt_hooks_locate(struct nmt_hook hooks[NMT_HOOKS])
{
	struct finder *finder = kzalloc(sizeof(*finder), GFP_KERNEL);
	unsigned int i;
	int error = 0;

	if (!finder)
		return -ENOMEM;
	for (i = 0; i < NMT_HOOKS && !error; i++)
		error = finder_locate(finder, &hooks[i]);
	unregister_kprobes(finder->placed, finder->count);
	ftrace_free_filter(&finder->trial);
	kfree(finder);
	return error;
}

/* unmap_vmas() is private to mm/, so the module unmaps a page of its own to see what it is told. */
static struct task_struct *checking_task;
static unsigned long checked_page;
static bool check_passed;

/* If the arguments are not as expected, the pointers may be anything. */
static void unmap_check_hook(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			     struct ftrace_regs *fregs)
{
	struct nmt_unmap buffer = {}, unmap;
	struct mm_struct *mm;

	if (current != checking_task ||
	    copy_from_kernel_nofault(&unmap, nmt_unmap_arguments(fregs, &buffer), sizeof(unmap)) ||
	    copy_from_kernel_nofault(&mm, &unmap.first->vm_mm, sizeof(mm)))
		return;
	check_passed = mm == current->mm && unmap.vma_start == checked_page &&
		       unmap.vma_end == checked_page + PAGE_SIZE;
}

static int unmap_a_page(void)
{
	checked_page = vm_mmap(NULL, 0, PAGE_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, 0);
	return IS_ERR_VALUE(checked_page) ? checked_page : vm_munmap(checked_page, PAGE_SIZE);
}

int nmt_check_unmap_hook(unsigned long site)
{
	static struct ftrace_ops ops = { .func = unmap_check_hook, .flags = NMT_FTRACE_FLAGS };
	int error = ftrace_set_filter_ip(&ops, site, false, false);

	if (error)
		goto free_filter;
	checking_task = current;
	error = register_ftrace_function(&ops);
	if (error == -EBUSY)
		pr_err("needs the function tracer: set kernel.ftrace_enabled=1\n");
	if (error)
		goto free_filter;
	error = unmap_a_page();
	unregister_ftrace_function(&ops);
	if (!error && !check_passed) {
		pr_err("unmap_vmas() has other arguments here: this kernel is not supported\n");
		error = -EPROTO;
	}
free_filter:
	ftrace_free_filter(&ops);
	return error;
}
