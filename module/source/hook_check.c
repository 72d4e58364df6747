// SPDX-License-Identifier: GPL-2.0
/* unmap_vmas() is private to mm/, so the module unmaps a page of its own to see what it is told. */
#include <linux/mman.h>
#include <linux/uaccess.h>

#include "hook_check.h"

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
	static struct ftrace_ops ops = { .func = unmap_check_hook,
					 .flags = FTRACE_OPS_FL_PERMANENT };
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
