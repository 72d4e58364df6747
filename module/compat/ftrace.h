/* SPDX-License-Identifier: GPL-2.0-only */
/* Registering a hook, and reading the arguments of its function. */
#ifndef NMT_COMPAT_FTRACE_H
#define NMT_COMPAT_FTRACE_H

#include <linux/ftrace.h>
#include <linux/ptrace.h>

#ifdef NMT_HAVE_FTRACE_REGS
#define NMT_FTRACE_DIRECT_CALL 0
#else
/* Without this flag these kernels call a hook through a guard against recursion. */
#define NMT_FTRACE_DIRECT_CALL FTRACE_OPS_FL_RECURSION_SAFE
#define ftrace_regs pt_regs
#define ftrace_regs_get_argument(regs, n) regs_get_kernel_argument(regs, n)
#endif

#if !defined(ftrace_regs_get_argument) && !defined(NMT_HAVE_FTRACE_ARGUMENT_FUNCTION)
#define ftrace_regs_get_argument(fregs, n) regs_get_kernel_argument(&(fregs)->regs, n)
#endif

/* Some kernels give a hook the arguments only if it asks for all the registers, which costs more. */
#define NMT_FTRACE_ARGUMENTS \
	(IS_ENABLED(CONFIG_DYNAMIC_FTRACE_WITH_ARGS) ? 0 : FTRACE_OPS_FL_SAVE_REGS)

/* For every ftrace_ops. Without PERMANENT, kernel.ftrace_enabled=0 would silence its hook. */
#define NMT_FTRACE_FLAGS (FTRACE_OPS_FL_PERMANENT | NMT_FTRACE_ARGUMENTS | NMT_FTRACE_DIRECT_CALL)

#ifndef NMT_EXPORTS_ftrace_free_filter
/* An empty filter takes no memory. */
#define ftrace_free_filter(ops) ((void)ftrace_set_filter(ops, NULL, 0, true))
#endif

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
#ifdef NMT_HAVE_UNMAP_VMAS
	/* The maple tree, where there is one, comes before the first VMA. */
	const unsigned int first = __is_defined(NMT_HAVE_UNMAP_VMAS_OF_LIST) ? 1 : 2;

	buffer->first = (struct vm_area_struct *)ftrace_regs_get_argument(fregs, first);
	buffer->vma_start = ftrace_regs_get_argument(fregs, first + 1);
	buffer->vma_end = ftrace_regs_get_argument(fregs, first + 2);
	return buffer;
#else
	return (const struct nmt_unmap *)ftrace_regs_get_argument(fregs, 1);
#endif
}

#endif /* NMT_COMPAT_FTRACE_H */
