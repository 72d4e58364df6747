// SPDX-License-Identifier: GPL-2.0-only
/* Taking a snapshot: finish the stacks, check the map, copy it at one sequence number, add pages. */
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "attach.h"
#include "check.h"
#include "describe.h"
#include "objects.h"
#include "snapshot_regions.h"
#include "stack.h"

/* Execs that one snapshot will follow before it settles for the map that has just gone. */
#define MAX_ATTEMPTS 4

bool nmt_vector_reserve(struct nmt_vector *vector, u64 capacity)
{
	void *data;

	if (capacity <= vector->capacity)
		return true;
	if (capacity > INT_MAX / vector->stride)
		return false;
	data = kvmalloc(capacity * vector->stride, GFP_KERNEL | __GFP_NOWARN);
	if (!data)
		return false;
	if (vector->count)
		memcpy(data, vector->data, (size_t)vector->count * vector->stride);
	kvfree(vector->data);
	vector->data = data;
	vector->capacity = capacity;
	return true;
}

void *nmt_vector_grow(struct nmt_vector *vector, u32 count)
{
	u64 needed = (u64)vector->count + count;

	if ((needed > vector->capacity || !vector->data) &&
	    !nmt_vector_reserve(vector, 2 * needed + 16))
		return NULL;
	vector->count = needed;
	return nmt_vector_at(vector, needed - count);
}

static int add_string(struct nmt_shot *shot, const struct nmt_name *name, u32 *offset)
{
	struct nmt_vector *strings = &shot->sections[NMT_SECTION_STRINGS];
	char *to = name ? nmt_vector_grow(strings, name->size) : NULL;

	*offset = to ? strings->count - name->size : 0;
	if (to)
		memcpy(to, name->text, name->size);
	return to || !name ? 0 : -ENOMEM;
}

static int finish_regions(struct nmt_shot *shot)
{
	const struct nmt_vector *regions = &shot->sections[NMT_SECTION_REGIONS];
	struct {
		const struct nmt_name *name;
		u32 offset;
	} recent[16] = {};
	int error = 0;
	u32 i;

	for (i = 0; i < regions->count && !error; i++) {
		struct nmt_shot_region *region = nmt_vector_at(regions, i);
		u32 slot = hash_ptr(region->path, ilog2(ARRAY_SIZE(recent)));

		if (recent[slot].name != region->path)
			error = add_string(shot, region->path, &recent[slot].offset);
		recent[slot].name = region->path;
		region->info.path = recent[slot].offset;
		region->info.tid = nmt_visible_tid(region->info.tid);
		if (!(i % NMT_BATCH))
			cond_resched();
	}
	return error;
}

static int add_frames(struct nmt_shot *shot, struct nmt_shot_site *site, struct nmt_cut *cut)
{
	struct nmt_vector *frames = &shot->sections[NMT_SECTION_FRAMES];
	const struct nmt_stack *stack = site->stack;
	struct nmt_frame *frame = nmt_vector_grow(frames, stack->head.depth);
	unsigned int i;

	if (!frame)
		return -ENOMEM;
	site->info.first_frame = frames->count - stack->head.depth;
	for (i = 0; i < stack->head.depth; i++, frame++) {
		u64 word = stack->frames[i];
		struct nmt_object *object = word & NMT_FRAME_IN_OBJECT ? nmt_frame_object(word) :
									 NULL;

		frame->offset = nmt_frame_offset(word);
		frame->object = object ? object->id : 0;
		frame->flags = word & NMT_FRAME_INTERRUPTED ? NMT_FRAME_EXACT : 0;
		if (object && READ_ONCE(nmt_binary(object)->refused))
			cut->process.degraded |= NMT_DEGRADED_TABLES;
	}
	return 0;
}

static void describe_site(const struct nmt_map *map, const struct nmt_site *site,
			  struct nmt_shot_site *to)
{
	const union nmt_trace_head *head = &site->stack->head;
	const bool changed = site->stamp == map->clock;

	to->stack = nmt_stack_get(site->stack);
	to->info = (struct nmt_site_info){
		.id = site->id,
		.kind = head->kind,
		.end = head->end,
		.flags = head->flags,
		.frames = head->depth,
		.tag = head->tag,
		.malloc = changed ? site->kept_malloc : site->malloc,
		.blocks = changed ? site->kept_blocks : site->blocks,
		.peak_reserved = site->peak_reserved,
		.peak_committed = site->peak_committed,
		.peak_malloc = site->peak_malloc,
	};
}

/* While the reader is open no site goes away, and those that change keep their old figures. */
static int add_sites(struct nmt_shot *shot, struct nmt_cut *cut)
{
	struct nmt_vector *sites = &shot->sections[NMT_SECTION_SITES];
	struct nmt_space *space = cut->space;
	struct nmt_site_cursor cursor = {};
	const struct nmt_site *site;
	int error = 0;

	do {
		struct nmt_shot_site *to = nmt_vector_grow(sites, 1);

		if (!to)
			return -ENOMEM;
		to->stack = NULL;
		raw_spin_lock(&space->lock);
		site = nmt_sites_next(&space->map, &cursor);
		if (site && site->id <= cut->last_site)
			describe_site(&space->map, site, to);
		raw_spin_unlock(&space->lock);
		if (to->stack)
			error = add_frames(shot, to, cut);
		else
			sites->count--;
		cond_resched();
	} while (site && !error);
	return error;
}

static void refresh_thread(struct nmt_thread_info *info)
{
	const struct task_struct *task;

	rcu_read_lock();
	task = pid_task(find_pid_ns(info->tid, &init_pid_ns), PIDTYPE_PID);
	if (task)
		strscpy_pad(info->name, task->comm, sizeof(info->name));
	rcu_read_unlock();
}

static int add_threads(struct nmt_shot *shot, const struct nmt_cut *cut)
{
	struct nmt_space *space = cut->space;
	struct nmt_thread thread = {};
	unsigned int left;

	for (left = 2 * READ_ONCE(space->map.threads.count); left; left--) {
		const struct nmt_thread *next;
		struct nmt_thread_info *info;

		raw_spin_lock(&space->lock);
		next = nmt_threads_next(&space->map.threads, thread.stack, thread.tid);
		if (next)
			thread = *next;
		raw_spin_unlock(&space->lock);
		if (!next)
			break;
		info = nmt_vector_grow(&shot->sections[NMT_SECTION_THREADS], 1);
		if (!info)
			return -ENOMEM;
		info->tid = thread.tid;
		info->flags = thread.ended ? NMT_THREAD_ENDED : 0;
		memcpy(info->name, thread.name, sizeof(info->name));
		info->stack = thread.stack ?: cut->counters.first_sp;
		info->sequence = thread.stack ? thread.sequence : cut->process.sequence;
		if (!thread.ended && !READ_ONCE(space->closed))
			refresh_thread(info);
		info->tid = nmt_visible_tid(info->tid);
		cond_resched();
	}
	return 0;
}

static int add_tags(struct nmt_shot *shot, struct nmt_space *space)
{
	const u32 count = READ_ONCE(space->map.tags.count) + 1;
	struct nmt_tag_info *info = nmt_vector_grow(&shot->sections[NMT_SECTION_TAGS], count);
	u32 i;

	if (!info)
		return -ENOMEM;
	raw_spin_lock(&space->lock);
	for (i = 0; i < count; i++) {
		const struct nmt_tag *tag = nmt_tag_at(&space->map.tags, i);

		strscpy_pad(info[i].name, tag->name ? tag->name->text : "", NMT_TAG_SIZE);
		info[i].peak_malloc = tag->peak_malloc;
		info[i].arena_bytes = tag->arena_bytes;
		info[i].arenas = tag->arenas;
	}
	raw_spin_unlock(&space->lock);
	return 0;
}

static int add_names(struct nmt_shot *shot, struct nmt_proc *proc, struct nmt_space *space)
{
	struct task_struct *task = get_pid_task(proc->pid, PIDTYPE_TGID);
	struct nmt_name *cgroup;
	int error;

	raw_spin_lock(&nmt_procs_lock);
	cgroup = nmt_name_get(proc->cgroup);
	raw_spin_unlock(&nmt_procs_lock);
	if (task) {
		cgroup = cgroup ?: nmt_task_cgroup(task, proc->account, NMT_ALLOC_SLEEP);
		put_task_struct(task);
	}
	error = add_string(shot, cgroup, &shot->head.cgroup) ?:
			add_string(shot, space->exe, &shot->head.exe);
	nmt_name_put(cgroup);
	return error;
}

static int add_process(struct nmt_shot *shot, struct nmt_proc *proc, struct nmt_cut *cut)
{
	struct nmt_process *process = nmt_vector_grow(&shot->sections[NMT_SECTION_PROCESS], 1);
	struct nmt_snapshot *head = &shot->head;
	struct nmt_identity identity;
	unsigned int i;

	if (!process)
		return -ENOMEM;
	*process = cut->process;
	process->size = sizeof(*process);
	nmt_proc_describe(proc, process);
	nmt_proc_identity(proc, &identity);
	head->id = proc->id;
	head->taken_at = nmt_now();
	head->swapped = cut->counters.swapped;
	head->hugetlb = cut->counters.hugetlb;
	head->page_tables = cut->counters.page_tables;
	head->mappings = cut->counters.mappings;
	head->rlimit_as = identity.rlimit_as;
	for (i = 0; i < NMT_SECTIONS; i++)
		head->counts[i] = shot->sections[i].count;
	return 0;
}

static int copy_map(struct nmt_shot *shot, struct nmt_cut *cut, bool locked)
{
	int error = nmt_cut_take(cut, locked) ?: add_sites(shot, cut);

	raw_spin_lock(&cut->space->lock);
	nmt_reader_close(&cut->space->map);
	raw_spin_unlock(&cut->space->lock);
	return error;
}

static bool out_of_reach(int error)
{
	return error == -ETIMEDOUT || error == -ESRCH;
}

/* A process that is stuck, or gone, gets a report from the events alone. */
static int read_space(struct nmt_shot *shot, struct nmt_cut *cut)
{
	int error;

	nmt_stacks_finish(cut->space);
	error = nmt_check(cut->space) ?: copy_map(shot, cut, true);
	if (out_of_reach(error)) {
		int failed = copy_map(shot, cut, false);

		error = failed ?: error;
	} else if (!error) {
		error = cut->dirty ? nmt_cut_rebuild(cut) : 0;
		error = error ?: nmt_cut_count_resident(cut);
	}
	if (!error)
		shot->head.flags |= NMT_SNAPSHOT_RESIDENT;
	if (error == -ETIMEDOUT)
		cut->process.degraded |= NMT_DEGRADED_UNCHECKED;
	/* An mm is out of reach some time before its space closes. */
	if (error == -ESRCH && cut->space->map.imported_to != NMT_ADDRESS_MAX)
		cut->process.degraded |= NMT_DEGRADED_UNREAD;
	return out_of_reach(error) ? 0 : error;
}

static int fill(struct nmt_shot *shot, struct nmt_proc *proc, struct nmt_space *space)
{
	struct nmt_cut cut = { .space = space, .regions = &shot->sections[NMT_SECTION_REGIONS] };
	char *none = nmt_vector_grow(&shot->sections[NMT_SECTION_STRINGS], 1);
	int error;

	if (!none)
		return -ENOMEM;
	*none = '\0';
	if (mutex_lock_killable(&space->mutex))
		return -EINTR;
	error = read_space(shot, &cut) ?: add_names(shot, proc, space);
	mutex_unlock(&space->mutex);
	error = error ?: finish_regions(shot) ?: add_threads(shot, &cut) ?: add_tags(shot, space);
	return error ?: add_process(shot, proc, &cut);
}

#define SECTION(info, kept)                                  \
	{                                                    \
		.size = sizeof(info), .stride = sizeof(kept) \
	}

static const struct nmt_shot empty_shot = {
	.sections = {
		[NMT_SECTION_PROCESS] = SECTION(struct nmt_process, struct nmt_process),
		[NMT_SECTION_REGIONS] = SECTION(struct nmt_region_info, struct nmt_shot_region),
		[NMT_SECTION_SITES] = SECTION(struct nmt_site_info, struct nmt_shot_site),
		[NMT_SECTION_FRAMES] = SECTION(struct nmt_frame, struct nmt_frame),
		[NMT_SECTION_THREADS] = SECTION(struct nmt_thread_info, struct nmt_thread_info),
		[NMT_SECTION_TAGS] = SECTION(struct nmt_tag_info, struct nmt_tag_info),
		[NMT_SECTION_STRINGS] = SECTION(char, char),
	},
};

/* Sets *@outdated if the process left the space by exec meanwhile. */
static struct nmt_shot *take(struct nmt_proc *proc, bool *outdated)
{
	struct nmt_space *space = nmt_bound_space(proc);
	struct nmt_shot *shot;
	int error;

	if (IS_ERR(space))
		return ERR_CAST(space);
	shot = kmemdup(&empty_shot, sizeof(*shot), GFP_KERNEL | __GFP_NOWARN);
	error = shot ? fill(shot, proc, space) : -ENOMEM;
	raw_spin_lock(&nmt_procs_lock);
	*outdated = proc->space != space ||
		    (proc->state == NMT_STATE_LIVE && READ_ONCE(space->closed));
	if (!proc->listed && !error)
		error = -ENOENT;
	raw_spin_unlock(&nmt_procs_lock);
	nmt_space_put(space);
	if (!error)
		return shot;
	nmt_shot_free(shot);
	return ERR_PTR(error);
}

struct nmt_shot *nmt_shot_take(struct nmt_proc *proc)
{
	unsigned int attempts = MAX_ATTEMPTS;

	for (;;) {
		bool outdated = false;
		struct nmt_shot *shot = take(proc, &outdated);

		if (IS_ERR(shot) || !outdated || !--attempts)
			return shot;
		nmt_shot_free(shot);
	}
}

void nmt_shot_free(struct nmt_shot *shot)
{
	const struct nmt_vector *sites;
	u32 i;

	if (!shot)
		return;
	nmt_shot_regions_free(&shot->sections[NMT_SECTION_REGIONS]);
	sites = &shot->sections[NMT_SECTION_SITES];
	for (i = 0; i < sites->count; i++) {
		const struct nmt_shot_site *site = nmt_vector_at(sites, i);

		nmt_stack_put(site->stack);
		cond_resched();
	}
	for (i = 0; i < NMT_SECTIONS; i++)
		kvfree(shot->sections[i].data);
	kfree(shot);
}
