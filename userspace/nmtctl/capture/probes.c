// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "binary/allocator.h"
#include "capture/binaries.h"
#include "capture/probes.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/progress.h"

/* A process that keeps mapping code must not keep the search going. */
#define MAX_RANGES 4096

/* What is known of a binary once it has been searched. */
struct finding {
	uint32_t binary;
	struct allocator *allocator;
	bool is_planned, is_lost, own_new, needs_new;
};

struct probe_plan {
	struct nmt *nmt;
	struct finding *findings;
	struct nmt_probe *probes;
	uint64_t *ids;
	size_t nr_findings, nr_probes, nr_ids;
	uint32_t flags;
};

struct probe_plan *probe_plan_new(struct nmt *nmt)
{
	struct probe_plan *plan = new_array(1, sizeof(*plan));

	plan->nmt = nmt;
	return plan;
}

void probe_plan_free(struct probe_plan *plan)
{
	for (size_t i = 0; i < plan->nr_findings; i++)
		free(plan->findings[i].allocator);
	free(plan->findings);
	free(plan->probes);
	free(plan->ids);
	free(plan);
}

static struct finding search_binary(struct nmt *nmt, uint32_t id)
{
	struct finding finding = { .binary = id,
				   .allocator = new_array(1, sizeof(struct allocator)) };
	struct tracked_binary *tracked = tracked_binary_open(nmt, id);
	struct binary *binary;

	if (!tracked)
		return finding;
	binary = &tracked->binary;
	progress_step("looking for an allocator in %s", binary->path);
	allocator_find(finding.allocator, binary);
	finding.is_lost = binary->lost[BINARY_SYMBOLS];
	if (finding.is_lost)
		note("the parser crashed or hung on %s, so an allocator in it is not probed",
		     binary->path);
	finding.own_new = finding.allocator->flags & ALLOCATOR_OWN_NEW;
	/* A program that has the allocator linked in calls its new without importing it. */
	if (finding.own_new)
		finding.needs_new = !strstr(binary->path, ".so");
	else
		finding.needs_new = finding.allocator->flags & ALLOCATOR_NEEDS_NEW;
	tracked_binary_close(tracked);
	return finding;
}

/* The result lasts until the next call. */
static struct finding *examine_binary(struct probe_plan *plan, uint32_t id)
{
	for (size_t i = 0; i < plan->nr_findings; i++)
		if (plan->findings[i].binary == id)
			return &plan->findings[i];
	*APPEND(plan->findings, plan->nr_findings) = search_binary(plan->nmt, id);
	return &plan->findings[plan->nr_findings - 1];
}

bool probe_plan_finds_own_allocator(struct probe_plan *plan, uint32_t binary)
{
	const struct allocator *allocator = examine_binary(plan, binary)->allocator;

	return allocator->count && !(allocator->flags & ALLOCATOR_SPARE);
}

/* What the binaries of one process have between them. */
struct survey {
	bool allocates, own_new, needs_new;
};

static void add_binary(struct probe_plan *plan, uint32_t id, struct survey *survey)
{
	struct finding *finding = examine_binary(plan, id);
	const struct allocator *allocator = finding->allocator;

	for (size_t i = 0; !finding->is_planned && i < allocator->count; i++)
		*APPEND(plan->probes, plan->nr_probes) = allocator->probes[i];
	finding->is_planned = true;
	if (finding->is_lost || (allocator->count && allocator->flags & ALLOCATOR_INCOMPLETE))
		plan->flags |= NMT_PROBES_INCOMPLETE;
	survey->allocates |= allocator->count > 0;
	survey->own_new |= finding->own_new;
	survey->needs_new |= finding->needs_new;
}

bool probe_plan_add(struct probe_plan *plan, const struct nmt_process *process)
{
	struct survey survey = {};
	uint64_t address = 0;

	for (int i = 0; i < MAX_RANGES; i++) {
		struct nmt_object_info info = {
			.size = sizeof(info),
			.find = NMT_OBJECT_MAPPED,
			.process_id = process->id,
			.address = address,
		};

		if (nmt_get_object(plan->nmt, &info))
			break;
		address = info.address;
		add_binary(plan, info.object, &survey);
	}
	if (survey.own_new && survey.needs_new) {
		note("process %d has an allocator with its own operator new, which cannot be probed safely, so those blocks are not seen",
		     process->pid);
		plan->flags |= NMT_PROBES_INCOMPLETE;
	}
	if (survey.allocates)
		*APPEND(plan->ids, plan->nr_ids) = process->id;
	return survey.allocates;
}

int probe_plan_carry_out(struct probe_plan *plan, uint64_t sample_interval)
{
	struct nmt_probes request = {
		.size = sizeof(request),
		.flags = plan->flags,
		.sample_interval = sample_interval,
		.ids = { (uintptr_t)plan->ids, plan->nr_ids, sizeof(*plan->ids) },
		.probes = { (uintptr_t)plan->probes, plan->nr_probes, sizeof(*plan->probes) },
	};
	int err;

	if (!plan->nr_ids)
		return 0;
	if (plan->nr_probes > NMT_MAX_PROBES)
		return fail(
			"these processes' allocators need %zu probes, and %d is the most at once; attach to fewer at a time",
			plan->nr_probes, NMT_MAX_PROBES);
	note("probing malloc: each call is some 30 times slower until you detach, and attaching briefly holds up forks on this machine");
	err = nmt_set_probes(plan->nmt, &request);
	if (err == -EOPNOTSUPP)
		return fail(
			"the allocator cannot be probed: it is on FUSE, or this kernel refuses the probe; its mappings are still tracked");
	if (err == -ESRCH || err == -ENOENT || err == -ESTALE || err == -EEXIST)
		return fail("a process ended or changed while it was being probed; attach again");
	return err ? fail("cannot probe malloc: %s; its mappings are still tracked",
			  strerror(-err)) :
		     0;
}
