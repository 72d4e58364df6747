// SPDX-License-Identifier: GPL-2.0
/*
 * From probe hits to blocks. The stack is walked at a function's entry, while its return address
 * is still there, and the block is recorded at its return. An allocator's functions call one
 * another, so only a thread's outermost call counts.
 */
#include <linux/math64.h>

#include "arch/task.h"
#include "origin.h"
#include "probe_calls.h"
#include "target/promotion.h"

static const struct nmt_probe_handler *handler_of(const struct uprobe_consumer *consumer)
{
	return container_of(consumer, struct nmt_probe_handler, consumer);
}

/* Returns the space of @mm if the handler's hits count for it, or NULL. Needs rcu_read_lock(). */
static struct nmt_space *probed_space(const struct nmt_probe_handler *handler, struct mm_struct *mm)
{
	struct nmt_space *space = nmt_space_find(mm);

	return space && READ_ONCE(space->malloc.probe_id) == handler->set_id ? space : NULL;
}

static bool call_resizes(const struct nmt_call *call)
{
	return call->kind == NMT_PROBE_REALLOC || call->kind == NMT_PROBE_REALLOCARRAY;
}

static void call_read_arguments(struct nmt_call *call, struct pt_regs *regs)
{
	call->pointer = nmt_arch_function_argument(regs, 0);
	switch (call->kind) {
	case NMT_PROBE_MALLOC:
		call->length = call->pointer;
		break;
	case NMT_PROBE_CALLOC:
		call->length = size_mul(call->pointer, nmt_arch_function_argument(regs, 1));
		break;
	case NMT_PROBE_REALLOCARRAY:
		call->length = size_mul(nmt_arch_function_argument(regs, 1),
					nmt_arch_function_argument(regs, 2));
		break;
	case NMT_PROBE_POSIX_MEMALIGN:
		call->length = nmt_arch_function_argument(regs, 2);
		break;
	default:
		call->length = nmt_arch_function_argument(regs, 1);
	}
	/* The result of posix_memalign() is read through its pointer, which needs its tag for that. */
	if (call->kind != NMT_PROBE_POSIX_MEMALIGN)
		call->pointer = nmt_arch_untagged(call->pointer);
}

/* Returns the bytes from one sampled byte to the next, which lies anywhere in the next interval. */
static u64 sampler_next_gap(struct nmt_malloc_state *state)
{
	u64 place, gap;

	state->random = state->random * 6364136223846793005ULL + 1442695040888963407ULL;
	place = mul_u64_u64_shr(state->random, state->sample_interval, 64) + 1;
	gap = state->interval_left + place;
	state->interval_left = state->sample_interval - place;
	return gap;
}

/*
 * Decides whether a call's block is recorded, and sets its weight. It samples as the interposer
 * does: one random byte of each interval is picked, and stands for the whole interval.
 */
static bool sampler_takes(struct nmt_malloc_state *state, struct nmt_call *call)
{
	u64 picked;

	if (call->length >= 2 * state->sample_interval) {
		call->weight = call->length;
		return call->length < NMT_BLOCK_LIMIT;
	}
	picked = state->countdown ?: sampler_next_gap(state);
	for (; picked <= call->length; picked += sampler_next_gap(state))
		call->weight += state->sample_interval;
	state->countdown = picked - call->length;
	return call->weight;
}

/* A call that was left by longjmp() has no return probe any more, or lies below this one. */
static bool call_is_nested(const struct nmt_call *call, const struct nmt_thread *thread)
{
	return thread->call.sp && call->sp <= thread->call.sp && current->utask->return_instances;
}

/* Makes @call the thread's own. Returns the thread if the call needs a site, and otherwise NULL. */
static struct nmt_thread *call_begin(struct nmt_space *space, struct nmt_call *call)
{
	struct nmt_ledger *ledger = &space->ledger;
	struct nmt_thread *thread = nmt_thread_find(&ledger->threads, current->pid);
	bool sampled;

	if (thread && call_is_nested(call, thread))
		return NULL;
	if (!thread || thread->call.sp)
		ledger->degraded |= NMT_DEGRADED_BLOCKS;
	if (!thread)
		return NULL;
	if (call_resizes(call))
		nmt_block_begin_resize(ledger, NMT_BLOCK_MALLOC, call->pointer, current->pid);
	sampled = sampler_takes(&space->malloc, call);
	nmt_site_put(ledger, thread->call.site);
	thread->call = *call;
	return sampled ? thread : NULL;
}

static void call_enter(struct nmt_space *space, struct nmt_call *call)
{
	struct nmt_ledger *ledger = &space->ledger;
	struct nmt_thread *thread = NULL;
	struct nmt_site *site;

	nmt_ledger_lock(ledger);
	if (likely(!ledger->closed)) {
		nmt_space_queue_work(space);
		if (call->kind == NMT_PROBE_FREE)
			nmt_block_free(ledger, NMT_BLOCK_MALLOC, call->pointer);
		else
			thread = call_begin(space, call);
	}
	nmt_ledger_unlock(ledger);
	if (!thread)
		return;
	/* Only its own exit ends a thread, so it is still there after the walk. */
	site = nmt_origin_lock(space, NMT_ITEM_BLOCK);
	thread->call.site = site;
	nmt_ledger_unlock(ledger);
}

static int probe_entry_handler(struct uprobe_consumer *consumer,
			       struct pt_regs *regs NMT_UPROBE_DATA)
{
	const struct nmt_probe_handler *handler = handler_of(consumer);
	struct nmt_call call = { .sp = user_stack_pointer(regs), .kind = handler->kind };
	struct nmt_space *space;

	call_read_arguments(&call, regs);
	rcu_read_lock();
	space = probed_space(handler, current->mm);
	if (space)
		call_enter(space, &call);
	rcu_read_unlock();
	/* Another process hits a probe only in pages that it inherited by fork. This cleans them. */
	return space ? 0 : UPROBE_HANDLER_REMOVE;
}

/* Returns the address of the block that the call has allocated, or 0. */
static u64 call_read_result(const struct nmt_call *call, struct pt_regs *regs)
{
	const u64 result = nmt_arch_function_result(regs);
	u64 address = 0;

	if (call->kind != NMT_PROBE_POSIX_MEMALIGN)
		return result;
	if (!(int)result)
		nmt_peek_bytes(&address, call->pointer, nmt_arch_word_size(regs));
	return address;
}

static void call_end(struct nmt_space *space, struct nmt_thread *thread, struct pt_regs *regs)
{
	struct nmt_ledger *ledger = &space->ledger;
	struct nmt_call *call = &thread->call;
	const u64 address = nmt_arch_untagged(call_read_result(call, regs));

	if (call_resizes(call))
		nmt_block_end_resize(ledger, NMT_BLOCK_MALLOC, call->pointer, current->pid,
				     address || !call->length);
	if (address && call->site) {
		const struct nmt_block draft = {
			.address = address,
			.length = call->length,
			.weight = call->weight,
			.time = nmt_space_now(space),
			.site = call->site,
			.tid = current->pid,
			.tag = thread->tag,
		};

		nmt_block_add(ledger, &draft);
	} else {
		nmt_site_put(ledger, call->site);
	}
	call->site = NULL;
	call->sp = 0;
}

static int probe_return_handler(struct uprobe_consumer *consumer, unsigned long function,
				struct pt_regs *regs NMT_UPROBE_DATA)
{
	struct nmt_thread *thread;
	struct nmt_space *space;

	rcu_read_lock();
	space = probed_space(handler_of(consumer), current->mm);
	if (space) {
		struct nmt_ledger *ledger = &space->ledger;

		nmt_ledger_lock_stocked(ledger, NMT_NEED_BLOCKS, 0);
		thread = nmt_thread_find(&ledger->threads, current->pid);
		if (!ledger->closed && thread && thread->call.sp &&
		    nmt_arch_has_returned(regs, thread->call.sp))
			call_end(space, thread, regs);
		nmt_ledger_unlock(ledger);
	}
	rcu_read_unlock();
	return 0;
}

static bool probe_filter(struct uprobe_consumer *consumer, NMT_UPROBE_CONTEXT struct mm_struct *mm)
{
	bool probed;

	rcu_read_lock();
	probed = probed_space(handler_of(consumer), mm);
	rcu_read_unlock();
	return probed;
}

void nmt_probe_handler_init(struct nmt_probe_handler *handler, u64 set_id, u8 kind)
{
	handler->set_id = set_id;
	handler->kind = kind;
	handler->consumer.handler = probe_entry_handler;
	handler->consumer.ret_handler = kind == NMT_PROBE_FREE ? NULL : probe_return_handler;
	handler->consumer.filter = probe_filter;
}
