// SPDX-License-Identifier: GPL-2.0-only
/*
 * That each hook fires, with the right arguments. One subject serves for all, and has the ranges that
 * they work on from before its attach, so that one hook's fault is not blamed on another.
 *
 * No unwind table is supplied, and no process leaves a last state, which could push another one out.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "capture/capture.h"
#include "capture/kernel_file.h"
#include "check/proofs.h"

/* Linux has it from 6.1 on, and glibc from 2.37. */
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

#define MAX_HUGE_PAGE (32 * UNIT)
#define POLL_US 25000
#define FREEING_SECONDS 20
#define SETTLING_SECONDS 2

/* Where each range begins in the hole, in units. None is adjacent to another. */
enum spot {
	AT_MAP = 1,
	AT_UNMAP = 4,
	AT_GROW = 9,
	AT_MOVE = 13,
	AT_MOVED = 16,
	AT_DISCARD = 19,
	AT_WRITE = 24,
	AT_HUGE = 27, /* and then at the next multiple of a huge page's size */
};

#define HOLE_SIZE (AT_HUGE * UNIT + 2 * MAX_HUGE_PAGE)

static uint64_t at(const struct trial *t, enum spot spot)
{
	return t->hole + spot * UNIT;
}

/* Reads all the subject's new events. Sets *@seen if one has this type and range. */
static bool read_events(struct trial *t, enum nmt_event_type type, uint64_t start, uint64_t length,
			bool *seen)
{
	struct nmt_event events[64];
	struct nmt_events request;
	struct nmt_process process;

	*seen = false;
	/* This promotes what is staged. */
	if (!trial_describe(t, t->id, &process))
		return false;
	do {
		request = (struct nmt_events){
			.size = sizeof(request),
			.id = t->id,
			.array = { (uintptr_t)events, ARRAY_SIZE(events), sizeof(*events) },
		};
		if (!trial_did(t, nmt_get_events(t->nmt, &request), "read events"))
			return false;
		for (const struct nmt_event *e = events; e < events + request.array.count; e++)
			*seen |= e->type == type && e->tid == t->subject.pid &&
				 (!length || (e->start == start && e->end == start + length));
	} while (request.array.count);
	return true;
}

static bool expect_event(struct trial *t, enum nmt_event_type type, uint64_t start, uint64_t length,
			 const char *call)
{
	bool seen;

	return read_events(t, type, start, length, &seen) &&
	       (seen || trial_wrong(t, "%s was missed or misread", call));
}

static bool prove_attach(struct trial *t)
{
	bool seen;

	return trial_start(t, HOLE_SIZE) && TRIAL_ORDER(t, ORDER_MAP, at(t, AT_UNMAP), 4 * UNIT) &&
	       TRIAL_ORDER(t, ORDER_MAP, at(t, AT_GROW), UNIT) &&
	       TRIAL_ORDER(t, ORDER_MAP, at(t, AT_MOVE), 2 * UNIT) &&
	       TRIAL_ORDER(t, ORDER_MAP, at(t, AT_DISCARD), 4 * UNIT) &&
	       TRIAL_ORDER(t, ORDER_MAP, at(t, AT_WRITE), 2 * UNIT) &&
	       trial_attach(t, NMT_LEVEL_SUMMARY, NMT_ATTACH_FOLLOW) &&
	       read_events(t, NMT_EVENT_RESERVE, 0, 0, &seen);
}

static bool prove_map(struct trial *t)
{
	return TRIAL_ORDER(t, ORDER_MAP, at(t, AT_MAP), 2 * UNIT) &&
	       expect_event(t, NMT_EVENT_COMMIT, at(t, AT_MAP), 2 * UNIT, "an mmap()");
}

static bool prove_unmap(struct trial *t)
{
	const uint64_t start = at(t, AT_UNMAP) + UNIT;

	return TRIAL_ORDER(t, ORDER_UNMAP, start, 2 * UNIT) &&
	       expect_event(t, NMT_EVENT_RELEASE, start, 2 * UNIT, "a munmap()");
}

static bool prove_grow(struct trial *t)
{
	return TRIAL_ORDER(t, ORDER_GROW, at(t, AT_GROW), UNIT, 3 * UNIT) &&
	       expect_event(t, NMT_EVENT_RESERVE, at(t, AT_GROW) + UNIT, 2 * UNIT,
			    "an mremap() in place");
}

static bool prove_move(struct trial *t)
{
	return TRIAL_ORDER(t, ORDER_MOVE, at(t, AT_MOVE), 2 * UNIT, at(t, AT_MOVED)) &&
	       expect_event(t, NMT_EVENT_RESERVE, at(t, AT_MOVED), 2 * UNIT, "a moving mremap()");
}

static bool prove_discard(struct trial *t)
{
	const uint64_t start = at(t, AT_DISCARD) + UNIT;

	return TRIAL_ORDER(t, ORDER_ADVISE, start, 2 * UNIT, MADV_DONTNEED) &&
	       expect_event(t, NMT_EVENT_DISCARD, start, 2 * UNIT, "an madvise()");
}

/* Gives the subject a child, runs @look on what the module knows of it, and ends it unseen. */
static bool with_child(struct trial *t,
		       bool (*look)(struct trial *t, const struct nmt_process *child))
{
	struct nmt_process child = { .size = sizeof(child), .find = NMT_FIND_PID };
	uint64_t pid;
	bool passed;

	if (!trial_ask(t, &(struct order){ ORDER_FORK, 0, 0, 0 }, &pid))
		return false;
	child.pid = (pid_t)pid;
	if (nmt_get_process(t->nmt, &child))
		child.id = 0;
	passed = look(t, child.id ? &child : NULL);
	if (child.id)
		nmt_detach_process(t->nmt, child.id);
	subject_ask(&t->subject, &(struct order){ .kind = ORDER_END_CHILD, .argument = pid });
	return passed;
}

static bool child_is_followed(struct trial *t, const struct nmt_process *child)
{
	return (child && child->parent_id == t->id) || trial_wrong(t, "a new child was missed");
}

static bool prove_child(struct trial *t)
{
	return with_child(t, child_is_followed);
}

/* A child whose map had to be imported would number its events from 0. */
static bool child_has_inherited(struct trial *t, const struct nmt_process *child)
{
	return expect_event(t, NMT_EVENT_FORK, 0, 0, "a fork()") &&
	       (!child || (child->sequence && !child->lost_events) ||
		trial_wrong(t, "the map of a new child was misread"));
}

static bool prove_fork(struct trial *t)
{
	bool seen;

	return read_events(t, NMT_EVENT_FORK, 0, 0, &seen) && with_child(t, child_has_inherited);
}

/* A child that never has an address space of its own leaves no last state. */
static bool prove_exit(struct trial *t)
{
	struct nmt_attach attached = { .size = sizeof(attached) };
	struct nmt_process child = { .size = sizeof(child) };
	bool passed;
	uint64_t pid;

	if (!trial_ask(t, &(struct order){ ORDER_SHARE, 0, 0, 0 }, &pid))
		return false;
	attached.pid = (pid_t)pid;
	attached.level = NMT_LEVEL_SUMMARY;
	passed = trial_did(t, nmt_attach_process(t->nmt, &attached), "attach to a second child");
	passed &= TRIAL_ORDER(t, ORDER_END_CHILD, .argument = pid);
	child.id = attached.id;
	if (nmt_get_process(t->nmt, &child))
		return passed;
	nmt_detach_process(t->nmt, child.id);
	return passed && (child.state != NMT_STATE_LIVE || trial_wrong(t, "an exit was missed"));
}

/* The touches of the last snapshot in a range, and the site of the last of them. */
static uint64_t count_touches(const struct trial *t, uint64_t start, uint64_t length,
			      uint32_t *site)
{
	const struct nmt_touch_info *touches = t->image->touches;
	uint64_t count = 0;

	for (uint32_t i = 0; i < t->image->head->counts[NMT_SECTION_TOUCHES]; i++) {
		if (touches[i].address - start < length) {
			*site = touches[i].site;
			count++;
		}
	}
	return count;
}

/* One page is sampled in each window, and the range may begin in the middle of one. */
static bool is_fully_touched(const struct trial *t, uint64_t start, uint64_t length, uint32_t *site)
{
	const uint64_t window = t->image->head->touch_bytes;
	const uint64_t touched = count_touches(t, start, length, site) * window;

	return touched && touched + window >= length && touched <= length + window;
}

static bool prove_new_page(struct trial *t)
{
	uint32_t site;

	return trial_attach(t, NMT_LEVEL_DETAIL, NMT_ATTACH_TOUCH) &&
	       TRIAL_ORDER(t, ORDER_WRITE, at(t, AT_WRITE), 2 * UNIT) && trial_snapshot(t, t->id) &&
	       (is_fully_touched(t, at(t, AT_WRITE), 2 * UNIT, &site) ||
		trial_wrong(t, "new pages were missed or misread"));
}

/* Without this hook the collapse would take the touches of the pages that were there before it. */
static bool prove_collapse(struct trial *t)
{
	const uint64_t size =
		kernel_number("/sys/kernel/mm/transparent_hugepage", "hpage_pmd_size", "");
	uint32_t writer = 0, collapser = 0;
	uint64_t start;
	int64_t err;

	if (!size || size == UNKNOWN)
		return trial_skip(t, "this kernel has no transparent huge pages");
	if (size > MAX_HUGE_PAGE)
		return trial_skip(t, "a huge page is too large to try");
	start = roundup(at(t, AT_HUGE), size);
	if (!TRIAL_ORDER(t, ORDER_MAP, start, size) ||
	    !TRIAL_ORDER(t, ORDER_WRITE, start, size / 2) || !trial_snapshot(t, t->id))
		return false;
	if (!count_touches(t, start, size, &writer))
		return trial_skip(t, "it needs the hook on new pages");
	err = subject_ask(&t->subject, &(struct order){ ORDER_ADVISE, start, size, MADV_HUGEPAGE }) ?:
		      subject_ask(&t->subject,
				  &(struct order){ ORDER_ADVISE, start, size, MADV_COLLAPSE });
	if (err)
		return trial_skip(t, err == -EINVAL ? "this kernel makes no huge page on request" :
						      "the kernel had no huge page to spare");
	return trial_snapshot(t, t->id) &&
	       ((is_fully_touched(t, start, size / 2, &writer) &&
		 is_fully_touched(t, start + size / 2, size / 2, &collapser) &&
		 writer != collapser) ||
		trial_wrong(t, "the making of a huge page was missed or misread"));
}

/* The first snapshot is the last chance to compare the old program's map with the kernel's. */
static bool prove_exec(struct trial *t)
{
	char *before = NULL;
	bool passed;

	if (trial_attach(t, NMT_LEVEL_SUMMARY, 0) && trial_snapshot(t, t->id))
		before = must(strdup(nmt_image_string(t->image, t->image->head->exe) ?: ""));
	passed = before && TRIAL_ORDER(t, ORDER_EXEC) &&
		 expect_event(t, NMT_EVENT_EXEC, 0, 0, "an execve()") && trial_snapshot(t, t->id);
	if (passed && strcmp(nmt_image_string(t->image, t->image->head->exe) ?: "", before) != 0)
		passed = trial_wrong(t, "the path of a new program was misread");
	free(before);
	return passed;
}

static bool prove_whole_map(struct trial *t)
{
	const struct nmt_process *process;

	if (!trial_snapshot(t, t->id))
		return false;
	process = t->image->process;
	if (process->degraded & NMT_DEGRADED_UNCHECKED)
		return trial_did(t, -ETIME, "read the kernel's map");
	return (!process->repaired_bytes && !process->lost_events) ||
	       trial_wrong(t, "the hooks lost %llu events, and got %llu bytes of the map wrong",
			   process->lost_events, process->repaired_bytes);
}

/* Waits a moment. Returns false once @seconds have passed since @start. */
static bool is_in_time(uint64_t start, unsigned int seconds)
{
	usleep(POLL_US);
	return monotonic_now() - start < seconds * 1000000000ULL;
}

/* An attach has the module free unused binaries at once, and not at its next second. */
static void await_no_binaries(struct trial *t)
{
	struct nmt_attach request = { .size = sizeof(request), .pid = t->subject.pid };
	struct nmt_stats stats = { .size = sizeof(stats) };
	const uint64_t start = monotonic_now();

	while (!nmt_get_stats(t->nmt, &stats) && stats.objects > t->stats.objects &&
	       !nmt_attach_process(t->nmt, &request) && is_in_time(start, SETTLING_SECONDS))
		;
}

static bool tracks_others(struct trial *t, const struct nmt_stats *stats)
{
	struct nmt_cgroup standing = { .size = sizeof(standing), .op = NMT_CGROUP_NEXT };

	return stats->live_processes || stats->kept_processes ||
	       stats->table_bytes > t->stats.table_bytes || !nmt_control_cgroup(t->nmt, &standing);
}

/* A handle holds on to its last snapshot, and to the process whose events it has read. */
static bool renew_handle(struct trial *t)
{
	struct nmt *fresh;

	if (!trial_did(t, nmt_open(&fresh), "open " NMT_DEVICE))
		return false;
	nmt_close(t->nmt);
	t->nmt = fresh;
	return true;
}

/*
 * Only this hook frees what the module has made for a child whose fork then fails. That shows in nothing
 * but the module's count of all its allocations, so this proof ends the trial, and waits for that count.
 */
static bool prove_failed_fork(struct trial *t)
{
	static const char in_use[] = "it shows only while nothing else is tracked or kept";
	struct nmt_stats now = { .size = sizeof(now) };
	uint64_t start;

	if (tracks_others(t, &t->stats))
		return trial_skip(t, in_use);
	if (!renew_handle(t) || !TRIAL_ORDER(t, ORDER_FAIL_FORK))
		return false;
	await_no_binaries(t);
	trial_end(t);
	start = monotonic_now();
	do {
		if (!trial_did(t, nmt_get_stats(t->nmt, &now), "read the module's state"))
			return false;
		if (tracks_others(t, &now))
			return trial_skip(t, in_use);
		if (now.allocations <= t->stats.allocations)
			return true;
	} while (is_in_time(start, FREEING_SECONDS));
	return trial_wrong(t, "the end of an address space was missed");
}

/* A proof may rely on those before it, so the first failure names the hook that is at fault. */
static const struct proof proofs[] = {
	{ "attach", "a running process is tracked", NULL, 0, prove_attach },
	{ "mmap", "a new mapping is seen", "perf_event_mmap", 0, prove_map },
	{ "munmap", "the end of a mapping is seen", "unmap_vmas", 0, prove_unmap },
	{ "mremap-grow", "a mapping that grows is seen", "vm_stat_account", 0, prove_grow },
	{ "mremap-move", "a mapping that moves is seen", "copy_vma", 0, prove_move },
	{ "madvise", "discarded pages are seen", "do_madvise", NMT_FEATURE_DISCARDS,
	  prove_discard },
	{ "child", "a new child is followed", "uprobe_copy_process", 0, prove_child },
	{ "fork", "a child inherits the map", "uprobe_dup_mmap", 0, prove_fork },
	{ "exit", "the end of a process is seen", "exit_mm_release() or perf_event_exit_task", 0,
	  prove_exit },
	{ "touch", "the first write to a page is seen", "*_add_new_anon_rmap", NMT_FEATURE_TOUCHES,
	  prove_new_page },
	{ "collapse", "small pages that become a huge one are seen", "pmdp_collapse_flush",
	  NMT_FEATURE_TOUCHES, prove_collapse },
	{ "exec", "a new program is seen", "setup_new_exec", 0, prove_exec },
	{ "whole-map", "after all that, the map equals the kernel's", NULL, 0, prove_whole_map },
	{ "failed-fork", "a fork that fails leaves nothing", "exit_mmap", 0, prove_failed_fork },
};

void prove_hooks(struct trial *t, struct check_results *results, bool to_the_end)
{
	bool passed = trial_prove(t, proofs, CHECK_HOOKS, results);

	for (size_t i = 1; t->id && i < ARRAY_SIZE(proofs) && (passed || to_the_end); i++)
		passed &= trial_prove(t, &proofs[i], CHECK_HOOKS, results);
	trial_end(t);
}
