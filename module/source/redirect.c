// SPDX-License-Identifier: GPL-2.0
/* Whatever step fails or is never reached, every word leads to a function that does the call's job. */
#include <linux/sched/mm.h>
#include <linux/sizes.h>

#include "base/random.h"
#include "redirect.h"
#include "target/remote.h"
#include "target/swaps.h"

void nmt_redirect_mark_incomplete(struct nmt_space *space)
{
	nmt_ledger_lock(&space->ledger);
	space->ledger.degraded |= NMT_DEGRADED_BLOCKS;
	nmt_ledger_unlock(&space->ledger);
}

static int page_set(struct mm_struct *mm, u64 sampler, size_t field, u64 value)
{
	return nmt_remote_write(mm, sampler + field, &value, sizeof(value));
}

/* Makes a sampler that has been on before forget its samples, which fill whole pages of 4 KiB. */
static int sampler_reset(struct mm_struct *mm, u64 sampler)
{
	u64 interval, offset;
	int error = nmt_remote_read(mm, sampler + NMT_PAGE_FIELD(interval), &interval,
				    sizeof(interval));

	if (error || !interval)
		return error;
	error = page_set(mm, sampler, NMT_PAGE_FIELD(mode), 0) ?:
			page_set(mm, sampler, NMT_PAGE_FIELD(missed), 0);
	for (offset = NMT_SAMPLER_TALLY; offset < NMT_SAMPLER_TALLY_END && !error; offset += SZ_4K)
		error = nmt_remote_write(mm, sampler + offset, NULL, SZ_4K);
	return error;
}

static int sampler_turn_on(struct mm_struct *mm, u64 sampler, u64 interval)
{
	const u64 mode = (nmt_random() | BIT_ULL(63)) & ~NMT_MODE_EXACT;

	return page_set(mm, sampler, NMT_PAGE_FIELD(interval), interval ?: 1) ?:
		       page_set(mm, sampler, NMT_PAGE_FIELD(mode),
				interval ? mode : mode | NMT_MODE_EXACT);
}

/* Returns 1 if the space is redirected already, and in the same way. */
static int space_check_free(const struct nmt_space *space, const struct nmt_sampling *sampling)
{
	const struct nmt_malloc_state *state = &space->malloc;

	nmt_ledger_assert_locked(&space->ledger);
	if (state->is_redirected && state->sample_interval == sampling->interval)
		return 1;
	return state->source > NMT_MALLOC_CUSTOM ? -EEXIST : 0;
}

static int space_turn_on(struct nmt_space *space, struct mm_struct *mm,
			 const struct nmt_sampling *sampling, u64 sampler)
{
	struct nmt_malloc_state *state = &space->malloc;
	int result;

	nmt_ledger_lock(&space->ledger);
	result = sampler && sampler == state->sampler ? space_check_free(space, sampling) : -EAGAIN;
	nmt_ledger_unlock(&space->ledger);
	result = result ?: sampler_reset(mm, sampler);
	if (result)
		return min(result, 0);
	nmt_ledger_lock(&space->ledger);
	result = space_check_free(space, sampling);
	if (!result) {
		state->source = sampling->source;
		state->sample_interval = sampling->interval;
		WRITE_ONCE(state->is_redirected, true);
		if (sampling->source == NMT_MALLOC_REDIRECT)
			space->ledger.degraded |= NMT_DEGRADED_MALLOC_PARTIAL;
	}
	nmt_ledger_unlock(&space->ledger);
	return result ?: sampler_turn_on(mm, sampler, sampling->interval);
}

static int space_redirect(struct nmt_space *space, const struct nmt_sampling *sampling, u64 sampler,
			  struct nmt_swaps *swaps)
{
	struct mm_struct *mm = nmt_space_mm(space);
	struct nmt_remote_lock lock;
	int result = mm ? nmt_remote_lock(&lock, mm) : -ESRCH;
	bool started = false;

	if (result)
		goto out;
	result = space_turn_on(space, mm, sampling, sampler);
	started = result != -EEXIST && result != -EAGAIN;
	result = result ?: nmt_swaps_make(space, mm, swaps);
	nmt_remote_unlock(&lock);
out:
	if (result && started && READ_ONCE(space->malloc.is_redirected))
		nmt_redirect_mark_incomplete(space);
	if (mm)
		mmput_async(mm);
	nmt_swaps_put(swaps);
	return min(result, 0);
}

int nmt_redirect(struct nmt_space *space, const struct nmt_sampling *sampling, u64 sampler,
		 const struct nmt_swap __user *from, u32 count)
{
	struct nmt_swaps *swaps =
		nmt_swaps_new(space, from, count, NMT_REMOTE_CODE | NMT_REMOTE_PATIENT);

	return IS_ERR(swaps) ? PTR_ERR(swaps) : space_redirect(space, sampling, sampler, swaps);
}

int nmt_redirect_allow_self(struct nmt_space *space, const struct nmt_sampling *sampling,
			    bool in_code)
{
	struct nmt_self_redirect *self = &space->self_redirect;
	int error = -EEXIST;

	nmt_ledger_lock(&space->ledger);
	if (!self->sampling.source && space->malloc.source <= NMT_MALLOC_CUSTOM) {
		*self = (struct nmt_self_redirect){ *sampling, .allowed = true,
						    .in_code = in_code };
		error = 0;
	}
	nmt_ledger_unlock(&space->ledger);
	return error;
}

void nmt_redirect_begin_self(const struct nmt_swap __user *from, u64 count)
{
	struct nmt_space *space = nmt_space_current();
	struct nmt_self_redirect self;

	if (!space)
		return;
	nmt_ledger_lock(&space->ledger);
	self = space->self_redirect;
	space->self_redirect.allowed = false;
	nmt_ledger_unlock(&space->ledger);
	if (self.allowed && from) {
		struct nmt_swaps *swaps =
			nmt_swaps_new(space, from, count, self.in_code ? NMT_REMOTE_CODE : 0);

		if (!IS_ERR(swaps))
			space_redirect(space, &self.sampling, READ_ONCE(space->malloc.sampler),
				       swaps);
	}
	nmt_space_put(space);
}
