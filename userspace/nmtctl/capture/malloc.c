// SPDX-License-Identifier: GPL-2.0-only
/* A redirect costs a hundredth of what probes do, so probes serve only where it would miss calls. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "binary/redirect_plan.h"
#include "capture/kernel_file.h"
#include "capture/malloc.h"
#include "capture/probes.h"
#include "capture/redirect.h"
#include "capture/supply.h"
#include "util/alloc.h"
#include "util/message.h"

struct job {
	struct nmt *nmt;
	const struct malloc_request *request;
	struct probe_plan *probes;
	size_t nr_redirected;
};

/* The id of the first binary that a process has from @address on, or 0. */
static uint32_t binary_from(struct nmt *nmt, uint64_t id, uint64_t address)
{
	struct nmt_object_info info = {
		.size = sizeof(info),
		.find = NMT_OBJECT_MAPPED,
		.process_id = id,
		.address = address,
	};

	return nmt_get_object(nmt, &info) ? 0 : info.object;
}

static uint64_t status_number(pid_t pid, const char *label)
{
	char *directory = new_string("/proc/%d", pid);
	uint64_t number = known_or_zero(kernel_number(directory, "status", label));

	free(directory);
	return number;
}

/* If it locks all that it maps, the sampler would use up much of what it may lock. */
static bool has_little_to_lock(pid_t pid)
{
	const uint64_t locked = status_number(pid, "VmLck:");
	struct rlimit limit;

	return locked > status_number(pid, "VmRSS:") / 2 &&
	       !prlimit(pid, RLIMIT_MEMLOCK, NULL, &limit) && limit.rlim_cur >= locked &&
	       limit.rlim_cur - locked < 16ULL * NMT_SAMPLER_SIZE;
}

/* Why a redirect would not do for the process, or NULL. Nothing in the process is changed. */
static const char *find_obstacle(struct job *job, const struct nmt_process *process)
{
	struct redirect_plan *plan = process->pid ? redirect_plan_new(process->pid, 0, false) :
						    NULL;
	const char *obstacle = NULL;

	if (!plan)
		obstacle = "its memory cannot be read";
	else if (plan->flags & PLAN_SANITIZER)
		obstacle = "it is built with a sanitizer";
	else if (plan->flags & PLAN_OWN_MALLOC ||
		 (job->request->via != VIA_REDIRECT &&
		  probe_plan_finds_own_allocator(job->probes, binary_from(job->nmt, process->id,
									  plan->program))))
		obstacle = "its allocator is linked in";
	else if (!plan->nr_swaps)
		obstacle = "it is static, has 32 bits, or is only just starting";
	else if (job->request->via != VIA_REDIRECT && has_little_to_lock(process->pid))
		obstacle = "it locks its memory, and is near its limit for that";
	free(plan);
	return obstacle;
}

static const char *explain_failure(int err)
{
	switch (-err) {
	case ENOTTY:
		return "the loaded module is too old";
	case EOPNOTSUPP:
		return "the kernel would not map the sampler into it";
	case ETIMEDOUT:
		return "it is stuck in the kernel";
	default:
		return strerror(-err);
	}
}

static int plan_probes(struct job *job, const struct nmt_process *process)
{
	/* A debugger and the kernel would each take the other's breakpoint for its own. */
	if (status_number(process->pid, "TracerPid:"))
		return fail(
			"process %d cannot be probed while a debugger or a tracer has it; let go of it there first",
			process->pid);
	if (probe_plan_add(job->probes, process))
		return 0;
	return fail(
		"process %d has no malloc to probe, so only its mappings are tracked; a static program needs its symbols",
		process->pid);
}

static int redirect_or_probe(struct job *job, const struct nmt_process *process)
{
	const char *obstacle = find_obstacle(job, process);
	int err = obstacle ? 0 : redirect_process(job->nmt, process, job->request->sample_interval);

	if (err == -ESRCH)
		return 0;
	if (!obstacle && !err) {
		job->nr_redirected++;
		return 0;
	}
	if (job->request->via == VIA_REDIRECT || err == -ETIMEDOUT || err == -EEXIST)
		return fail(
			"malloc cannot be redirected in process %d: %s; try --malloc-via probes",
			process->pid, obstacle ?: explain_failure(err));
	if (plan_probes(job, process))
		return -1;
	note("malloc cannot be redirected in process %d, because %s", process->pid,
	     obstacle ?: explain_failure(err));
	return 0;
}

static int track_process(struct job *job, uint64_t id)
{
	struct nmt_process process = { .size = sizeof(process), .id = id };
	const struct malloc_request *request = job->request;

	if (nmt_get_process(job->nmt, &process) || process.state != NMT_STATE_LIVE)
		return 0;
	if (process.level != NMT_LEVEL_DETAIL)
		return fail(
			"process %d is tracked without the stacks that --malloc needs; first run `nmtctl attach --pid %d --level detail`",
			process.pid, process.pid);
	if (process.malloc_source <= NMT_MALLOC_CUSTOM)
		return request->via == VIA_PROBES ? plan_probes(job, &process) :
						    redirect_or_probe(job, &process);
	if (process.sample_interval == request->sample_interval &&
	    (!request->via ||
	     (request->via == VIA_PROBES) == (process.malloc_source == NMT_MALLOC_PROBES)))
		return 0;
	return fail("malloc is tracked in process %d already, in another mode; detach it first",
		    process.pid);
}

int track_malloc(struct nmt *nmt, const uint64_t *ids, size_t count,
		 const struct malloc_request *request)
{
	struct job job = { nmt, request, probe_plan_new(nmt), 0 };
	int status = 0;

	for (size_t i = 0; i < count; i++)
		if (track_process(&job, ids[i]))
			status = -1;
	if (job.nr_redirected) {
		/* The sampler is a binary too. */
		supply_tables(nmt);
		note("malloc is redirected to a sampler until you detach, which %s",
		     request->sample_interval ?
			     "adds about 30 instructions to a malloc and its free" :
			     "in exact mode makes each call some 30 times slower");
	}
	if (probe_plan_carry_out(job.probes, request->sample_interval))
		status = -1;
	probe_plan_free(job.probes);
	return status;
}

static int redirect_from_exec(struct job *job, uint64_t id)
{
	struct nmt_redirect request = {
		.size = sizeof(request),
		.flags = NMT_REDIRECT_AT_EXEC,
		.id = id,
		.sample_interval = job->request->sample_interval,
	};
	int err = nmt_redirect_process(job->nmt, &request);

	if (!err)
		supply_sampler(job->nmt, id);
	return err ? fail("malloc cannot be redirected: %s; try --malloc-via probes",
			  explain_failure(err)) :
		     0;
}

int track_malloc_from_exec(struct nmt *nmt, uint64_t id, const struct malloc_request *request)
{
	struct nmt_process process = { .size = sizeof(process), .id = id };
	struct job job = { nmt, request, probe_plan_new(nmt), 0 };
	int status;

	if (request->via == VIA_PROBES && !nmt_get_process(nmt, &process))
		status = plan_probes(&job, &process) ?:
				 probe_plan_carry_out(job.probes, request->sample_interval);
	else
		status = redirect_from_exec(&job, id);
	probe_plan_free(job.probes);
	return status;
}
