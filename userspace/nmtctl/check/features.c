// SPDX-License-Identifier: GPL-2.0-only
/* That what is built on the hooks works. Each proof has a subject of its own. */
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/wait.h>

#include "capture/kernel_file.h"
#include "capture/own.h"
#include "capture/redirect.h"
#include "capture/supply.h"
#include "check/proofs.h"
#include "util/alloc.h"

#define BLOCK_SIZE 12345
#define EXIT_STATUS 7

static bool start_tracked(struct trial *t)
{
	return trial_start(t, UNIT) && trial_attach(t, NMT_LEVEL_DETAIL, 0);
}

/* Turns an address into an offset in the first binary, which is nmtctl itself. */
static int find_offset(struct dl_phdr_info *program, size_t size __attribute__((unused)),
		       void *context)
{
	uint64_t *place = context;

	for (const ElfW(Phdr) *p = program->dlpi_phdr; p < program->dlpi_phdr + program->dlpi_phnum;
	     p++) {
		const uint64_t within = *place - program->dlpi_addr - p->p_vaddr;

		if (p->p_type == PT_LOAD && within < p->p_filesz) {
			*place = p->p_offset + within;
			break;
		}
	}
	return 1;
}

/* A subject that has not called exec has nmtctl where this process does. */
static uint64_t offset_in_program(uint64_t address)
{
	dl_iterate_phdr(find_offset, &address);
	return address;
}

static const struct nmt_site_info *site_of_region(const struct trial *t,
						  const struct nmt_region_info *region)
{
	for (uint32_t i = 0; region && i < t->image->head->counts[NMT_SECTION_SITES]; i++)
		if (t->image->sites[i].id == region->reserve_site)
			return &t->image->sites[i];
	return NULL;
}

static bool has_callers(const struct trial *t, const struct nmt_site_info *site)
{
	const struct nmt_frame *frames = &t->image->frames[site->first_frame];
	size_t found = 0;

	for (size_t i = 0; i < site->frames && found < SUBJECT_CALLERS; i++) {
		if (frames[i].offset == offset_in_program(t->subject.callers[found]))
			found++;
		else if (found)
			return false;
	}
	return found == SUBJECT_CALLERS;
}

/* Through a handle of its own, since the helper waits for as long as a supplier's is open. */
static bool supply_own_tables(struct trial *t)
{
	struct nmt *nmt;

	if (!supply_can_work()) {
		check_set(
			t->result, OUTCOME_FAILED,
			"nmtctl cannot start an unprivileged child to parse binaries in; see the audit log");
		return false;
	}
	if (!trial_did(t, nmt_open(&nmt), "open " NMT_DEVICE))
		return false;
	supply_program(nmt, SUBJECT_PROGRAM);
	nmt_close(nmt);
	return true;
}

static bool prove_stacks(struct trial *t)
{
	const struct nmt_site_info *site;

	if (!start_tracked(t) || !supply_own_tables(t) ||
	    !TRIAL_ORDER(t, ORDER_MAP, t->hole, UNIT) || !trial_snapshot(t, t->id))
		return false;
	site = site_of_region(t, trial_region(t, t->hole));
	if (!site || !has_callers(t, site))
		return trial_wrong(t, "a call stack lacks the functions that made the call");
	return site->end == NMT_END_COMPLETE ||
	       trial_wrong(t, "a call stack is cut after %u frames", site->frames);
}

static bool write_half(struct trial *t)
{
	return start_tracked(t) && TRIAL_ORDER(t, ORDER_MAP, t->hole, UNIT) &&
	       TRIAL_ORDER(t, ORDER_WRITE, t->hole, UNIT / 2);
}

static bool half_is_counted(struct trial *t)
{
	const struct nmt_region_info *region = trial_region(t, t->hole);
	const unsigned long long counted = region ? region->resident + region->swapped : 0;

	return counted == UNIT / 2 ||
	       trial_wrong(t, "%llu bytes were written, and %llu counted", UNIT / 2, counted);
}

static bool prove_pages(struct trial *t)
{
	return write_half(t) && trial_snapshot(t, t->id) && half_is_counted(t);
}

static bool prove_last_state(struct trial *t)
{
	struct nmt_stats stats = { .size = sizeof(stats) };
	siginfo_t end;

	if (!nmt_get_stats(t->nmt, &stats) &&
	    stats.kept_processes >= kernel_number("/sys/module/nmt/parameters", "max_kept", ""))
		return trial_skip(t, "one more would push another process's out");
	if (!write_half(t) || !TRIAL_ORDER(t, ORDER_EXIT, 0, 0, EXIT_STATUS))
		return false;
	waitid(P_PID, t->subject.pid, &end, WEXITED | WNOWAIT);
	if (!trial_snapshot(t, t->id))
		return false;
	if (t->image->process->state != NMT_STATE_EXITED ||
	    t->image->process->exit_status != W_EXITCODE(EXIT_STATUS, 0))
		return trial_wrong(t, "the last state does not say how the process ended");
	return half_is_counted(t);
}

static bool prove_tags(struct trial *t)
{
	const struct nmt_region_info *region;

	if (!start_tracked(t) || !TRIAL_ORDER(t, ORDER_MAP, t->hole, UNIT) ||
	    !trial_did(t, subject_ask(&t->subject, &(struct order){ ORDER_TAG, t->hole, UNIT, 0 }),
		       "use " NMT_SELF_DEVICE) ||
	    !trial_snapshot(t, t->id))
		return false;
	region = trial_region(t, t->hole);
	return (region && region->tag && !strcmp(t->image->tags[region->tag].name, SUBJECT_TAG)) ||
	       trial_wrong(t, "a tag was lost");
}

static bool has_block(struct trial *t, uint64_t address)
{
	struct nmt_block_info block = { .size = sizeof(block), .id = t->id, .address = address };

	return !nmt_get_block(t->nmt, &block) && block.address == address &&
	       block.length == BLOCK_SIZE;
}

/* The block must be recorded for just as long as it lives, and the allocator must outlast a detach. */
static bool follow_block(struct trial *t, enum order_kind allocate, enum order_kind release)
{
	const struct order order = { .kind = allocate, .length = BLOCK_SIZE };
	uint64_t address;

	if (!trial_ask(t, &order, &address))
		return false;
	if (!has_block(t, address))
		return trial_wrong(t, "an allocation was missed or misread");
	if (!TRIAL_ORDER(t, release, address))
		return false;
	if (has_block(t, address))
		return trial_wrong(t, "a free was missed");
	return trial_did(t, nmt_detach_process(t->nmt, t->id), "detach") &&
	       trial_ask(t, &order, NULL);
}

static bool prove_redirect(struct trial *t)
{
	struct nmt_process process;

	return start_tracked(t) && trial_describe(t, t->id, &process) &&
	       trial_did(t, redirect_process(t->nmt, &process, 0), "redirect malloc") &&
	       follow_block(t, ORDER_MALLOC, ORDER_FREE);
}

static bool prove_redirect_at_exec(struct trial *t)
{
	struct nmt_redirect request = { .size = sizeof(request), .flags = NMT_REDIRECT_AT_EXEC };

	if (!start_tracked(t))
		return false;
	request.id = t->id;
	return trial_did(t, nmt_redirect_process(t->nmt, &request), "redirect malloc") &&
	       TRIAL_ORDER(t, ORDER_EXEC) && follow_block(t, ORDER_MALLOC, ORDER_FREE);
}

static bool prove_probes(struct trial *t)
{
	struct nmt_object_info program = {
		.size = sizeof(program),
		.find = NMT_OBJECT_MAPPED,
		.address = (uintptr_t)subject_allocate,
	};
	struct nmt_probe probes[] = {
		{ offset_in_program((uintptr_t)subject_allocate), 0, NMT_PROBE_MALLOC },
		{ offset_in_program((uintptr_t)subject_release), 0, NMT_PROBE_FREE },
	};
	struct nmt_probes request = {
		.size = sizeof(request),
		.ids = { (uintptr_t)&t->id, 1, sizeof(t->id) },
		.probes = { (uintptr_t)probes, ARRAY_SIZE(probes), sizeof(*probes) },
	};

	if (!start_tracked(t))
		return false;
	program.process_id = t->id;
	if (!trial_did(t, nmt_get_object(t->nmt, &program), "find its child's program"))
		return false;
	probes[0].object = probes[1].object = program.object;
	return trial_did(t, nmt_set_probes(t->nmt, &request), "place a probe") &&
	       follow_block(t, ORDER_ALLOCATE, ORDER_RELEASE);
}

static const struct proof proofs[] = {
	{ "stacks", "a mapping has its whole call stack", NULL, 0, prove_stacks },
	{ "pages", "resident pages are counted", NULL, 0, prove_pages },
	{ "last-state", "a process that has ended can be reported on", NULL, 0, prove_last_state },
	{ "tags", "a program can name its own memory", NULL, 0, prove_tags },
	{ "redirect", "--malloc works on a running process", NULL, 0, prove_redirect },
	{ "run-malloc", "--malloc works from the start of a program", NULL, 0,
	  prove_redirect_at_exec },
	{ "probes", "--malloc-via probes works", NULL, NMT_FEATURE_PROBES, prove_probes },
};

void prove_features(struct trial *t, struct check_results *results)
{
	for (size_t i = 0; i < ARRAY_SIZE(proofs); i++) {
		trial_prove(t, &proofs[i], CHECK_FEATURES, results);
		trial_end(t);
	}
}
