// SPDX-License-Identifier: GPL-2.0
/*
 * Under the mmap read lock, with nothing staged, the regions must equal the VMAs. That holds for
 * each step of the walk by itself, so the process runs on in between. The code view is checked too.
 *
 * There are two exceptions. munmap takes its VMAs out, downgrades the lock, and only then reaches its
 * hook. So a region that the kernel lacks is drift only if it is still there at a second look,
 * taken once no such call can be under way. And older kernels grow a stack under the read lock, so
 * there a stack is compared as it was at a moment whose hook has been waited for.
 */
#include <linux/delay.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "check.h"
#include "mmap_walk.h"
#include "target/moved_text.h"
#include "target/promotion.h"
#include "target/space_code.h"
#include "target/vma.h"

/* A step's result when it has found a region that needs a second look. */
#define LOOK_AGAIN (NMT_STEP_MORE + 1)

struct check {
	struct nmt_space *space;
	u64 position;
	u64 time;
	unsigned int refusals;
	u64 locked_events; /* the space's, when the step began */
	u64 next_code; /* within a step, the view has no code from the position up to here */

	bool drifted; /* the regions are known to be wrong, so one look at an extra one is enough */
	u64 extra_start; /* the last region that the kernel lacked, */
	u64 extra_sequence; /* and the ledger's sequence number when that was seen */

	struct file *file; /* within a step, the one that @text and @name are of */
	const char *text;
	struct nmt_name *name; /* made when a record first needs it */
	char buffer[PATH_MAX];
	struct vm_area_struct stack; /* a copy of one that may be growing */
};

/* Finds the path of @vma, unless the VMA before had the same file. NULL forgets it. */
static void check_find_path(struct check *check, struct vm_area_struct *vma)
{
	if (vma && vma->vm_file && vma->vm_file == check->file)
		return;
	nmt_name_put(check->name);
	check->name = NULL;
	check->file = vma ? vma->vm_file : NULL;
	check->text = vma ? nmt_vma_text(vma, check->buffer) : NULL;
}

/* Stages and promotes @draft, charged to the built-in site of this @kind. */
static void check_apply_record(struct check *check, struct nmt_record *draft,
			       enum nmt_site_kind kind)
{
	struct nmt_ledger *ledger = &check->space->ledger;

	if (draft->op != NMT_OP_RELEASE && check->text) {
		if (!check->name)
			check->name = nmt_name_new(ledger->account, check->text,
						   nmt_file_identity(check->file), NMT_ALLOC_SLEEP);
		draft->path = nmt_name_get(check->name);
	}
	draft->time = check->time;
	nmt_ledger_lock_stocked(ledger, NMT_NEED_RECORDS, NMT_ALLOC_SLEEP);
	if (kind == NMT_SITE_BEFORE_ATTACH)
		ledger->trust.imported_to = draft->end;
	if (draft->op != NMT_OP_RELEASE && check->text && !draft->path)
		ledger->degraded |= NMT_DEGRADED_MEMORY;
	draft->site = nmt_site_builtin(&ledger->sites, kind);
	nmt_staging_add(ledger, draft);
	nmt_ledger_unlock(ledger);
	nmt_space_promote(check->space, NMT_ALLOC_SLEEP);
}

static bool check_run_reaches(struct nmt_regions *regions, struct nmt_region *region, u64 end)
{
	return region->end >= end || nmt_regions_skip_run(regions, region) >= end;
}

/*
 * Returns what it would take to make the regions agree with @vma, which @draft describes. One look
 * at the first region and its run will do for plain memory that is not known to have drifted.
 * Otherwise each region is compared by itself, and @draft is cut down to the first.
 */
static enum nmt_op check_find_repair(const struct check *check, const struct vm_area_struct *vma,
				     struct nmt_record *draft)
{
	struct nmt_regions *regions = &check->space->ledger.regions;
	struct nmt_region *region = nmt_regions_seek(regions, draft->start);
	const bool is_hole = !region || region->start > draft->start;

	nmt_ledger_assert_locked(&check->space->ledger);
	if (region && (check->drifted || check->text))
		draft->end = min(draft->end, is_hole ? region->start : region->end);
	if (is_hole)
		return NMT_OP_MAP;
	if (!nmt_vma_backs(vma, draft, region->kind, region->bias, region->path))
		return NMT_OP_OVERLAY;
	if (region->prot != draft->prot || !check_run_reaches(regions, region, draft->end))
		return NMT_OP_MAP;
	if (check->text && (!region->path || strcmp(region->path->text, check->text)))
		return NMT_OP_RENAME;
	return NMT_OP_NONE;
}

/* Makes one repair to the first piece of @draft, if it needs one. Returns the operation. */
static enum nmt_op check_repair_once(struct check *check, const struct vm_area_struct *vma,
				     struct nmt_record *piece)
{
	nmt_ledger_lock(&check->space->ledger);
	piece->op = check_find_repair(check, vma, piece);
	nmt_ledger_unlock(&check->space->ledger);
	if (piece->op) {
		struct nmt_record draft = *piece;

		draft.flags = draft.op == NMT_OP_RENAME ? NMT_RECORD_UNNUMBERED : NMT_RECORD_REPAIR;
		check_apply_record(check, &draft, NMT_SITE_UNKNOWN);
	}
	return piece->op;
}

/* Within a step @start never falls, and the mmap lock keeps others from adding code. */
static bool check_view_has_code(struct check *check, u64 start, u64 end)
{
	if (check->next_code < end) {
		rcu_read_lock();
		check->next_code = nmt_code_view_next(&check->space->code, start);
		rcu_read_unlock();
	}
	return check->next_code < end;
}

/* The common case: @vma is anonymous, and one run of regions says just the same. */
static bool check_plain_vma_agrees(struct check *check, const struct vm_area_struct *vma)
{
	struct nmt_ledger *ledger = &check->space->ledger;
	struct nmt_region *region;
	bool agrees;

	if (nmt_vma_has_name(vma) || check->drifted)
		return false;
	nmt_ledger_lock(ledger);
	region = nmt_regions_seek(&ledger->regions, vma->vm_start);
	agrees = region && region->start <= vma->vm_start && region->kind <= NMT_KIND_STACK &&
		 !region->path && region->prot == nmt_vma_prot(vma) &&
		 check_run_reaches(&ledger->regions, region, vma->vm_end);
	nmt_ledger_unlock(ledger);
	return agrees;
}

/* Repairs or imports @vma from the position on, or at least its first piece. */
static noinline void check_vma_closely(struct check *check, struct vm_area_struct *vma,
				       bool importing)
{
	struct nmt_record draft = { .op = NMT_OP_MAP, .flags = NMT_RECORD_UNNUMBERED };
	const u64 heap = PAGE_ALIGN(vma->vm_mm->start_brk);

	check_find_path(check, vma);
	nmt_vma_describe_found(vma, &draft);
	draft.start = max(draft.start, check->position);
	/* Without address randomization, older kernels make one VMA of the bss and the heap. */
	if (importing && draft.kind == NMT_KIND_BRK && draft.start < heap && heap < draft.end) {
		draft.kind = NMT_KIND_ANON;
		draft.end = heap;
	}
	/* A region whose protection was wrong may lack its path too, and so gets a second look. */
	if (importing)
		check_apply_record(check, &draft, NMT_SITE_BEFORE_ATTACH);
	else if (check_repair_once(check, vma, &draft) == NMT_OP_MAP && check->text)
		check_repair_once(check, vma, &draft);
	check->position = draft.end;
}

static void check_vma(struct check *check, struct vm_area_struct *vma, bool importing)
{
	struct nmt_space *space = check->space;

	if (!importing && check->position <= vma->vm_start && check_plain_vma_agrees(check, vma))
		check->position = vma->vm_end;
	else
		check_vma_closely(check, vma, importing);
	if (check->position == vma->vm_end && READ_ONCE(space->level) == NMT_LEVEL_DETAIL &&
	    (vma->vm_flags & VM_EXEC || check_view_has_code(check, vma->vm_start, vma->vm_end)))
		nmt_space_note_code(space, vma, NMT_ALLOC_SLEEP);
}

/*
 * Does what check_vma() does, for a stack that can grow meanwhile. An import reads it twice, because
 * the record of a growth is dropped until the first reading has been applied.
 */
static int check_growing_stack(struct check *check, const struct vm_area_struct *vma,
			       bool importing)
{
	const u64 position = check->position;
	unsigned int readings;

	for (readings = importing ? 2 : 1; readings; readings--) {
		struct rw_semaphore *growth;

		memcpy(&check->stack, vma, sizeof(check->stack));
		/* The kernel gives a stack its lock before it lowers vm_start. */
		smp_rmb();
		growth = nmt_vma_growth_lock(vma);
		if (growth) {
			const int error = nmt_down_read_timeout(growth);

			if (error)
				return error;
			up_read(growth);
		}
		nmt_space_drain(check->space);
		check->position = position;
		check_vma(check, &check->stack, importing);
	}
	return 0;
}

/* Notes a region that the kernel lacks, and returns whether it is certainly drift. */
static bool check_extra_is_drift(struct check *check, const struct nmt_region *region)
{
	const u64 start = max(region->start, check->position);

	/* A range that was unmapped and mapped again since the first look has a later number. */
	check->drifted |= start == check->extra_start && region->sequence <= check->extra_sequence;
	check->extra_start = start;
	check->extra_sequence = check->space->ledger.sequence;
	return check->drifted;
}

/* Checks the gap from the position up to @next, if any. Returns false if it needs a second look. */
static bool check_gap(struct check *check, const struct vm_area_struct *next)
{
	struct nmt_record draft = {
		.op = NMT_OP_RELEASE,
		.flags = NMT_RECORD_REPAIR,
		.start = check->position,
	};
	struct nmt_space *space = check->space;
	const struct nmt_region *region;
	bool extra, drift;

	nmt_ledger_lock(&space->ledger);
	/* Read under this lock, the start of a growing stack is no higher than its regions. */
	draft.end = next ? READ_ONCE(next->vm_start) : NMT_ADDRESS_MAX;
	region = nmt_regions_seek(&space->ledger.regions, check->position);
	extra = region && max(region->start, draft.start) < draft.end;
	drift = extra && check_extra_is_drift(check, region);
	nmt_ledger_unlock(&space->ledger);
	if (drift)
		check_apply_record(check, &draft, NMT_SITE_UNKNOWN);
	if (check_view_has_code(check, draft.start, draft.end))
		nmt_space_remove_code(space, draft.start, draft.end, NMT_ALLOC_SLEEP);
	return drift || !extra;
}

/* Nothing exported holds mm->exe_file still, but the mmap lock holds the file of a VMA. */
static void check_name_program(struct nmt_space *space, struct mm_struct *mm)
{
	struct vm_area_struct *vma = vma_lookup(mm, mm->start_code);
	u64 bias;

	if (vma)
		space->exe = nmt_file_path(space->ledger.account,
					   nmt_vma_code_file(vma, &bias) ?: vma->vm_file,
					   NMT_ALLOC_SLEEP);
}

static int check_step(struct mm_struct *mm, void *context)
{
	struct check *check = context;
	struct nmt_space *space = check->space;
	struct vm_area_struct *vma = NULL;
	struct vma_iterator iterator;
	unsigned int i;
	bool importing;
	int refused;

	refused = nmt_mmap_step_lock_drained(space, &check->refusals);
	check->locked_events = space->locked_events;
	importing = !nmt_trust_is_imported(&space->ledger.trust);
	nmt_ledger_unlock(&space->ledger);
	if (refused)
		return refused;
	check->next_code = 0;
	check_find_path(check, NULL);
	if (!space->exe)
		check_name_program(space, mm);
	vma_iter_init(&iterator, mm, check->position);
	for (i = 0; i < NMT_STEP_VMAS; i++) {
		u64 start;

		if (!vma || check->position >= vma->vm_end || nmt_vma_is_temporary(vma))
			vma = vma_next(&iterator);
		if (vma && nmt_vma_is_temporary(vma))
			continue;
		start = vma ? vma->vm_start : NMT_ADDRESS_MAX;
		if (!importing && check->position < start && !check_gap(check, vma))
			return LOOK_AGAIN;
		if (!vma)
			break;
		if (NMT_GROWTH_UNDER_READ_LOCK && vma->vm_flags & VM_GROWSDOWN)
			refused = check_growing_stack(check, vma, importing);
		else
			check_vma(check, vma, importing);
		if (refused)
			return refused;
	}
	if (vma)
		return NMT_STEP_MORE;
	nmt_ledger_lock(&space->ledger);
	nmt_trust_end_import(&space->ledger.trust);
	nmt_ledger_unlock(&space->ledger);
	return 0;
}

/*
 * Waits until a munmap that may have been under way has passed its hook. Any later hook under the
 * mmap lock shows that, and so does a trylock of it to write, which never queues.
 */
static int check_wait_for_unmap(struct check *check)
{
	const unsigned long deadline = jiffies + NMT_PATIENCE;
	struct nmt_space *space = check->space;

	while (READ_ONCE(space->locked_events) == check->locked_events) {
		struct mm_struct *mm = nmt_space_mm(space);
		bool idle;

		if (!mm)
			return -ESRCH;
		idle = down_write_trylock(&mm->mmap_lock);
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

static int check_from(struct nmt_space *space, u64 position, bool drifted)
{
	struct check *check = kzalloc(sizeof(*check), GFP_KERNEL | __GFP_NOWARN);
	unsigned int looks = 0;
	int result;

	lockdep_assert_held(&space->mutex);
	if (!check)
		return -ENOMEM;
	check->space = space;
	check->position = position;
	check->time = nmt_now();
	check->drifted = drifted;
	check->extra_start = NMT_ADDRESS_MAX;
	while ((result = nmt_mmap_walk(space, check_step, check)) == LOOK_AGAIN) {
		result = ++looks < NMT_STEP_VMAS ? check_wait_for_unmap(check) : -ETIMEDOUT;
		if (result)
			break;
	}
	check_find_path(check, NULL);
	kfree(check);
	return result;
}

int nmt_space_import(struct nmt_space *space)
{
	const u64 position = READ_ONCE(space->ledger.trust.imported_to);

	return position == NMT_ADDRESS_MAX ? 0 : check_from(space, position, false);
}

int nmt_space_check(struct nmt_space *space)
{
	struct nmt_ledger *ledger = &space->ledger;
	int error = nmt_space_import(space);
	unsigned int staleness;
	bool damaged;

	if (error)
		return error;
	nmt_space_drain(space);
	staleness = nmt_code_view_staleness(&space->code);
	nmt_ledger_lock(ledger);
	damaged = nmt_trust_is_damaged(&ledger->trust);
	nmt_trust_begin_check(&ledger->trust);
	nmt_ledger_unlock(ledger);

	error = check_from(space, 0, damaged);

	/* The view stays stale until now, so that a child forked meanwhile gets a check of its own. */
	if (!error)
		nmt_code_view_mark_checked(&space->code, staleness);
	nmt_ledger_lock(ledger);
	nmt_trust_end_check(&ledger->trust, !error);
	if (nmt_trust_is_damaged(&ledger->trust))
		nmt_space_queue_work(space);
	nmt_ledger_unlock(ledger);
	return error;
}
