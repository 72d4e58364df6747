// SPDX-License-Identifier: GPL-2.0-only
/*
 * Under the mmap read lock, with nothing staged, the regions must equal the VMAs. That holds for
 * each slice by itself, so the process runs on in between.
 *
 * There is one exception. munmap takes its VMAs out, downgrades the lock, and only then reaches its
 * hook. So a range that the kernel lacks is first only a suspect, and is drift if it is still there
 * once no such call can be under way.
 */
#include <linux/delay.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "check.h"
#include "codemap.h"
#include "slice.h"
#include "vma.h"

#define SUSPECT (NMT_SLICE_MORE + 1)

struct check {
	struct nmt_space *space;
	u64 position;
	u64 time;
	unsigned int refusals;
	bool drifted; /* no need to ask again whether a suspect is innocent */
	u64 suspect, suspect_sequence;
	u64 locked_events; /* when the slice began */
	struct file *file; /* in this slice, the one that @text and @name are of */
	const char *text;
	struct nmt_name *name;
	char buffer[PATH_MAX];
};

static void look_at(struct check *check, struct vm_area_struct *vma)
{
	if (vma && vma->vm_file && vma->vm_file == check->file)
		return;
	nmt_name_put(check->name);
	check->name = NULL;
	check->file = vma ? vma->vm_file : NULL;
	check->text = vma ? nmt_vma_text(vma, check->buffer) : NULL;
}

static void apply(struct check *check, struct nmt_record *draft, enum nmt_site_kind kind)
{
	struct nmt_space *space = check->space;

	if (draft->op != NMT_OP_RELEASE && check->text) {
		check->name = check->name ?:
					    nmt_name_new(space->map.account, check->text,
							 nmt_file_identity(check->file), NMT_ALLOC_SLEEP);
		draft->path = nmt_name_get(check->name);
	}
	draft->time = check->time;
	nmt_space_lock(space, NMT_ALLOC_SLEEP);
	if (kind == NMT_SITE_BEFORE_ATTACH)
		space->map.imported_to = draft->end;
	draft->site = nmt_site_builtin(&space->map.sites, kind);
	nmt_staging_add(&space->map, draft);
	nmt_space_promote(space, NMT_ALLOC_SLEEP);
	raw_spin_unlock(&space->lock);
}

static void import_vma(struct check *check, struct vm_area_struct *vma)
{
	struct nmt_record draft = { .op = NMT_OP_MAP, .flags = NMT_RECORD_UNNUMBERED };

	nmt_vma_describe_found(vma, &draft);
	draft.start = max(draft.start, check->position);
	apply(check, &draft, NMT_SITE_BEFORE_ATTACH);
}

/* What it would take to make the regions agree with @draft. */
static enum nmt_op judge(const struct check *check, const struct nmt_record *draft)
{
	const struct nmt_regions *regions = &check->space->map.regions;
	struct nmt_region *region = nmt_regions_find(regions, draft->start);
	const struct nmt_name *path;

	if (!region || region->start > draft->start)
		return NMT_OP_MAP;
	path = region->path;
	if (max_t(u8, region->kind, NMT_KIND_STACK) != max_t(u8, draft->kind, NMT_KIND_STACK) ||
	    (path && path->file != nmt_file_identity(check->file)) ||
	    (draft->kind == NMT_KIND_FILE && region->bias != draft->bias))
		return NMT_OP_OVERLAY;
	if (region->prot != draft->prot ||
	    (region->end < draft->end && nmt_regions_run_end(regions, region)->end < draft->end))
		return NMT_OP_MAP;
	return check->text && (!path || strcmp(path->text, check->text)) ? NMT_OP_RENAME :
									   NMT_OP_NONE;
}

static void check_vma(struct check *check, struct vm_area_struct *vma)
{
	struct nmt_record draft = {};

	nmt_vma_describe_found(vma, &draft);
	draft.start = max(draft.start, check->position);
	raw_spin_lock(&check->space->lock);
	draft.op = judge(check, &draft);
	raw_spin_unlock(&check->space->lock);
	draft.flags = draft.op == NMT_OP_RENAME ? NMT_RECORD_UNNUMBERED : NMT_RECORD_REPAIR;
	if (draft.op)
		apply(check, &draft, NMT_SITE_UNKNOWN);
}

/* Under the lock. A range that was unmapped and mapped again since has a later number. */
static bool convicted(struct check *check, const struct nmt_region *region)
{
	u64 start = max(region->start, check->position);

	check->drifted |= start == check->suspect && region->sequence <= check->suspect_sequence;
	check->suspect = start;
	check->suspect_sequence = check->space->map.sequence;
	return check->drifted;
}

/* False if the gap holds a suspect. */
static bool check_gap(struct check *check, u64 end)
{
	struct nmt_record draft = {
		.op = NMT_OP_RELEASE,
		.flags = NMT_RECORD_REPAIR,
		.start = check->position,
		.end = end,
	};
	struct nmt_space *space = check->space;
	const struct nmt_region *region;
	bool extra, drift, code;

	raw_spin_lock(&space->lock);
	region = nmt_regions_find(&space->map.regions, draft.start);
	extra = region && region->start < end;
	drift = extra && convicted(check, region);
	code = !nmt_codemap_clear(space, draft.start, end);
	raw_spin_unlock(&space->lock);
	if (drift)
		apply(check, &draft, NMT_SITE_UNKNOWN);
	if (code)
		nmt_codemap_remove(space, draft.start, end, NMT_ALLOC_SLEEP);
	return drift || !extra;
}

static void visit(struct check *check, struct vm_area_struct *vma, bool importing)
{
	struct nmt_space *space = check->space;
	bool code;

	look_at(check, vma);
	if (importing)
		import_vma(check, vma);
	else
		check_vma(check, vma);
	raw_spin_lock(&space->lock);
	code = nmt_codemap_affected(space, vma);
	raw_spin_unlock(&space->lock);
	if (code)
		nmt_codemap_note(space, vma, NMT_ALLOC_SLEEP);
	check->position = vma->vm_end;
}

/* Nothing exported holds mm->exe_file still, but the mmap lock holds the file of a VMA. */
static void name_program(struct nmt_space *space, struct mm_struct *mm)
{
	const struct vm_area_struct *vma = vma_lookup(mm, mm->start_code);
	struct nmt_name *name;

	name = nmt_file_name(space->map.account, vma ? vma->vm_file : NULL, NMT_ALLOC_SLEEP);
	raw_spin_lock(&space->lock);
	space->exe = name;
	raw_spin_unlock(&space->lock);
}

static int slice(struct mm_struct *mm, void *context)
{
	struct check *check = context;
	struct nmt_space *space = check->space;
	struct vm_area_struct *vma = NULL;
	struct vma_iterator iterator;
	unsigned int i;
	bool importing;
	int refused;

	nmt_space_lock(space, NMT_ALLOC_SLEEP);
	refused = nmt_slice_drain(space, &check->refusals);
	check->locked_events = space->locked_events;
	importing = space->map.imported_to != NMT_ADDRESS_MAX;
	raw_spin_unlock(&space->lock);
	if (refused)
		return refused;
	look_at(check, NULL);
	if (!space->exe)
		name_program(space, mm);
	vma_iter_init(&iterator, mm, check->position);
	for (i = 0; i < NMT_SLICE_VMAS; i++) {
		u64 start;

		vma = vma_next(&iterator);
		if (vma && nmt_vma_is_temporary(vma))
			continue;
		start = vma ? vma->vm_start : NMT_ADDRESS_MAX;
		if (!importing && check->position < start && !check_gap(check, start))
			return SUSPECT;
		if (!vma)
			break;
		visit(check, vma, importing);
	}
	if (vma)
		return NMT_SLICE_MORE;
	raw_spin_lock(&space->lock);
	space->map.imported_to = NMT_ADDRESS_MAX;
	raw_spin_unlock(&space->lock);
	return 0;
}

/* Any later hook under the mmap lock, or getting that lock to write, shows that it has passed. */
static int let_unmap_finish(struct check *check)
{
	const unsigned long deadline = jiffies + NMT_PATIENCE;
	struct nmt_space *space = check->space;

	while (READ_ONCE(space->locked_events) == check->locked_events) {
		struct mm_struct *mm = nmt_space_mm(space);
		bool idle = mm && down_write_trylock(&mm->mmap_lock);

		if (!mm)
			return -ESRCH;
		if (idle)
			up_write(&mm->mmap_lock);
		mmput_async(mm);
		if (idle)
			break;
		if (time_after(jiffies, deadline))
			return -ETIMEDOUT;
		if (msleep_interruptible(1))
			return -ERESTARTSYS;
	}
	return 0;
}

static int run(struct nmt_space *space, u64 position, bool drifted)
{
	struct check *check = kzalloc(sizeof(*check), GFP_KERNEL | __GFP_NOWARN);
	unsigned int suspects = 0;
	int result;

	lockdep_assert_held(&space->mutex);
	if (!check)
		return -ENOMEM;
	check->space = space;
	check->position = position;
	check->time = nmt_now();
	check->drifted = drifted;
	check->suspect = NMT_ADDRESS_MAX;
	while ((result = nmt_slices(space, slice, check)) == SUSPECT) {
		result = ++suspects < NMT_SLICE_VMAS ? let_unmap_finish(check) : -ETIMEDOUT;
		if (result)
			break;
	}
	look_at(check, NULL);
	kfree(check);
	return result;
}

int nmt_import(struct nmt_space *space)
{
	u64 position = READ_ONCE(space->map.imported_to);

	return position == NMT_ADDRESS_MAX ? 0 : run(space, position, false);
}

int nmt_check(struct nmt_space *space)
{
	int error = nmt_import(space);
	unsigned int raises;
	bool was_dirty;

	if (error)
		return error;
	raw_spin_lock(&space->lock);
	nmt_space_drain(space);
	raises = space->raises;
	was_dirty = space->map.dirty;
	space->map.mending = was_dirty;
	space->map.dirty = false;
	raw_spin_unlock(&space->lock);
	error = run(space, 0, was_dirty);
	raw_spin_lock(&space->lock);
	space->map.dirty |= was_dirty && error;
	space->map.mending = false;
	/* Only now, so that a child forked meanwhile gets a check of its own. */
	if (!error)
		WRITE_ONCE(space->raises, space->raises - raises);
	if (space->map.dirty)
		nmt_space_kick(space);
	raw_spin_unlock(&space->lock);
	return error;
}
