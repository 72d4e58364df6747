// SPDX-License-Identifier: GPL-2.0
/* The hook only stages two records. Promotion copies the regions, as ledger/fork_copy.h describes. */
#include "base/random.h"
#include "fork.h"
#include "ledger/fork_copy.h"
#include "target/promotion.h"
#include "target/space_code.h"

#define MAX_SEARCHED_VMAS 65536
#define MAX_DROPPED_VMAS 4096

/* Nobody else can see the child yet, so it needs no lock. */
static void child_inherit_state(struct nmt_space *child, struct nmt_space *parent)
{
	nmt_ledger_assert_locked(&parent->ledger);
	child->parent = nmt_space_get(parent);
	child->exe = nmt_name_get(parent->exe);
	child->hooks.map_count = parent->hooks.map_count;
	child->ledger.sequence = parent->ledger.sequence;
	nmt_trust_init(&child->ledger.trust, parent->ledger.trust.imported_to);
	nmt_code_view_inherit(&child->code, &parent->code);
	child->malloc = parent->malloc;
	child->malloc.random = nmt_random();
	if (child->malloc.source != NMT_MALLOC_OFF)
		child->ledger.degraded |= NMT_DEGRADED_MALLOC_PARTIAL;
	/* Calls that pass the parent's probes or sampler unseen do so in the child too. */
	if (child->malloc.source > NMT_MALLOC_CUSTOM)
		child->ledger.degraded |= parent->ledger.degraded & NMT_DEGRADED_BLOCKS;
}

/* Returns false if the parent has closed. */
static bool parent_stage_fork(struct nmt_space *parent, struct nmt_space *child)
{
	struct nmt_record draft = {
		.op = NMT_OP_FORK,
		.end = NMT_ADDRESS_MAX,
		.tid = current->pid,
		.time = nmt_now(),
	};
	struct nmt_ledger *ledger = &parent->ledger;

	nmt_ledger_lock_stocked(ledger, NMT_NEED_RECORDS, 0);
	if (ledger->closed) {
		nmt_ledger_unlock(ledger);
		return false;
	}
	parent->locked_events++;
	nmt_staging_settle(ledger);
	draft.fork_copy = nmt_fork_copy_get(child->fork_copy);
	nmt_staging_add(ledger, &draft);
	child_inherit_state(child, parent);
	nmt_space_unlock_after_event(parent);
	return true;
}

/* It does not promote, since that could be a batch for each of many VMAs. */
static void child_stage(struct nmt_space *child, struct nmt_record *draft)
{
	draft->flags = NMT_RECORD_UNNUMBERED;
	nmt_ledger_lock_stocked(&child->ledger, NMT_NEED_RECORDS, 0);
	nmt_staging_add(&child->ledger, draft);
	nmt_ledger_unlock(&child->ledger);
}

/* No event tells of MADV_DONTFORK, so the VMAs have to be asked. Returns false if they are too many. */
static bool child_drop_uncopied(struct nmt_space *child, struct mm_struct *old)
{
	unsigned int searched = 0, dropped = 0;
	struct vma_iterator iterator;
	struct vm_area_struct *vma;

	vma_iter_init(&iterator, old, 0);
	for_each_vma(iterator, vma) {
		if (++searched > MAX_SEARCHED_VMAS || dropped == MAX_DROPPED_VMAS)
			return false;
		if (!(vma->vm_flags & VM_DONTCOPY))
			continue;
		child_stage(child, &(struct nmt_record){ .op = NMT_OP_RELEASE,
							 .start = vma->vm_start,
							 .end = vma->vm_end });
		dropped++;
		if (vma->vm_flags & VM_EXEC)
			nmt_space_remove_code(child, vma->vm_start, vma->vm_end, 0);
	}
	return true;
}

static void child_stage_inheritance(struct nmt_space *child, struct mm_struct *old)
{
	struct nmt_record draft = {
		.op = NMT_OP_INHERIT,
		.end = 1,
		.fork_copy = nmt_fork_copy_get(child->fork_copy),
	};
	bool complete;

	child_stage(child, &draft);
	complete = child_drop_uncopied(child, old);
	nmt_ledger_lock(&child->ledger);
	if (!complete)
		nmt_trust_lose(&child->ledger.trust);
	nmt_space_unlock_after_event(child);
}

bool nmt_fork_space(struct nmt_space *parent, struct mm_struct *old, struct mm_struct *mm)
{
	struct nmt_account *account = parent->ledger.account;
	struct nmt_space *child = nmt_space_new(mm, READ_ONCE(parent->level), account->budget, 0);
	bool staged;

	if (!child)
		return false;
	child->fork_copy = nmt_fork_copy_new(account);
	/* A tag that the parent adds after this cannot reach a region until the mmap lock is free. */
	staged = child->fork_copy && nmt_tags_inherit(&child->ledger, &parent->ledger) &&
		 parent_stage_fork(parent, child);
	if (staged) {
		child_stage_inheritance(child, old);
		nmt_space_open(child);
	}
	nmt_space_put(child);
	return staged;
}
