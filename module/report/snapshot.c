// SPDX-License-Identifier: GPL-2.0
/* Taking a snapshot: finish the stacks, check the ledger, copy it at one moment, count the pages. */
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "describe.h"
#include "rebuild.h"
#include "resident.h"
#include "snapshot.h"
#include "snapshot_touches.h"
#include "strings.h"
#include "sync/attach.h"
#include "sync/check.h"
#include "sync/touch_check.h"
#include "target/waiting_stacks.h"

/* Execs that one snapshot will follow before it settles for the space that has just gone. */
#define MAX_ATTEMPTS 4

#define SECTION(public, private)                                  \
	{                                                         \
		.size = sizeof(public), .stride = sizeof(private) \
	}

static const struct nmt_snapshot_data empty_snapshot = {
	.head = { .pss = NMT_UNKNOWN, .last_count_age = NMT_UNKNOWN },
	.sections = {
		[NMT_SECTION_PROCESS] = SECTION(struct nmt_process, struct nmt_process),
		[NMT_SECTION_REGIONS] = SECTION(struct nmt_region_info, struct nmt_snapshot_region),
		[NMT_SECTION_SITES] = SECTION(struct nmt_site_info, struct nmt_snapshot_site),
		[NMT_SECTION_FRAMES] = SECTION(struct nmt_frame, struct nmt_frame),
		[NMT_SECTION_THREADS] = SECTION(struct nmt_thread_info, struct nmt_thread_info),
		[NMT_SECTION_TAGS] = SECTION(struct nmt_tag_info, struct nmt_tag_info),
		[NMT_SECTION_STRINGS] = SECTION(char, char),
		[NMT_SECTION_TOUCHES] = SECTION(struct nmt_touch_info, struct nmt_touch_info),
	},
};

/* Copies the regions, sites and touches. With @locked it waits for the mmap lock first. */
static int snapshot_copy_ledger(struct nmt_snapshot_data *snapshot, struct nmt_moment *moment,
				bool locked)
{
	struct nmt_ledger *ledger = &moment->space->ledger;
	int error = nmt_snapshot_copy_regions(moment, locked);

	if (!error)
		error = nmt_snapshot_copy_sites(moment, &snapshot->sections[NMT_SECTION_SITES],
						&snapshot->sections[NMT_SECTION_FRAMES]);
	/* Without the mmap lock, nobody has looked whether the pages of a live process are there. */
	moment->has_touches &= locked || moment->has_last_count;
	if (!error && moment->has_touches)
		error = nmt_snapshot_copy_touches(moment, &snapshot->sections[NMT_SECTION_TOUCHES]);
	nmt_ledger_lock(ledger);
	nmt_reader_close(ledger);
	nmt_ledger_unlock(ledger);
	return error;
}

static bool process_is_out_of_reach(int error)
{
	return error == -ETIMEDOUT || error == -ESRCH;
}

/* A process that is stuck, or gone, gets a report from the events alone. */
static int snapshot_read_space(struct nmt_snapshot_data *snapshot, struct nmt_moment *moment)
{
	struct nmt_space *space = moment->space;
	int error;

	nmt_space_finish_stacks(space);
	error = nmt_space_check(space);
	if (!error)
		error = nmt_space_check_touches(space);
	if (!error)
		error = snapshot_copy_ledger(snapshot, moment, true);
	if (process_is_out_of_reach(error)) {
		const int failure = snapshot_copy_ledger(snapshot, moment, false);

		if (failure)
			return failure;
	}
	if (!error && moment->damaged)
		error = nmt_snapshot_rebuild_regions(moment);
	if (!error)
		error = nmt_count_resident(space, moment->regions, &snapshot->head.pss);
	if (!error)
		snapshot->head.flags |= NMT_SNAPSHOT_RESIDENT;
	if (error == -ETIMEDOUT)
		moment->process.degraded |= NMT_DEGRADED_UNCHECKED;
	/* An mm is out of reach some time before its space closes. */
	if (error == -ESRCH && !nmt_trust_is_imported(&space->ledger.trust))
		moment->process.degraded |= NMT_DEGRADED_UNREAD;
	return process_is_out_of_reach(error) ? 0 : error;
}

/* Adds the paths of the regions, the program and the cgroup, and the lines. Needs the space's mutex. */
static int snapshot_add_strings(struct nmt_snapshot_data *snapshot, struct nmt_tracee *tracee,
				struct nmt_space *space)
{
	const struct nmt_vector *regions = &snapshot->sections[NMT_SECTION_REGIONS];
	const struct nmt_vector *sites = &snapshot->sections[NMT_SECTION_SITES];
	const u32 line_names = nmt_snapshot_count_line_names(sites);
	struct nmt_name *cgroup = nmt_tracee_cgroup(tracee);
	struct nmt_strings strings;
	s32 tid = 0, visible_tid = 0;
	u32 i;

	nmt_strings_begin(&strings, &snapshot->sections[NMT_SECTION_STRINGS],
			  regions->count + line_names + 2);
	snapshot->head.cgroup = nmt_strings_add(&strings, cgroup);
	snapshot->head.exe = nmt_strings_add(&strings, space->exe);
	for (i = 0; i < regions->count; i++) {
		struct nmt_snapshot_region *region = nmt_vector_at(regions, i);

		if (region->path)
			region->info.path = nmt_strings_add(&strings, region->path);
		if (region->info.tid != tid) {
			tid = region->info.tid;
			visible_tid = nmt_visible_tid(tid);
		}
		region->info.tid = visible_tid;
		if (!(i % NMT_BATCH))
			cond_resched();
	}
	if (line_names)
		nmt_snapshot_name_lines(sites, &snapshot->sections[NMT_SECTION_FRAMES], &strings);
	nmt_name_put(cgroup);
	return nmt_strings_end(&strings);
}

static void thread_refresh_name(struct nmt_thread_info *info)
{
	const struct task_struct *task;

	rcu_read_lock();
	task = pid_task(find_pid_ns(info->tid, &init_pid_ns), PIDTYPE_PID);
	if (task)
		strscpy_pad(info->name, task->comm, sizeof(info->name));
	rcu_read_unlock();
}

static int snapshot_add_threads(struct nmt_snapshot_data *snapshot, const struct nmt_moment *moment)
{
	struct nmt_ledger *ledger = &moment->space->ledger;
	struct nmt_thread thread = {};
	unsigned int left;

	/* The process may start threads for as long as this goes on. */
	for (left = 2 * READ_ONCE(ledger->threads.count); left; left--) {
		const struct nmt_thread *next;
		struct nmt_thread_info *info;

		nmt_ledger_lock(ledger);
		next = nmt_threads_next(&ledger->threads, thread.stack, thread.tid);
		if (next)
			thread = *next;
		nmt_ledger_unlock(ledger);
		if (!next)
			break;
		info = nmt_vector_grow(&snapshot->sections[NMT_SECTION_THREADS], 1);
		if (!info)
			return -ENOMEM;
		info->tid = thread.tid;
		info->flags = thread.ended ? NMT_THREAD_ENDED : 0;
		memcpy(info->name, thread.name, sizeof(info->name));
		info->stack = thread.stack ?: moment->counters.first_sp;
		info->sequence = thread.stack ? thread.sequence : moment->process.sequence;
		if (!thread.ended && !nmt_space_is_closed(moment->space))
			thread_refresh_name(info);
		info->tid = nmt_visible_tid(info->tid);
		cond_resched();
	}
	return 0;
}

static int snapshot_add_tags(struct nmt_snapshot_data *snapshot, struct nmt_ledger *ledger)
{
	const u32 count = READ_ONCE(ledger->tags.count) + 1;
	struct nmt_tag_info *info = nmt_vector_grow(&snapshot->sections[NMT_SECTION_TAGS], count);
	u32 i;

	if (!info)
		return -ENOMEM;
	nmt_ledger_lock(ledger);
	for (i = 0; i < count; i++) {
		const struct nmt_tag *tag = nmt_tag_at(&ledger->tags, i);

		memcpy(info[i].name, tag->name, NMT_TAG_SIZE);
		info[i].peak_malloc = tag->malloc.peak;
		info[i].arena_bytes = tag->arena_bytes.now;
		info[i].arenas = tag->arenas.now;
	}
	nmt_ledger_unlock(ledger);
	return 0;
}

static void snapshot_describe_counts(struct nmt_snapshot *head, const struct nmt_moment *moment,
				     u64 ended_at)
{
	const struct nmt_count_state *counts = &moment->counts;

	head->touch_bytes = moment->has_touches ? NMT_TOUCH_BYTES : 0;
	if (moment->has_last_count && counts->ended)
		head->last_count_age = 0;
	else if (moment->has_last_count)
		head->last_count_age = max_t(s64, (ended_at ?: nmt_now()) - counts->counted_at, 1);
	head->peak_committed_at = moment->peaks.reached_at[NMT_COMMITTED];
	head->peak_malloc_at = moment->peaks.reached_at[NMT_MALLOC];
	head->counted_peak = moment->peaks.resident;
	head->counted_peak_at = moment->peaks.resident_at;
}

/* Adds the last section, and fills in the head. */
static int snapshot_add_process(struct nmt_snapshot_data *snapshot, struct nmt_tracee *tracee,
				const struct nmt_moment *moment)
{
	struct nmt_process *process = nmt_vector_grow(&snapshot->sections[NMT_SECTION_PROCESS], 1);
	struct nmt_snapshot *head = &snapshot->head;
	struct nmt_identity identity;
	unsigned int i;

	if (!process)
		return -ENOMEM;
	*process = moment->process;
	process->size = sizeof(*process);
	nmt_describe_tracee(tracee, process);
	nmt_tracee_identity(tracee, &identity);
	head->id = tracee->id;
	head->taken_at = nmt_now();
	head->swapped = moment->counters.swapped;
	head->hugetlb = moment->counters.hugetlb;
	head->page_tables = moment->counters.page_tables;
	head->mappings = moment->counters.mappings;
	head->rlimit_as = identity.rlimit_as;
	snapshot_describe_counts(head, moment, process->ended_at);
	for (i = 0; i < NMT_SECTIONS; i++)
		head->counts[i] = snapshot->sections[i].count;
	return 0;
}

static int snapshot_fill(struct nmt_snapshot_data *snapshot, struct nmt_tracee *tracee,
			 struct nmt_space *space)
{
	struct nmt_moment moment = {
		.space = space,
		.regions = &snapshot->sections[NMT_SECTION_REGIONS],
	};
	int error;

	if (mutex_lock_killable(&space->mutex))
		return -EINTR;
	error = snapshot_read_space(snapshot, &moment);
	if (!error)
		error = snapshot_add_strings(snapshot, tracee, space);
	mutex_unlock(&space->mutex);
	if (!error)
		error = snapshot_add_threads(snapshot, &moment);
	if (!error)
		error = snapshot_add_tags(snapshot, &space->ledger);
	if (!error)
		error = snapshot_add_process(snapshot, tracee, &moment);
	return error;
}

/* Sets *@outdated if the process has left the space by exec meanwhile. */
static struct nmt_snapshot_data *snapshot_try(struct nmt_tracee *tracee, bool *outdated)
{
	struct nmt_space *space = nmt_tracee_bound_space(tracee);
	struct nmt_snapshot_data *snapshot;
	int error;

	if (IS_ERR(space))
		return ERR_CAST(space);
	snapshot = kmemdup(&empty_snapshot, sizeof(*snapshot), GFP_KERNEL | __GFP_NOWARN);
	error = snapshot ? snapshot_fill(snapshot, tracee, space) : -ENOMEM;
	raw_spin_lock(&nmt_tracees_lock);
	*outdated = tracee->space != space ||
		    (tracee->state == NMT_STATE_LIVE && nmt_space_is_closed(space));
	if (!tracee->listed && !error)
		error = -ENOENT;
	raw_spin_unlock(&nmt_tracees_lock);
	nmt_space_put(space);
	if (!error)
		return snapshot;
	nmt_snapshot_free(snapshot);
	return ERR_PTR(error);
}

struct nmt_snapshot_data *nmt_snapshot_take(struct nmt_tracee *tracee)
{
	unsigned int attempts = MAX_ATTEMPTS;

	for (;;) {
		bool outdated = false;
		struct nmt_snapshot_data *snapshot = snapshot_try(tracee, &outdated);

		if (IS_ERR(snapshot) || !outdated || !--attempts)
			return snapshot;
		nmt_snapshot_free(snapshot);
	}
}

void nmt_snapshot_free(struct nmt_snapshot_data *snapshot)
{
	unsigned int i;

	if (!snapshot)
		return;
	nmt_snapshot_put_regions(&snapshot->sections[NMT_SECTION_REGIONS]);
	nmt_snapshot_put_sites(&snapshot->sections[NMT_SECTION_SITES]);
	for (i = 0; i < NMT_SECTIONS; i++)
		kvfree(snapshot->sections[i].data);
	kfree(snapshot);
}
