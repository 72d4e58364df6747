// SPDX-License-Identifier: GPL-2.0
/*
 * The counters behind memory.stat are private to mm/, and bringing them up to date sleeps. So the
 * split comes from the lengths of the cgroup's LRU lists. Anonymous and shared memory are on the same
 * lists, and the processes' own counters tell them apart.
 */
#include <linux/memcontrol.h>
#include <linux/ratelimit.h>
#include <linux/sched/signal.h>

#include "base/slab.h"
#include "charges.h"

#define MAX_CGROUPS 1024
#define MAX_PROCESSES 32768
#define MAX_SPLITS_PER_SECOND 16

void nmt_charges_init(struct nmt_charges *charges)
{
	memset(charges, 0xff, sizeof(*charges));
}

#ifdef CONFIG_MEMCG
/* In pages. */
struct lru_sizes {
	long swap_backed, file;
};

/* The one that is closest to its limit, if one is within an eighth of it, and otherwise @own. */
static struct mem_cgroup *memcg_at_fault(struct mem_cgroup *own)
{
	struct mem_cgroup *memcg, *found = own;
	long least = LONG_MAX;

	for (memcg = own; memcg; memcg = parent_mem_cgroup(memcg)) {
		const long max = READ_ONCE(memcg->memory.max);
		const long room = max - page_counter_read(&memcg->memory);

		if (room <= max / 8 && room < least) {
			least = room;
			found = memcg;
		}
	}
	return found;
}

static void lru_sizes_add_zone(struct lru_sizes *sizes, struct lruvec *lruvec, int zone)
{
	enum lru_list lru;

	/* Locked pages are mostly anonymous, and cannot be reclaimed as a file's can. */
	for_each_lru(lru)
		*(is_file_lru(lru) ? &sizes->file : &sizes->swap_backed) +=
			mem_cgroup_get_zone_lru_size(lruvec, lru, zone);
#ifdef CONFIG_LRU_GEN
	for (int gen = 0; gen < MAX_NR_GENS; gen++) {
		sizes->swap_backed += READ_ONCE(lruvec->lrugen.nr_pages[gen][LRU_GEN_ANON][zone]);
		sizes->file += READ_ONCE(lruvec->lrugen.nr_pages[gen][LRU_GEN_FILE][zone]);
	}
#endif
}

/* Returns false if there are too many cgroups below @top. */
static bool lru_sizes_read(struct lru_sizes *sizes, struct mem_cgroup *top)
{
	struct cgroup_subsys_state *css;
	unsigned int count = 0;
	int node, zone;

	css_for_each_descendant_pre(css, &top->css) {
		if (++count > MAX_CGROUPS)
			return false;
		for_each_node_state(node, N_MEMORY)
			for (zone = 0; zone < MAX_NR_ZONES; zone++)
				lru_sizes_add_zone(
					sizes, &mem_cgroup_from_css(css)->nodeinfo[node]->lruvec,
					zone);
	}
	return true;
}

static long process_anonymous_pages(struct task_struct *process)
{
	struct task_struct *thread;
	long pages = -1;

	for_each_thread(process, thread) {
		task_lock(thread);
		if (thread->mm)
			pages = thread->vfork_done ? 0 : nmt_mm_counter(thread->mm, MM_ANONPAGES);
		task_unlock(thread);
		if (pages >= 0)
			return pages;
	}
	return 0;
}

/* A page that a fork has shared counts for each process. Returns -1 if there are too many. */
static long memcg_anonymous_pages(struct mem_cgroup *memcg)
{
	struct task_struct *process;
	unsigned int count = 0;
	long pages = 0;

	for_each_process(process) {
		if (++count > MAX_PROCESSES)
			return -1;
		if (!(process->flags & PF_KTHREAD) &&
		    cgroup_is_descendant(task_css(process, memory_cgrp_id)->cgroup,
					 memcg->css.cgroup))
			pages += process_anonymous_pages(process);
	}
	return pages;
}

/* Each split visits every process, so the kill of a large cgroup would take quadratic time. */
static bool split_is_affordable(void)
{
	static struct ratelimit_state rate = RATELIMIT_STATE_INIT_FLAGS(
		rate, HZ, MAX_SPLITS_PER_SECOND, RATELIMIT_MSG_ON_RELEASE);

	return __ratelimit(&rate);
}

static void charges_split(struct nmt_charges *charges, struct mem_cgroup *memcg)
{
	struct lru_sizes sizes = {};
	long anonymous;

	if (!lru_sizes_read(&sizes, memcg))
		return;
	charges->page_cache = (u64)max(sizes.file, 0L) << PAGE_SHIFT;
	anonymous = nmt_may_lock(0) ? memcg_anonymous_pages(memcg) : -1;
	if (anonymous < 0 || sizes.swap_backed < 0)
		return;
	anonymous = min(anonymous, sizes.swap_backed);
	charges->anonymous = (u64)anonymous << PAGE_SHIFT;
	charges->shared_memory = (u64)(sizes.swap_backed - anonymous) << PAGE_SHIFT;
}

void nmt_charges_read(struct nmt_charges *charges)
{
	struct mem_cgroup *memcg = mem_cgroup_disabled() ? NULL : mem_cgroup_from_task(current);
	long total, swap, limit;

	/* The root cgroup counts nothing. */
	if (!memcg || !parent_mem_cgroup(memcg))
		return;
	memcg = memcg_at_fault(memcg);
	total = page_counter_read(&memcg->memory);
	limit = READ_ONCE(memcg->memory.max);
	swap = page_counter_read(&memcg->swap);
	/* In cgroup v1 that counter has memory and swap together. */
	if (!cgroup_subsys_on_dfl(memory_cgrp_subsys))
		swap = max(swap - total, 0L);
	charges->depth = memcg->css.cgroup->level;
	charges->total = (u64)total << PAGE_SHIFT;
	charges->swap = (u64)swap << PAGE_SHIFT;
	if (limit != PAGE_COUNTER_MAX)
		charges->limit = (u64)limit << PAGE_SHIFT;
	if (split_is_affordable())
		charges_split(charges, memcg);
}
#else
void nmt_charges_read(struct nmt_charges *charges)
{
}
#endif
