// SPDX-License-Identifier: GPL-2.0
/*
 * An event keeps its workspace until it has its site, and may be preempted meanwhile. So a task takes
 * its CPU's workspace if that is free, and otherwise one of the next, of which some belong to no CPU.
 */
#include <linux/mutex.h>
#include <linux/slab.h>

#include "workspaces.h"

#define SPARE_WORKSPACES 4
#define MAX_TRIES 16

/* The bits of a workspace's @busy. */
#define IN_USE 0
#define HAS_LINES 1

static DEFINE_MUTEX(workspaces_mutex); /* guards making and freeing them */
static struct nmt_workspace **workspaces;
static unsigned int workspace_count; /* set last, with release semantics */

static void workspaces_free(unsigned int count)
{
	lockdep_assert_held(&workspaces_mutex);
	while (count--)
		kvfree(workspaces[count]);
	kvfree(workspaces);
	workspaces = NULL;
}

static int workspaces_make(unsigned int count)
{
	unsigned int i;

	lockdep_assert_held(&workspaces_mutex);
	workspaces = kvcalloc(count, sizeof(*workspaces), GFP_KERNEL | __GFP_NOWARN);
	if (!workspaces)
		return -ENOMEM;
	for (i = 0; i < count; i++) {
		void *memory = kvzalloc(nmt_workspace_size(), GFP_KERNEL | __GFP_NOWARN);

		if (!memory) {
			workspaces_free(i);
			return -ENOMEM;
		}
		workspaces[i] = nmt_workspace_init(memory);
	}
	/* Pairs with workspaces_available(). */
	smp_store_release(&workspace_count, count);
	return 0;
}

static unsigned int workspaces_available(void)
{
	/* Pairs with workspaces_make(). */
	return smp_load_acquire(&workspace_count);
}

int nmt_workspaces_prepare(void)
{
	int error = 0;

	mutex_lock(&workspaces_mutex);
	if (!workspace_count)
		error = workspaces_make(num_online_cpus() + SPARE_WORKSPACES);
	mutex_unlock(&workspaces_mutex);
	return error;
}

struct nmt_workspace *nmt_workspace_take(void)
{
	const unsigned int count = workspaces_available(), cpu = raw_smp_processor_id();
	unsigned int i;

	for (i = 0; i < min_t(unsigned int, count, MAX_TRIES); i++) {
		struct nmt_workspace *workspace = workspaces[(cpu + i) % count];

		if (!test_and_set_bit_lock(IN_USE, &workspace->busy))
			return workspace;
	}
	return NULL;
}

void nmt_workspace_give_back(struct nmt_workspace *workspace)
{
	nmt_workspace_end(workspace);
	/* Pairs with the test_and_set_bit_lock() of its next user. */
	smp_store_release(&workspace->busy, BIT(HAS_LINES));
}

void nmt_workspaces_empty(void)
{
	unsigned int i;

	for (i = 0; i < workspaces_available(); i++) {
		struct nmt_workspace *workspace = workspaces[i];

		if (!test_bit(HAS_LINES, &workspace->busy) ||
		    test_and_set_bit_lock(IN_USE, &workspace->busy))
			continue;
		nmt_workspace_empty(workspace);
		/* As in nmt_workspace_give_back(). */
		smp_store_release(&workspace->busy, 0);
		cond_resched();
	}
}

void nmt_workspaces_exit(void)
{
	nmt_workspaces_empty();
	mutex_lock(&workspaces_mutex);
	workspaces_free(workspace_count);
	mutex_unlock(&workspaces_mutex);
}
