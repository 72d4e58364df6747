// SPDX-License-Identifier: GPL-2.0-only
/* Registering a probe holds up forks, so all the processes share one set of probes. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "binary/allocator.h"
#include "capture/binaries.h"
#include "capture/probes.h"
#include "util/alloc.h"
#include "util/message.h"

/* A process that keeps mapping code must not keep the search going. */
#define MAX_RANGES 4096

/* What is known of a binary once it has been searched. */
struct finding {
	uint32_t binary;
	bool allocates, own_new, needs_new;
};

struct plan {
	struct nmt *nmt;
	struct finding *findings;
	struct nmt_probe *probes;
	uint64_t *ids;
	size_t nr_findings, nr_probes, nr_ids;
	uint32_t flags;
};

static struct finding search_binary(struct plan *plan, uint32_t id)
{
	struct tracked_binary *tracked = tracked_binary_open(plan->nmt, id);
	struct finding finding = { .binary = id };
	struct allocator allocator;
	struct binary *binary;

	if (!tracked)
		return finding;
	binary = &tracked->binary;
	allocator_find(&allocator, binary);
	if (binary->lost[BINARY_SYMBOLS]) {
		note("the parser crashed or hung on %s, so an allocator in it is not probed",
		     binary->path);
		plan->flags |= NMT_PROBES_INCOMPLETE;
	}
	for (size_t i = 0; i < allocator.count; i++)
		*APPEND(plan->probes, plan->nr_probes) = allocator.probes[i];
	if (allocator.count && allocator.flags & ALLOCATOR_INCOMPLETE)
		plan->flags |= NMT_PROBES_INCOMPLETE;
	finding.allocates = allocator.count;
	finding.own_new = allocator.flags & ALLOCATOR_OWN_NEW;
	/* A program that has the allocator linked in calls its new without importing it. */
	if (finding.own_new)
		finding.needs_new = !strstr(binary->path, ".so");
	else
		finding.needs_new = allocator.flags & ALLOCATOR_NEEDS_NEW;
	tracked_binary_close(tracked);
	return finding;
}

static struct finding examine_binary(struct plan *plan, uint32_t id)
{
	struct finding finding;

	for (size_t i = 0; i < plan->nr_findings; i++)
		if (plan->findings[i].binary == id)
			return plan->findings[i];
	finding = search_binary(plan, id);
	*APPEND(plan->findings, plan->nr_findings) = finding;
	return finding;
}

/* Returns whether the process has an allocator. */
static bool add_process(struct plan *plan, const struct nmt_process *process)
{
	struct finding all = {};
	uint64_t address = 0;

	for (int i = 0; i < MAX_RANGES; i++) {
		struct nmt_object_info info = {
			.size = sizeof(info),
			.find = NMT_OBJECT_MAPPED,
			.process_id = process->id,
			.address = address,
		};
		struct finding one;

		if (nmt_get_object(plan->nmt, &info))
			break;
		address = info.address;
		one = examine_binary(plan, info.object);
		all.allocates |= one.allocates;
		all.own_new |= one.own_new;
		all.needs_new |= one.needs_new;
	}
	if (all.own_new && all.needs_new) {
		note("process %d has an allocator with its own operator new, which cannot be probed safely; `nmtctl run --malloc` sees those blocks too",
		     process->pid);
		plan->flags |= NMT_PROBES_INCOMPLETE;
	}
	if (all.allocates)
		*APPEND(plan->ids, plan->nr_ids) = process->id;
	return all.allocates;
}

static int consider_process(struct plan *plan, uint64_t id, uint64_t sample_interval)
{
	struct nmt_process process = { .size = sizeof(process), .id = id };

	if (nmt_get_process(plan->nmt, &process) || process.state != NMT_STATE_LIVE)
		return 0;
	if (process.level != NMT_LEVEL_DETAIL)
		return fail(
			"process %d is tracked without the stacks that --malloc needs; add --level detail",
			process.pid);
	if (process.malloc_source > NMT_MALLOC_CUSTOM) {
		if (process.sample_interval == sample_interval)
			return 0;
		return fail(
			"malloc is tracked in process %d already, in another mode; detach it first",
			process.pid);
	}
	if (add_process(plan, &process))
		return 0;
	return fail(
		"process %d has no malloc to probe, so only its mappings are tracked; a static program needs its symbols",
		process.pid);
}

static int set_probes(struct plan *plan, uint64_t sample_interval)
{
	struct nmt_probes request = {
		.size = sizeof(request),
		.flags = plan->flags,
		.sample_interval = sample_interval,
		.ids = { (uintptr_t)plan->ids, plan->nr_ids, sizeof(*plan->ids) },
		.probes = { (uintptr_t)plan->probes, plan->nr_probes, sizeof(*plan->probes) },
	};
	int err;

	if (plan->nr_probes > NMT_MAX_PROBES)
		return fail(
			"these processes' allocators need %zu probes, and %d is the most at once; attach to fewer at a time",
			plan->nr_probes, NMT_MAX_PROBES);
	note("probing malloc: each call is slower until you detach (`nmtctl run --malloc` costs far less), and attaching briefly holds up forks on this machine");
	err = nmt_set_probes(plan->nmt, &request);
	if (err == -EOPNOTSUPP)
		return fail(
			"the allocator cannot be probed: it is on FUSE, or this kernel refuses the probe; use `nmtctl run --malloc`");
	if (err == -ESRCH || err == -ENOENT || err == -ESTALE || err == -EEXIST)
		return fail("a process ended or changed while it was being probed; attach again");
	return err ? fail("cannot probe malloc: %s; use `nmtctl run --malloc`", strerror(-err)) : 0;
}

/* One process that cannot be probed does not keep the others from it. */
int probe_processes(struct nmt *nmt, const uint64_t *ids, size_t count, uint64_t sample_interval)
{
	struct plan plan = { .nmt = nmt };
	int status = 0;

	for (size_t i = 0; i < count; i++)
		if (consider_process(&plan, ids[i], sample_interval))
			status = -1;
	if (plan.nr_ids && set_probes(&plan, sample_interval))
		status = -1;
	free(plan.findings);
	free(plan.probes);
	free(plan.ids);
	return status;
}
