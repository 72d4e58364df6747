// SPDX-License-Identifier: GPL-2.0
/* Checking the requests that begin to track malloc, and finding their processes. */
#include <linux/slab.h>

#include "base/user_array.h"
#include "malloc_ioctls.h"
#include "source/exec.h"
#include "source/probes.h"
#include "source/redirect.h"
#include "source/sampler.h"
#include "sync/attach.h"

#define MAX_PROBED_PROCESSES 65536

int nmt_ioctl_set_probes(const struct nmt_probes *request)
{
	struct nmt_probe *probes;
	u64 *ids;
	int error;

	if (request->flags & ~NMT_PROBES_INCOMPLETE)
		return -EOPNOTSUPP;
	if (request->sample_interval >= NMT_BLOCK_LIMIT)
		return -EINVAL;
	ids = nmt_array_get(&request->ids, sizeof(*ids), MAX_PROBED_PROCESSES);
	if (IS_ERR(ids))
		return PTR_ERR(ids);
	probes = nmt_array_get(&request->probes, sizeof(*probes), NMT_MAX_PROBES);
	if (IS_ERR(probes)) {
		error = PTR_ERR(probes);
		goto free_ids;
	}
	error = nmt_probes_attach(request, ids, probes);
	kvfree(probes);
free_ids:
	kvfree(ids);
	return error;
}

int nmt_ioctl_load_sampler(const struct nmt_sampler_load *request)
{
	void *image;
	int error;

	if (request->flags)
		return -EOPNOTSUPP;
	image = nmt_array_get(&request->image, 1, NMT_SAMPLER_DATA);
	if (IS_ERR(image))
		return PTR_ERR(image);
	error = nmt_sampler_load(image, request->image.count);
	kvfree(image);
	return error;
}

/* Returns the space of a tracee that may be redirected, with a reference; or an error. */
static struct nmt_space *space_to_redirect(struct nmt_tracee *tracee)
{
	if (!tracee)
		return ERR_PTR(-ENOENT);
	if (READ_ONCE(tracee->state) != NMT_STATE_LIVE)
		return ERR_PTR(-ESRCH);
	if (READ_ONCE(tracee->level) != NMT_LEVEL_DETAIL)
		return ERR_PTR(-EINVAL);
	return READ_ONCE(tracee->probes) ? ERR_PTR(-EEXIST) : nmt_tracee_bound_space(tracee);
}

int nmt_ioctl_map_sampler(struct nmt_sampler_map *request)
{
	struct nmt_tracee *tracee;
	struct nmt_space *space;
	int error;

	if (request->flags)
		return -EOPNOTSUPP;
	tracee = nmt_tracee_by_id(request->id);
	space = space_to_redirect(tracee);
	nmt_tracee_put(tracee);
	if (IS_ERR(space))
		return PTR_ERR(space);
	error = nmt_sampler_map(space, &request->address);
	nmt_space_put(space);
	return error;
}

static int tracee_redirect(struct nmt_tracee *tracee, struct nmt_space *space,
			   const struct nmt_redirect *request)
{
	const bool at_exec = request->flags & NMT_REDIRECT_AT_EXEC;
	const struct nmt_sampling sampling = {
		.interval = request->sample_interval,
		.source = at_exec ? NMT_MALLOC_PRELOAD : NMT_MALLOC_REDIRECT,
	};
	int error = nmt_exec_arm();

	if (!error && !at_exec)
		error = nmt_redirect(space, &sampling, request->address,
				     u64_to_user_ptr(request->swaps.address), request->swaps.count);
	if (error)
		return error;
	if (request->flags & NMT_REDIRECT_INCOMPLETE)
		nmt_redirect_mark_incomplete(space);
	raw_spin_lock(&nmt_tracees_lock);
	if (!tracee->sampling.source || at_exec)
		tracee->sampling = sampling;
	raw_spin_unlock(&nmt_tracees_lock);
	return 0;
}

int nmt_ioctl_redirect(const struct nmt_redirect *request)
{
	struct nmt_tracee *tracee;
	struct nmt_space *space;
	int error;

	if (request->flags & ~(NMT_REDIRECT_INCOMPLETE | NMT_REDIRECT_AT_EXEC))
		return -EOPNOTSUPP;
	if (request->sample_interval >= NMT_BLOCK_LIMIT ||
	    (request->swaps.count && request->swaps.stride != sizeof(struct nmt_swap)) ||
	    (request->flags & NMT_REDIRECT_AT_EXEC && (request->address || request->swaps.count)))
		return -EINVAL;
	tracee = nmt_tracee_by_id(request->id);
	space = space_to_redirect(tracee);
	error = PTR_ERR_OR_ZERO(space);
	if (!error) {
		error = tracee_redirect(tracee, space, request);
		nmt_space_put(space);
	}
	nmt_tracee_put(tracee);
	return error;
}

int nmt_ioctl_map_own_sampler(struct nmt_sampler_self *request)
{
	const struct nmt_sampling sampling = { .interval = request->sample_interval,
					       .source = NMT_MALLOC_PRELOAD };
	struct nmt_space *space;
	int error;

	if (request->flags)
		return -EOPNOTSUPP;
	if (request->sample_interval >= NMT_BLOCK_LIMIT)
		return -EINVAL;
	space = nmt_space_current();
	if (!space)
		return -ENOENT;
	error = nmt_exec_give_sampler(space, &sampling, false, &request->address);
	nmt_space_put(space);
	return error;
}
