// SPDX-License-Identifier: GPL-2.0-only
/* The hook only stages two records; the regions are copied by promotion (see core/legacy.h). */
#include "codemap.h"
#include "core/legacy.h"
#include "fork.h"

#define MAX_SEARCHED_VMAS 65536
#define MAX_DROPPED_VMAS 4096

static void inherit_tags(struct nmt_tags *child, const struct nmt_tags *parent)
{
	while (child->table && child->count < parent->count)
		nmt_tags_add(child, parent->table[child->count].name);
}

/* Under the parent's lock. The child is nobody else's to see yet. */
static void inherit_state(struct nmt_space *child, struct nmt_space *parent)
{
	child->parent = nmt_space_get(parent);
	child->code = nmt_code_get(parent->code);
	child->raises = parent->raises;
	child->exe = nmt_name_get(parent->exe);
	child->map.sequence = parent->map.sequence;
	child->map.imported_to = parent->map.imported_to;
	child->malloc = parent->malloc;
	child->malloc.random += (unsigned long)child;
	if (child->malloc.source != NMT_MALLOC_OFF)
		child->map.degraded |= NMT_DEGRADED_MALLOC_PARTIAL;
	inherit_tags(&child->map.tags, &parent->map.tags);
}

static bool stage_fork(struct nmt_space *parent, struct nmt_space *child)
{
	struct nmt_record draft = {
		.op = NMT_OP_FORK,
		.end = NMT_ADDRESS_MAX,
		.tid = current->pid,
		.time = nmt_now(),
	};
	bool staged;

	nmt_space_lock(parent, 0);
	staged = !parent->closed && (child->map.tags.table || !parent->map.tags.count);
	if (staged) {
		parent->locked_events++;
		nmt_staging_settle(&parent->map);
		draft.legacy = nmt_legacy_get(child->legacy);
		nmt_staging_add(&parent->map, &draft);
		inherit_state(child, parent);
	}
	nmt_space_unlock(parent);
	return staged;
}

/* No promotion here: it could be a batch for each of many VMAs. */
static void stage(struct nmt_space *child, struct nmt_record *draft)
{
	nmt_space_lock(child, 0);
	nmt_staging_add(&child->map, draft);
	raw_spin_unlock(&child->lock);
}

/* No event tells of MADV_DONTFORK, so the VMAs have to be asked. False if there are too many. */
static bool drop_uncopied(struct nmt_space *child, struct mm_struct *old)
{
	unsigned int searched = 0, dropped = 0;
	struct vma_iterator iterator;
	struct vm_area_struct *vma;

	vma_iter_init(&iterator, old, 0);
	for_each_vma(iterator, vma) {
		struct nmt_record draft = { .op = NMT_OP_RELEASE, .flags = NMT_RECORD_UNNUMBERED };

		if (++searched > MAX_SEARCHED_VMAS || dropped == MAX_DROPPED_VMAS)
			return false;
		if (!(vma->vm_flags & VM_DONTCOPY))
			continue;
		draft.start = vma->vm_start;
		draft.end = vma->vm_end;
		stage(child, &draft);
		dropped++;
		if (vma->vm_flags & VM_EXEC)
			nmt_codemap_remove(child, vma->vm_start, vma->vm_end, 0);
	}
	return true;
}

bool nmt_fork(struct nmt_space *parent, struct mm_struct *old, struct mm_struct *mm)
{
	struct nmt_record draft = { .op = NMT_OP_INHERIT,
				    .flags = NMT_RECORD_UNNUMBERED,
				    .end = 1 };
	struct nmt_space *child =
		nmt_space_new(mm, READ_ONCE(parent->level), parent->map.account, 0);
	bool staged, complete;

	if (!child)
		return false;
	child->legacy = nmt_legacy_new(parent->map.account);
	if (READ_ONCE(parent->map.tags.count))
		child->map.tags.table = nmt_alloc(child->map.account, NMT_TAG_TABLE_SIZE, 0);
	staged = child->legacy && stage_fork(parent, child);
	if (staged) {
		draft.legacy = nmt_legacy_get(child->legacy);
		stage(child, &draft);
		complete = drop_uncopied(child, old);
		raw_spin_lock(&child->lock);
		child->map.dirty |= !complete;
		nmt_space_unlock(child);
		nmt_space_open(child);
	}
	nmt_space_put(child);
	return staged;
}
