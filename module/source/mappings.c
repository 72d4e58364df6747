// SPDX-License-Identifier: GPL-2.0
/* The hot path: from a hook's arguments to a staged record. */
#include "arch/task.h"
#include "ledger/stage.h"
#include "mappings.h"
#include "origin.h"
#include "target/promotion.h"
#include "target/space_code.h"
#include "target/vma.h"
#include "touches.h"

/* What the current task is doing to @mm. */
static __always_inline enum nmt_cause mapping_cause(const struct mm_struct *mm)
{
	if (unlikely(current->mm != mm || current->flags & (PF_KTHREAD | PF_IO_WORKER)))
		return NMT_CAUSE_FOREIGN;
	if (unlikely(current->in_execve))
		return NMT_CAUSE_EXEC;
	return nmt_arch_syscall_cause();
}

/* Returns the built-in site for an event that has no stack worth walking, or NMT_SITE_STACK. */
static __always_inline enum nmt_site_kind mapping_site_kind(const struct nmt_record *draft,
							    enum nmt_cause cause)
{
	if (unlikely(cause == NMT_CAUSE_EXEC))
		return NMT_SITE_EXEC;
	if (unlikely(cause == NMT_CAUSE_FOREIGN))
		return NMT_SITE_UNKNOWN;
	/* Taking access away makes nobody the owner of anything, unless it costs a VMA. */
	if (cause == NMT_CAUSE_MPROTECT && !(draft->prot & NMT_PROT_ACCESS) &&
	    !(draft->flags & NMT_RECORD_SPLIT))
		return NMT_SITE_UNKNOWN;
	return NMT_SITE_STACK;
}

/* Gives @draft its site and its tag, and stages it. A move is held until its source has gone. */
static __always_inline void mapping_stage(struct nmt_space *space, struct nmt_record *draft,
					  enum nmt_cause cause, bool is_move)
{
	const enum nmt_site_kind kind = mapping_site_kind(draft, cause);
	struct nmt_ledger *ledger = &space->ledger;

	if (kind == NMT_SITE_STACK) {
		draft->site = nmt_origin_lock(space, NMT_ITEM_RECORD);
		draft->tag = nmt_thread_tag(&ledger->threads, draft->tid);
	} else {
		nmt_ledger_lock_stocked(ledger, NMT_NEED_RECORDS, 0);
		draft->site = nmt_site_builtin(&ledger->sites, kind);
	}
	if (unlikely(ledger->closed)) {
		nmt_site_put(ledger, draft->site);
		nmt_name_put(draft->path);
		nmt_ledger_unlock(ledger);
		return;
	}
	draft->time = nmt_space_now(space);
	/* A stack's growth under the read lock does not show that an earlier munmap is over. */
	space->locked_events += !(NMT_GROWTH_UNDER_READ_LOCK && draft->kind == NMT_KIND_STACK);
	if (is_move)
		nmt_staging_move(ledger, draft);
	else
		nmt_staging_map(ledger, draft);
	nmt_space_unlock_after_event(space);
}

/* One mprotect passes the hook for each VMA. Returns true if @draft has joined the call's record. */
static noinline bool mapping_extend_mprotect(struct nmt_space *space, struct nmt_record draft)
{
	bool extended;

	nmt_ledger_lock(&space->ledger);
	extended = !space->ledger.closed && nmt_staging_extend(&space->ledger, &draft);
	nmt_ledger_unlock(&space->ledger);
	return extended;
}

/* Whether the code view may have to change for @vma. A new mapping had nothing in its place. */
static __always_inline bool mapping_affects_code(struct nmt_space *space,
						 const struct vm_area_struct *vma,
						 enum nmt_cause cause)
{
	if (READ_ONCE(space->level) != NMT_LEVEL_DETAIL)
		return false;
	if (unlikely(vma->vm_flags & VM_EXEC))
		return true;
	/* Only a mapping with a name can be in the view. */
	return cause != NMT_CAUSE_MMAP && nmt_vma_has_name(vma) &&
	       nmt_code_view_overlaps(&space->code, vma->vm_start, vma->vm_end);
}

/* With @move_end, the VMA has just received that part from mremap. */
static __always_inline void mapping_record_vma(struct nmt_space *space, struct vm_area_struct *vma,
					       u64 move_start, u64 move_end)
{
	struct nmt_record draft = { .op = NMT_OP_MAP, .tid = current->pid };
	const enum nmt_cause cause = mapping_cause(vma->vm_mm);
	struct nmt_hook_state *hooks = &space->hooks;
	bool extended = false;

	nmt_vma_describe(vma, &draft);
	if (vma->vm_mm->map_count > hooks->map_count)
		draft.flags = NMT_RECORD_SPLIT;
	/* From 6.12 the count still includes the VMAs that an overlay has replaced. */
	hooks->map_count = hooks->in_overlay ? 0 : vma->vm_mm->map_count;
	hooks->in_overlay = false;
	hooks->move_end = 0;
	if (move_end) {
		draft.start = move_start;
		draft.end = move_end;
		draft.call = nmt_arch_syscall_cookie();
	} else if (cause == NMT_CAUSE_MMAP) {
		draft.flags |= NMT_RECORD_ONE_HOLE;
		draft.call = nmt_arch_syscall_cookie();
	} else if (cause == NMT_CAUSE_MPROTECT) {
		draft.call = nmt_arch_syscall_cookie();
		extended = draft.call == hooks->mprotect_call &&
			   mapping_extend_mprotect(space, nmt_record_copy(&draft));
		hooks->mprotect_call = draft.call;
	} else if (cause == NMT_CAUSE_BRK && draft.kind == NMT_KIND_ANON) {
		draft.kind = NMT_KIND_BRK;
	}
	if (unlikely(nmt_vma_has_name(vma)) && cause != NMT_CAUSE_MPROTECT)
		draft.path = nmt_vma_path(&hooks->paths, space->ledger.account, vma);
	if (!extended)
		mapping_stage(space, &draft, cause, move_end);
	if (mapping_affects_code(space, vma, cause))
		nmt_space_note_code(space, vma, 0);
}

void nmt_mapping_changed(struct vm_area_struct *vma)
{
	struct nmt_space *space;

	rcu_read_lock();
	space = nmt_space_find(vma->vm_mm);
	if (space && likely(!nmt_vma_is_temporary(vma)))
		mapping_record_vma(space, vma, 0, 0);
	rcu_read_unlock();
}

/* Stages a record that needs no site. A constant @is_release lets @draft stay in registers. */
static __always_inline void mapping_stage_plain(struct nmt_space *space, struct nmt_record *draft,
						bool is_release)
{
	struct nmt_ledger *ledger = &space->ledger;

	nmt_ledger_lock_stocked(ledger, NMT_NEED_RECORDS, 0);
	if (unlikely(ledger->closed)) {
		nmt_ledger_unlock(ledger);
		return;
	}
	draft->time = nmt_space_now(space);
	if (is_release) {
		space->locked_events++;
		nmt_staging_release(ledger, draft);
	} else {
		nmt_staging_add(ledger, draft);
	}
	nmt_space_unlock_after_event(space);
}

/* False for the commonest release, which is of one anonymous mapping of data. */
static __always_inline bool release_may_be_of_code(const struct vm_area_struct *first, u64 end)
{
	return first->vm_end < end || first->vm_flags & VM_EXEC || nmt_vma_has_name(first);
}

static __always_inline void mapping_record_release(struct nmt_space *space,
						   const struct vm_area_struct *first, u64 start,
						   u64 end)
{
	const struct mm_struct *mm = first->vm_mm;
	struct nmt_record draft = {
		.op = NMT_OP_RELEASE,
		.start = start,
		.end = end,
		.tid = current->pid,
	};
	const enum nmt_cause cause = mapping_cause(mm);

	if (cause == NMT_CAUSE_MMAP || cause == NMT_CAUSE_MREMAP)
		draft.call = nmt_arch_syscall_cookie();
	/* An overlay is compared with the count of VMAs from before its call. */
	if (cause == NMT_CAUSE_MMAP)
		draft.flags = NMT_RECORD_IN_MMAP;
	else
		space->hooks.map_count = mm->map_count;
	space->hooks.in_overlay = cause == NMT_CAUSE_MMAP;
	space->hooks.move_end = 0;
	mapping_stage_plain(space, &draft, true);
	if (release_may_be_of_code(first, end) && nmt_code_view_overlaps(&space->code, start, end))
		nmt_space_remove_code(space, start, end, 0);
}

void nmt_mapping_removed(const struct vm_area_struct *first, u64 start, u64 end)
{
	struct nmt_space *space;

	rcu_read_lock();
	space = nmt_space_find(first->vm_mm);
	if (space)
		mapping_record_release(space, first, start, end);
	rcu_read_unlock();
}

void nmt_mapping_will_move(u64 start, u64 length)
{
	struct nmt_space *space;

	rcu_read_lock();
	space = nmt_space_find(current->mm);
	if (space) {
		space->hooks.move_start = start;
		space->hooks.move_end = start + length;
	}
	rcu_read_unlock();
}

/* If the move that was begun has failed, nothing is mapped there: any mapping would have reset it. */
static noinline void mapping_record_mremap(struct nmt_space *space, struct mm_struct *mm,
					   unsigned long vm_flags, u64 length)
{
	u64 start = space->hooks.move_start, end = space->hooks.move_end;
	struct vm_area_struct *vma = end && end - start == length ? vma_lookup(mm, start) : NULL;

	if (vma) {
		nmt_touch_follow_move(space, start, end);
	} else {
		end = 0;
		vma = vma_lookup(mm, nmt_arch_syscall_address());
	}
	/* The frame of a signal that follows the call can grow a stack, perhaps under the read lock. */
	if (vma && !((vma->vm_flags ^ vm_flags) & VM_GROWSDOWN))
		mapping_record_vma(space, vma, start, end);
}

void nmt_mapping_grew(struct mm_struct *mm, unsigned long vm_flags, u64 length)
{
	struct nmt_space *space;

	if (mapping_cause(mm) != NMT_CAUSE_MREMAP)
		return;
	rcu_read_lock();
	space = nmt_space_find(mm);
	if (space)
		mapping_record_mremap(space, mm, vm_flags, length);
	rcu_read_unlock();
}

void nmt_mapping_discarded(struct mm_struct *mm, u64 start, u64 length)
{
	struct nmt_record draft = {
		.op = NMT_OP_DISCARD,
		.start = nmt_arch_untagged(start),
		.end = nmt_arch_untagged(start) + PAGE_ALIGN(length),
		.tid = current->pid,
	};
	struct nmt_space *space;

	/* The kernel has not checked the arguments yet. */
	if (!PAGE_ALIGNED(start) || draft.end <= draft.start)
		return;
	rcu_read_lock();
	space = nmt_space_find(mm);
	if (space)
		mapping_stage_plain(space, &draft, false);
	rcu_read_unlock();
}
