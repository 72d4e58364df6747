// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>

#include "binary/redirect_plan.h"
#include "capture/redirect.h"
#include "profile/profile.h"
#include "util/allocator_names.h"

/* The loader may fill a slot with an address that it looked up just before the swaps. */
#define MAX_ROUNDS 3
/* How far from the system call an allocator's own frames are looked for. */
#define ALLOCATOR_DEPTH 8

/* Maps the sampler if need be. It also waits for swaps that are under way. */
static int find_sampler(struct nmt *nmt, const struct nmt_process *process, uint64_t *address)
{
	struct nmt_sampler_map request = { .size = sizeof(request), .id = process->id };
	int err = nmt_map_sampler(nmt, &request);

	*address = request.address;
	return err;
}

static int carry_out(struct nmt *nmt, const struct nmt_process *process, uint64_t sampler,
		     uint64_t sample_interval, const struct redirect_plan *plan)
{
	struct nmt_redirect request = {
		.size = sizeof(request),
		.flags = plan->flags & PLAN_UNSEEN ? NMT_REDIRECT_INCOMPLETE : 0,
		.id = process->id,
		.address = sampler,
		.sample_interval = sample_interval,
		.swaps = { (uintptr_t)plan->swaps, plan->nr_swaps, sizeof(*plan->swaps) },
	};

	return nmt_redirect_process(nmt, &request);
}

int redirect_process(struct nmt *nmt, const struct nmt_process *process, uint64_t sample_interval)
{
	bool begun = false, done = false;
	int err = -EAGAIN;

	for (int round = 0; round < MAX_ROUNDS && !done && (!err || err == -EAGAIN); round++) {
		struct redirect_plan *plan = NULL;
		uint64_t sampler;

		err = find_sampler(nmt, process, &sampler);
		if (!err)
			plan = redirect_plan_new(process->pid, sampler, !sample_interval);
		if (!err && (!plan || !plan->nr_swaps))
			err = -EAGAIN;
		done = !err && begun && !plan->nr_pending;
		if (!err && !done)
			err = carry_out(nmt, process, sampler, sample_interval, plan);
		begun |= !err;
		free(plan);
	}
	return begun ? 0 : err;
}

/* Returns false if any call has bypassed the sampler. */
static bool catch_up(struct nmt *nmt, const struct nmt_process *process)
{
	struct redirect_plan *plan = NULL;
	uint64_t sampler;
	bool complete;

	if (!find_sampler(nmt, process, &sampler))
		plan = redirect_plan_new(process->pid, sampler, !process->sample_interval);
	complete = !plan || (!plan->flags && !plan->nr_pending);
	if (!complete && (plan->nr_pending || !(process->degraded & NMT_DEGRADED_BLOCKS))) {
		plan->flags |= PLAN_UNSEEN;
		plan->nr_swaps = plan->nr_pending ? plan->nr_swaps : 0;
		/* After an exec meanwhile, the plan was of another program, and says nothing. */
		complete = carry_out(nmt, process, sampler, process->sample_interval, plan) ==
			   -EAGAIN;
	}
	free(plan);
	return complete;
}

/* A copy of an allocator inside another binary exports nothing, but shows in the stacks that map for it. */
static bool shows_hidden_allocator(const struct profile *p)
{
	for (const struct site *site = p->sites; site < p->sites + p->nr_sites; site++)
		for (size_t i = 0; i < site->nr_frames && i < ALLOCATOR_DEPTH; i++)
			if (site->frames[i].function &&
			    allocator_is_replacement(site->frames[i].function) &&
			    !allocator_is_library(site->frames[i].object))
				return true;
	return false;
}

void check_redirect(struct nmt *nmt, const struct nmt_process *process, struct profile *p)
{
	bool complete;

	if (p->process.malloc_via != VIA_REDIRECT)
		return;
	complete = process->state != NMT_STATE_LIVE || catch_up(nmt, process);
	if (!(process->degraded & NMT_DEGRADED_BLOCKS) && (!complete || shows_hidden_allocator(p)))
		profile_add_degraded(p, DEGRADED_BLOCKS_BYPASSED, NULL);
}
