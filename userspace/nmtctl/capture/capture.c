// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>

#include "capture/capture.h"
#include "capture/runtimes.h"
#include "capture/redirect.h"
#include "capture/supply.h"
#include "util/alloc.h"
#include "util/boot.h"
#include "util/progress.h"

#define NS_PER_MS 1000000

enum process_state state_of(const struct nmt_process *process)
{
	if (process->state == NMT_STATE_LIVE)
		return STATE_LIVE;
	return process->state == NMT_STATE_OOM_KILLED ? STATE_OOM_KILLED : STATE_EXITED;
}

static void add_process(struct profile *p, const struct nmt_process *raw)
{
	struct process *process = &p->process;

	process->id = raw->id;
	process->pid = raw->pid ? (uint64_t)raw->pid : UNKNOWN;
	process->parent_id = raw->parent_id ?: UNKNOWN;
	process->comm = profile_intern(p, NAME_OF(raw->comm));
	process->boot_id = this_boot();
	process->exec_count = raw->execs;
	process->state = state_of(raw);
	process->level = raw->level == NMT_LEVEL_SUMMARY ? LEVEL_SUMMARY : LEVEL_DETAIL;
	process->started_at = wall_time(raw->started_at);
	process->started_uptime_ms = raw->started_at / NS_PER_MS;
	process->taken_at = wall_time(monotonic_now());
	process->follow = raw->flags & NMT_ATTACH_FOLLOW;
	process->sequence = raw->sequence;
	if (process->state == STATE_LIVE)
		return;
	process->ended_at = wall_time(raw->ended_at);
	if (WIFSIGNALED(raw->exit_status))
		process->exit_signal = WTERMSIG(raw->exit_status);
	else
		process->exit_code = WEXITSTATUS(raw->exit_status);
}

struct profile *capture_totals(const struct nmt_process *process)
{
	struct profile *p = profile_new();

	add_process(p, process);
	add_health(p, process);
	p->total.reserved = process->reserved;
	p->total.committed = process->committed;
	p->total.resident = process->resident;
	p->total.peak_reserved = process->peak_reserved;
	p->total.peak_committed = process->peak_committed;
	p->total.peak_resident = process->peak_resident;
	if (process->malloc_source != NMT_MALLOC_OFF) {
		p->total.malloc = process->malloc;
		p->total.peak_malloc = process->peak_malloc;
	}
	return p;
}

/* What a snapshot tells about the whole process, beyond capture_totals(). */
static void add_extras(struct profile *p, const struct nmt_image *snapshot)
{
	const bool is_counted = snapshot->head->flags & NMT_SNAPSHOT_RESIDENT;
	const uint64_t age = snapshot->head->last_count_age;

	p->process.exe = profile_intern(p, nmt_image_string(snapshot, snapshot->head->exe));
	p->process.cgroup = profile_intern(p, nmt_image_string(snapshot, snapshot->head->cgroup));
	p->process.taken_at = wall_time(snapshot->head->taken_at);
	p->extras.hugetlb = snapshot->head->hugetlb;
	p->extras.page_tables = snapshot->head->page_tables;
	p->extras.mappings = snapshot->head->mappings;
	p->extras.pss = snapshot->head->pss;
	if (age != NMT_UNKNOWN)
		p->process.count_age_ms = (age + NS_PER_MS - 1) / NS_PER_MS;
	/* The sum over the regions is exact, and takes the place of the kernel's counter. */
	if (is_counted || !age)
		p->total.resident = UNKNOWN;
	else
		p->total.swapped = snapshot->head->swapped;
	if (!is_counted)
		return;
	p->extras.transparent_huge = 0;
	p->extras.lazily_freed = 0;
	for (size_t i = 0; i < snapshot->head->counts[NMT_SECTION_REGIONS]; i++) {
		if (snapshot->regions[i].kind != NMT_KIND_HUGETLB)
			p->extras.transparent_huge += snapshot->regions[i].huge;
		p->extras.lazily_freed += snapshot->regions[i].lazy_free;
	}
}

static void add_arenas(struct profile *p, const struct nmt_image *snapshot)
{
	for (size_t i = 0; i < snapshot->head->counts[NMT_SECTION_TAGS]; i++) {
		const struct nmt_tag_info *tag = &snapshot->tags[i];
		struct usage *usage;

		if (!tag->arenas && !(i && tag->peak_malloc))
			continue;
		usage = &profile_add_category(p, tag_name(p, snapshot, i) ?: CATEGORY_HEAP)->usage;
		usage->peak_malloc = tag->peak_malloc;
		if (!tag->arenas)
			continue;
		usage->arena = tag->arena_bytes;
		usage->arena_count = tag->arenas;
		p->total.arena = known_or_zero(p->total.arena) + tag->arena_bytes;
		p->total.arena_count = known_or_zero(p->total.arena_count) + tag->arenas;
	}
}

static void add_malloc(struct profile *p, const struct nmt_image *snapshot)
{
	const struct nmt_process *raw = snapshot->process;

	if (raw->malloc_source == NMT_MALLOC_OFF)
		return;
	if (raw->malloc_source != NMT_MALLOC_CUSTOM) {
		p->process.malloc_mode = raw->sample_interval ? MALLOC_SAMPLED : MALLOC_EXACT;
		p->process.malloc_source =
			raw->malloc_source == NMT_MALLOC_PRELOAD ? SOURCE_PRELOAD : SOURCE_ATTACH;
		if (raw->malloc_source == NMT_MALLOC_PROBES)
			p->process.malloc_via = VIA_PROBES;
		p->process.sample_interval = raw->sample_interval ?: UNKNOWN;
	}
	p->total.malloc_blocks = 0;
	for (size_t i = 0; i < p->nr_sites; i++)
		p->total.malloc_blocks += p->sites[i].usage.malloc_blocks;
	add_arenas(p, snapshot);
}

static int compare_threads(const void *a, const void *b)
{
	const struct thread *x = a, *y = b;

	return COMPARE(x->tid, y->tid);
}

static void add_threads(struct profile *p, const struct nmt_image *snapshot)
{
	for (size_t i = 0; i < snapshot->head->counts[NMT_SECTION_THREADS]; i++) {
		const struct nmt_thread_info *raw = &snapshot->threads[i];
		const char *name = profile_intern(p, NAME_OF(raw->name));
		bool ended = raw->flags & NMT_THREAD_ENDED;

		if (raw->tid)
			profile_add_thread(p, raw->tid, name, !ended);
		if (raw->stack)
			*APPEND(p->sightings, p->nr_sightings) =
				(struct stack_sighting){ raw->tid, ended, name, raw->stack,
							 raw->sequence };
	}
	if (p->nr_threads)
		qsort(p->threads, p->nr_threads, sizeof(*p->threads), compare_threads);
}

static const char *thread_name(const struct profile *p, uint32_t tid)
{
	const struct thread key = { .tid = tid }, *found = NULL;

	if (p->nr_threads)
		found = bsearch(&key, p->threads, p->nr_threads, sizeof(key), compare_threads);
	return found ? found->name : NULL;
}

/* Neighbours mostly share their names, which saves looking them up. */
static void name_region(struct profile *p, const struct nmt_image *snapshot, size_t i)
{
	const struct nmt_region_info *raw = &snapshot->regions[i];
	struct region *r = &p->regions[i];

	r->path = i && raw->path == raw[-1].path ?
			  r[-1].path :
			  profile_intern(p, nmt_image_string(snapshot, raw->path));
	r->tag = i && raw->tag == raw[-1].tag ? r[-1].tag : tag_name(p, snapshot, raw->tag);
	r->thread_name = i && raw->tid == raw[-1].tid ? r[-1].thread_name : thread_name(p, r->tid);
}

/* What a region has, whether or not it is folded. */
static inline void describe_region(struct region *r, const struct nmt_snapshot *head,
				   const struct nmt_region_info *raw)
{
	if (head->flags & NMT_SNAPSHOT_RESIDENT)
		r->private_bytes = raw->private_bytes;
	if (head->flags & NMT_SNAPSHOT_RESIDENT || head->last_count_age != NMT_UNKNOWN) {
		r->resident = raw->resident;
		r->swapped = raw->swapped;
	}
	r->backing = backing_of_kind(raw->kind);
	r->prot = raw->prot & NMT_PROT_ACCESS;
	r->shared = raw->prot & NMT_PROT_SHARED;
	r->reserve_site = raw->reserve_site;
	r->commit_site = r->prot && raw->commit_site ? raw->commit_site : NO_ID;
	r->uncommit_site = raw->uncommit_site ?: NO_ID;
}

static void add_region(struct profile *p, const struct nmt_image *snapshot,
		       const struct nmt_region_info *raw)
{
	uint64_t now = snapshot->process->state == NMT_STATE_LIVE ? snapshot->head->taken_at :
								    snapshot->process->ended_at;
	struct region *r = profile_add_region(p);

	describe_region(r, snapshot->head, raw);
	r->start = raw->start;
	r->end = raw->end;
	r->reservation = raw->reservation;
	r->sequence = raw->sequence;
	r->age_ms = now > raw->time ? (now - raw->time) / NS_PER_MS : 0;
	r->tid = raw->tid ? (uint32_t)raw->tid : NO_ID;
	r->before_attach = raw->reservation & NMT_RESERVATION_IMPORTED;
	if (raw->path && raw->kind != NMT_KIND_KERNEL && raw->kind != NMT_KIND_ANON)
		r->file_offset = raw->offset;
}

static void add_folded(struct profile *p, const struct nmt_image *snapshot,
		       const struct nmt_region_info *raw)
{
	struct region *r = profile_add_folded(p);

	describe_region(r, snapshot->head, raw);
	r->end = raw->end - raw->start;
	r->count = raw->folded;
	r->path = profile_intern(p, nmt_image_string(snapshot, raw->path));
	r->tag = tag_name(p, snapshot, raw->tag);
}

static void add_regions(struct profile *p, const struct nmt_image *snapshot)
{
	const struct nmt_region_info *raw = snapshot->regions;
	size_t count = snapshot->head->counts[NMT_SECTION_REGIONS];

	while (count && raw[count - 1].start >= NMT_FOLDED_START)
		add_folded(p, snapshot, &raw[--count]);
	for (size_t first = 0, end; first < count; first = end) {
		end = first + 1;
		while (end < count && raw[end].reservation == raw[first].reservation &&
		       raw[end].start == raw[end - 1].end)
			end++;
		for (size_t i = first; i < end; i++) {
			add_region(p, snapshot, &raw[i]);
			name_region(p, snapshot, i);
			p->regions[i].reservation_start = raw[first].start;
			p->regions[i].reservation_end = raw[end - 1].end;
		}
	}
}

static void add_chosen_sites(struct capture *capture, struct profile *p,
			     const struct nmt_image *snapshot)
{
	struct nmt_snapshot head = *snapshot->head;
	struct nmt_site_info *sites = choose_sites(snapshot, &head.counts[NMT_SECTION_SITES]);
	struct nmt_image chosen = *snapshot;

	chosen.head = &head;
	chosen.sites = sites;
	add_sites(capture, p, &chosen);
	free(sites);
}

int capture_profile(struct capture *capture, uint64_t id, struct profile **profile)
{
	struct nmt_image *snapshot;
	struct profile *p;
	int err;

	*profile = NULL;
	supply_tables(capture->nmt);
	progress_step("taking a snapshot");
	err = nmt_read_image(capture->nmt, id, &snapshot);
	if (err)
		return err;
	p = capture_totals(snapshot->process);
	add_extras(p, snapshot);
	add_limits(p, snapshot);
	add_cgroup_limit(capture, p, snapshot->process);
	if (capture->every_site)
		add_sites(capture, p, snapshot);
	else
		add_chosen_sites(capture, p, snapshot);
	profile_sort(p);
	add_malloc(p, snapshot);
	add_threads(p, snapshot);
	add_regions(p, snapshot);
	add_jvm_areas(capture, p);
	claim_own_pages(p);
	add_touches(p, snapshot);
	add_peaks(p, snapshot);
	check_redirect(capture->nmt, snapshot->process, p);
	nmt_free_image(snapshot);
	*profile = p;
	return 0;
}

void capture_close(struct capture *capture)
{
	binaries_close(&capture->binaries);
	nmt_close(capture->nmt);
	*capture = (struct capture){};
}
