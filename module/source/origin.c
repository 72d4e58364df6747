// SPDX-License-Identifier: GPL-2.0
/* From the calling task's registers to a trace, and from there to a site. */
#include <linux/percpu.h>
#include <linux/uprobes.h>

#include "arch/task.h"
#include "origin.h"
#include "target/promotion.h"
#include "target/workspaces.h"
#include "unwind/stack.h"

/* A walk uses its CPU's cache with preemption off. No hook interrupts another, not even the kprobe. */
static struct nmt_rule_cache __percpu *rule_caches __read_mostly;

static noinline void walk_find_uretprobes(struct nmt_walk *walk)
{
	const struct return_instance *instance = current->utask->return_instances;

	for (; instance && walk->uretprobe_count < NMT_URETPROBE_SLOTS; instance = instance->next)
		walk->uretprobes[walk->uretprobe_count++] = (struct nmt_uretprobe_slot){
			.slot = instance->stack,
			.address = instance->orig_ret_vaddr,
		};
}

/* Where the stack that @walk stands in is known to end; otherwise some address far away. */
static u64 walk_stack_top(const struct nmt_walk *walk)
{
	const u64 first = walk->first_sp + NMT_ENTRY_FRAME_ABOVE,
		  thread = nmt_arch_thread_pointer();

	return first - walk->regs.sp < thread - walk->regs.sp ? first : thread;
}

static __always_inline void walk_begin(struct nmt_walk *walk, struct nmt_space *space)
{
	nmt_arch_first_frame(&walk->regs);
	walk->first_sp = current->mm->start_stack;
	walk->jit = &space->code.jit;
	walk->uretprobe_count = 0;
	if (unlikely(current->utask))
		walk_find_uretprobes(walk);
}

static __always_inline void trace_hash_rest(struct nmt_space *space, struct nmt_trace *trace,
					    const struct nmt_walk *walk,
					    const struct nmt_code_map *code)
{
	if (unlikely(trace->head.end == NMT_END_NO_TABLE))
		trace->hash +=
			nmt_stack_rest_hash(walk, walk_stack_top(walk), code, &space->code.jit);
}

/* Makes the stack of a trace, and saves its rest if it is waiting. Returns NULL without memory. */
static struct nmt_stack *origin_make_stack(struct nmt_space *space, const struct nmt_trace *trace,
					   const struct nmt_walk *walk,
					   const struct nmt_workspace *mixed)
{
	struct nmt_account *account = space->ledger.account;
	struct nmt_saved_stack *rest = NULL;

	if (trace->head.end == NMT_END_NO_TABLE) {
		/* If the map has changed since the walk, the new one is as true of the live frames. */
		struct nmt_code_map *code = nmt_code_view_get(&space->code);

		rest = nmt_saved_stack_new(account, walk, walk_stack_top(walk), code);
		nmt_code_map_put(code);
		if (!rest)
			return NULL;
		if (mixed && !nmt_saved_stack_add_groups(rest, mixed->groups, mixed->placed,
							 trace->head.depth)) {
			nmt_saved_stack_free(rest);
			return NULL;
		}
	}
	return nmt_stack_new(account, trace, rest, NMT_FOR_DETAIL);
}

/* Makes room for a site, if need be by promoting the records that keep others from being idle. */
static bool origin_make_room(struct nmt_space *space)
{
	struct nmt_ledger *ledger = &space->ledger;
	bool room;

	nmt_ledger_lock(ledger);
	room = nmt_sites_make_room(ledger);
	nmt_ledger_unlock(ledger);
	if (room && nmt_account_has_room(ledger->account, NMT_FOR_DETAIL))
		return true;
	nmt_space_lock_and_promote(space, 0);
	room = nmt_sites_make_room(ledger);
	nmt_ledger_unlock(ledger);
	return room;
}

/* Does what nmt_origin_lock() does, for a trace that had no site when that looked. */
static noinline struct nmt_site *origin_add_site_and_lock(struct nmt_space *space,
							  enum nmt_item item,
							  const struct nmt_trace *trace,
							  const struct nmt_walk *walk,
							  const struct nmt_workspace *mixed)
	__acquires(&space->ledger.lock)
{
	struct nmt_ledger *ledger = &space->ledger;
	struct nmt_stack *stack = NULL;

	if (origin_make_room(space))
		stack = origin_make_stack(space, trace, walk, mixed);
	nmt_ledger_lock_stocked(ledger, BIT(item) | (stack ? NMT_NEED_SITES : 0), 0);
	if (unlikely(ledger->closed)) {
		nmt_stack_put(stack);
		return nmt_site_builtin(&ledger->sites, NMT_SITE_UNKNOWN);
	}
	return stack ? nmt_site_add(ledger, stack) : nmt_site_refused(ledger);
}

/* Does what nmt_origin_lock() does, once the walk is over. @mixed is its workspace, if it had one. */
static __always_inline struct nmt_site *origin_find_site_and_lock(struct nmt_space *space,
								  enum nmt_item item,
								  struct nmt_trace *trace,
								  const struct nmt_walk *walk,
								  const struct nmt_workspace *mixed)
	__acquires(&space->ledger.lock)
{
	struct nmt_ledger *ledger = &space->ledger;
	struct nmt_site *site;

	nmt_ledger_lock(ledger);
	if (unlikely(nmt_stock_is_low(&ledger->stock, item))) {
		nmt_ledger_unlock(ledger);
		nmt_ledger_restock_and_lock(ledger, BIT(item), 0);
	}
	trace->head.tag = nmt_thread_tag(&ledger->threads, current->pid);
	site = nmt_site_find(ledger, trace);
	if (likely(site))
		return site;
	nmt_ledger_unlock(ledger);
	return origin_add_site_and_lock(space, item, trace, walk, mixed);
}

/* The same for a process that has a runtime. It gives @workspace back. */
static noinline struct nmt_site *origin_walk_mixed_and_lock(struct nmt_space *space,
							    enum nmt_item item,
							    struct nmt_code_map *code,
							    struct nmt_workspace *workspace)
	__acquires(&space->ledger.lock)
{
	struct nmt_trace trace = { .frames = workspace->frames };
	struct nmt_walk walk __uninitialized;
	struct nmt_site *site;

	walk_begin(&walk, space);
	nmt_workspace_begin(workspace, space->ledger.account, code->salt);
	nmt_runtimes_read(workspace, code, &walk.regs, nmt_arch_thread_pointer());
	nmt_runtimes_walk(workspace, &trace, &walk, code, get_cpu_ptr(rule_caches));
	put_cpu_ptr(rule_caches);
	trace_hash_rest(space, &trace, &walk, code);
	site = origin_find_site_and_lock(space, item, &trace, &walk, workspace);
	if (unlikely(workspace->starved))
		space->ledger.degraded |= NMT_DEGRADED_MEMORY;
	nmt_workspace_give_back(workspace);
	return site;
}

struct nmt_site *nmt_origin_walk_and_lock(struct nmt_space *space, enum nmt_item item)
	__acquires(&space->ledger.lock)
{
	u64 frames[NMT_MAX_FRAMES] __uninitialized;
	struct nmt_walk walk __uninitialized;
	struct nmt_trace trace = { .frames = frames };

	if (likely(READ_ONCE(space->level) == NMT_LEVEL_DETAIL)) {
		struct nmt_code_map *code = rcu_dereference(space->code.map);

		if (unlikely(nmt_code_map_has_runtime(code))) {
			struct nmt_workspace *workspace = nmt_workspace_take();

			if (workspace)
				return origin_walk_mixed_and_lock(space, item, code, workspace);
		}
		walk_begin(&walk, space);
		nmt_walk_live(&trace, &walk, code, get_cpu_ptr(rule_caches));
		put_cpu_ptr(rule_caches);
		trace_hash_rest(space, &trace, &walk, code);
	} else {
		trace.head.kind = NMT_SITE_SUMMARY;
	}
	return origin_find_site_and_lock(space, item, &trace, &walk, NULL);
}

int nmt_origin_init(void)
{
	rule_caches = alloc_percpu(struct nmt_rule_cache);
	return rule_caches ? 0 : -ENOMEM;
}

void nmt_origin_exit(void)
{
	free_percpu(rule_caches);
}
