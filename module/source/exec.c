// SPDX-License-Identifier: GPL-2.0
/*
 * A hook cannot sleep, and so cannot map anything. A binary format can. This one takes only the execs
 * of the tracees and the standing cgroups that want a sampler, and has the kernel's ELF loader do the
 * work first.
 */
#include <linux/binfmts.h>
#include <linux/module.h>

#include "arch/task.h"
#include "exec.h"
#include "redirect.h"
#include "sampler.h"
#include "target/remote.h"
#include "target/standing.h"

static DEFINE_MUTEX(exec_mutex); /* guards setting elf_format, and with it the registration */
static const struct linux_binfmt *elf_format;

static bool current_sampling(struct nmt_sampling *sampling)
{
	const struct nmt_tracee *tracee;
	bool may_sample = true;

	*sampling = (struct nmt_sampling){};
	rcu_read_lock();
	tracee = nmt_tracee_find(task_tgid(current));
	if (tracee) {
		raw_spin_lock(&nmt_tracees_lock);
		may_sample = tracee->level == NMT_LEVEL_DETAIL && !tracee->probes;
		if (may_sample)
			*sampling = tracee->sampling;
		raw_spin_unlock(&nmt_tracees_lock);
	}
	if (may_sample && !sampling->source)
		nmt_standing_get_sampling(sampling);
	rcu_read_unlock();
	return sampling->source;
}

int nmt_exec_give_sampler(struct nmt_space *space, const struct nmt_sampling *sampling,
			  bool in_code, u64 *sampler)
{
	const u64 exact = !sampling->interval;
	struct mm_struct *mm = current->mm;

	static_assert(sizeof(mm->saved_auxv) <= NMT_AUXILIARY_WORDS * sizeof(u64));
	return nmt_redirect_allow_self(space, sampling, in_code) ?:
		       nmt_sampler_map(space, sampler)		 ?:
		       nmt_remote_write(mm, *sampler + NMT_PAGE_FIELD(exact), &exact, sizeof(exact)) ?:
		       nmt_remote_write(mm, *sampler + NMT_PAGE_FIELD(auxiliary), mm->saved_auxv,
					sizeof(mm->saved_auxv));
}

/* If anything fails, the program starts as it would have, and its report has no malloc figures. */
static void exec_start_in_sampler(struct nmt_space *space, const struct nmt_sampling *sampling)
{
	struct pt_regs *regs = current_pt_regs();
	const u64 entry = instruction_pointer(regs);
	u64 sampler;

	if (!nmt_exec_give_sampler(space, sampling, true, &sampler) &&
	    !nmt_remote_write(current->mm, sampler + NMT_PAGE_FIELD(entry), &entry, sizeof(entry)))
		instruction_pointer_set(regs, sampler + NMT_SAMPLER_START);
}

static int exec_load_binary(struct linux_binprm *program)
{
	struct nmt_sampling sampling;
	struct nmt_space *space;
	int error;

	if (!current_sampling(&sampling))
		return -ENOEXEC;
	error = elf_format->load_binary(program);
	space = error ? NULL : nmt_space_current();
	if (space)
		exec_start_in_sampler(space, &sampling);
	nmt_space_put(space);
	return error;
}

static struct linux_binfmt exec_format = { .module = THIS_MODULE, .load_binary = exec_load_binary };

int nmt_exec_arm(void)
{
	/* The kernel does not export its loader, but it is the one that loaded the caller. */
	const struct linux_binfmt *format = current->mm->binfmt;
	int error = nmt_sampler_prepare();

	if (error)
		return error;
	mutex_lock(&exec_mutex);
	if (!elf_format && format && !format->module && nmt_arch_mm_is_native(current->mm)) {
		elf_format = format;
		insert_binfmt(&exec_format);
	}
	error = elf_format ? 0 : -EOPNOTSUPP;
	mutex_unlock(&exec_mutex);
	return error;
}

void nmt_exec_exit(void)
{
	if (elf_format)
		unregister_binfmt(&exec_format);
}
