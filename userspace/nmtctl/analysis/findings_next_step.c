// SPDX-License-Identifier: GPL-2.0-only
/* What would settle an answer whose evidence misleads. No step is advised unless it would. */
#include <inttypes.h>
#include <stdio.h>

#include "analysis/findings.h"
#include "analysis/rows.h"

#define NOTABLE_UNSPLIT (4 * MiB)
#define MINOR_HEAP \
	4 /* a heap that grew by less than this fraction of the first row gets no advice */

static bool heap_matters(const struct finder *f, const struct row *row)
{
	const struct profile *p = f->p;
	bool has_pages = profile_knows_pages(p);
	uint64_t size = has_pages ? row->second : row->amount;

	/* Go's records about its heap say nothing that the heap's own row does not. */
	if (row->figure == FIG_RESERVED || row->heap == HEAP_GO_RECORDS)
		return false;
	if (f->d)
		return row->amount >= f->report->answer.all->amount / MINOR_HEAP;
	return size >= NOTABLE_HEAP &&
	       size >= (has_pages ? p->total.resident : p->total.committed) / 2;
}

static void advise_malloc(const struct finder *f)
{
	const struct process *process = &f->p->process;

	if (process->state != STATE_LIVE)
		finding_add(
			f, FINDING_TRACK_MALLOC,
			"To see who holds the blocks, start the program again with `nmtctl run --malloc`.");
	else
		finding_add(f, FINDING_TRACK_MALLOC,
			    "To see who holds %s, run `nmtctl %s --pid %s%s --malloc`, %s.",
			    f->d ? "the blocks" : "new blocks",
			    f->d && process->level != LEVEL_SUMMARY ? "baseline" : "attach",
			    size_text(process->pid, 1).s,
			    process->level == LEVEL_SUMMARY ? " --level detail" : "",
			    f->d ? "let it grow, and diff" : "and let it grow");
}

/* malloc never sees these objects, so only their runtime can tell. */
static void advise_runtime(const struct finder *f, enum heap heap)
{
	/* Where there are two parts, the process id goes between them. */
	static const char *const steps[NR_HEAPS][2] = {
		[HEAP_PYTHON] = { "trace them with Python's tracemalloc module" },
		[HEAP_GO] = { "take a heap profile with Go's runtime/pprof, or from /debug/pprof/heap if it serves that" },
		[HEAP_JAVA] = { "take a heap dump with `jcmd ", " GC.heap_dump FILE`" },
		[HEAP_JAVA_CLASSES] = { "list the class loaders with `jcmd ",
					" VM.classloader_stats`" },
		[HEAP_JAVASCRIPT] = { "take a heap snapshot: for node, run takeHeapSnapshot() in `node inspect -p ",
				      "`" },
	};
	const char *const *step = steps[heap];
	const struct process *process = &f->p->process;
	const bool is_live = process->state == STATE_LIVE;
	char pid[sizeof("18446744073709551615")] = "PID";

	if (is_live && process->pid != UNKNOWN)
		snprintf(pid, sizeof(pid), "%" PRIu64, process->pid);
	finding_add(f, FINDING_DUMP_HEAP, "To see who holds the objects, %s%s%s%s.", step[0],
		    step[1] ? pid : "", step[1] ?: "", is_live ? "" : ", in the next run");
}

static void advise_on_heap(const struct finder *f)
{
	const struct rows *answer = &f->report->answer;

	for (size_t i = 0; i < answer->count; i++) {
		const struct row *row = &answer->all[i];
		bool is_tracked = row->heap == HEAP_MALLOC &&
				  f->p->process.malloc_mode != MALLOC_OFF;

		if (!row->heap || is_tracked || !f->p->nr_sites || !heap_matters(f, row))
			continue;
		/* The sampler sees Python's objects too, but probes do not. */
		if (row->heap == HEAP_MALLOC ||
		    (row->heap == HEAP_PYTHON && f->p->process.malloc_mode == MALLOC_OFF))
			advise_malloc(f);
		else
			advise_runtime(f, row->heap);
		return;
	}
}

/* The first row has no stack, or only that of the call that mapped its memory long ago. */
static void explain_growth_inside(const struct finder *f, const struct row *top)
{
	if (top->sites[0]->kind != SITE_BEFORE_ATTACH)
		finding_add(
			f, FINDING_GREW_INSIDE,
			"The growth is inside memory that was mapped before the baseline. The stack shown mapped it, and other code may be filling it.");
	else
		finding_add(
			f, FINDING_GREW_INSIDE,
			"The growth is inside memory that was mapped before the attach, so no new call explains it.");
}

/* Pages that fill old mappings show only in the total once the page tables are gone. */
static bool explain_unsplit_growth(const struct finder *f)
{
	const struct rows *answer = &f->report->answer;
	int64_t growth;

	if (!f->d || !f->p->nr_sites || profile_knows_pages(f->p))
		return false;
	growth = change_sum(f->d->total.of[FIG_RESIDENT], f->d->total.of[FIG_SWAPPED]);
	if (growth < (int64_t)NOTABLE_UNSPLIT || (uint64_t)growth / 2 < rows_sum(answer))
		return false;
	finding_add(
		f, FINDING_GREW_INSIDE,
		"The process gained %s of pages, mostly inside memory that was already mapped. No row shows that, because this snapshot does not have resident bytes by site.",
		finder_bytes(f, growth).s);
	return true;
}

void find_next_step(const struct finder *f)
{
	const struct report *report = f->report;

	if (explain_unsplit_growth(f))
		return;
	if (!report->answer.count && report->unblamed)
		finding_add(f, FINDING_LITTLE_GROWTH,
			    "The sites gained only %s in all, and --top all lists them.",
			    finder_bytes(f, report->unblamed).s);
	if (report->answer.count && report->answer.all->nr_inner)
		explain_growth_inside(f, report->answer.all);
	advise_on_heap(f);
}
