// SPDX-License-Identifier: GPL-2.0
/* nmt: native memory tracking for any process. This file starts and stops the parts. */
#include <linux/module.h>

#include "abi/debugfs.h"
#include "abi/device.h"
#include "base/random.h"
#include "base/slab.h"
#include "ledger/fork_copy.h"
#include "params.h"
#include "source/arming.h"
#include "source/door.h"
#include "source/exec.h"
#include "source/features.h"
#include "source/origin.h"
#include "source/sampler.h"
#include "sync/attach.h"
#include "sync/count.h"
#include "sync/space_work.h"
#include "target/binaries.h"
#include "target/exited.h"
#include "target/helper.h"
#include "target/standing.h"
#include "target/swaps.h"
#include "target/waiting_stacks.h"
#include "target/workspaces.h"
#include "unwind/saved_stack.h"

static struct nmt_cache *const caches[] = {
	&nmt_account_cache,
	&nmt_budget_cache,
	&nmt_code_leaf_cache,
	&nmt_saved_stack_cache,
	&nmt_saved_chunk_cache,
	&nmt_item_caches[NMT_ITEM_RECORD],
	&nmt_item_caches[NMT_ITEM_REGION],
	&nmt_item_caches[NMT_ITEM_SITE],
	&nmt_item_caches[NMT_ITEM_BLOCK],
	&nmt_item_caches[NMT_ITEM_THREAD],
	&nmt_item_caches[NMT_ITEM_TOUCH],
	&nmt_fork_copy_cache,
	&nmt_tag_cache,
	&nmt_binary_cache,
	&nmt_space_cache,
	&nmt_tracee_cache,
	&nmt_standing_cache,
	NULL,
};

static void tracee_housekeeping(struct nmt_tracee *tracee)
{
	struct nmt_space *space = nmt_tracee_space(tracee);

	if (!space) {
		nmt_tracee_bind(tracee);
	} else {
		nmt_ledger_lock(&space->ledger);
		if (nmt_space_may_finish_stacks(space))
			nmt_space_queue_work(space);
		nmt_space_queue_count_if_needed(space);
		nmt_ledger_unlock(&space->ledger);
	}
	nmt_space_put(space);
	nmt_tracee_limit_budget(tracee);
	if (READ_ONCE(tracee->state) == NMT_STATE_LIVE)
		nmt_debugfs_add(tracee->id);
}

static bool tracee_records_touches(const struct nmt_tracee *tracee)
{
	return READ_ONCE(tracee->state) == NMT_STATE_LIVE &&
	       nmt_level_records_touches(READ_ONCE(tracee->level), READ_ONCE(tracee->flags));
}

/* What the module as a whole has to do from time to time. Returns true if there will be more. */
static bool nmt_housekeeping(void)
{
	struct nmt_tracee_walk walk = {};
	bool touches_wanted = false;

	if (nmt_binaries_any_wanted())
		nmt_helper_request();
	nmt_debugfs_prune();
	while (nmt_tracee_walk(&walk)) {
		tracee_housekeeping(walk.tracee);
		touches_wanted |= tracee_records_touches(walk.tracee);
	}
	if (!nmt_exited_trim())
		nmt_housekeeping_request();
	nmt_binaries_reap(false);
	nmt_hooks_review(touches_wanted || nmt_standing_any_records_touches());
	if (!nmt_hooks_armed())
		nmt_workspaces_empty();
	return nmt_hooks_armed() || nmt_binaries_count() || nmt_tracees_kept_count();
}

/* No descriptor is open, so once the hooks and the housekeeping have stopped nothing new can come. */
static void nmt_stop_tracking(void)
{
	nmt_exec_exit();
	/* A sampler whose door does not answer goes idle. */
	nmt_doors_exit();
	nmt_spaces_abandon();
	nmt_hooks_exit();
	/* It adds directories to debugfs, starts the helper and binds tracees. */
	nmt_housekeeping_stop();
	nmt_debugfs_exit();
	nmt_helper_exit();
	nmt_detach_all();
	/* A fork that was under way has a space, and no tracee that would close it. */
	nmt_spaces_close_all();
	/* Tracees hold spaces, which hold their parents and code maps. This also undoes probes and swaps. */
	nmt_retire_flush();
	nmt_sampler_exit();
	/* Only now does nothing refer to a binary. */
	nmt_binaries_reap(true);
	nmt_workspaces_exit();
}

static int __init nmt_init(void)
{
	int error;

	nmt_params_init();
	nmt_features_init();
	nmt_random_init();
	nmt_lines_init();
	nmt_spaces_init(nmt_space_work, nmt_count_work, nmt_swaps_finish);
	error = nmt_work_init(nmt_housekeeping);
	if (error)
		return error;
	error = nmt_slab_init(caches);
	if (error)
		goto exit_work;
	error = nmt_accounts_init();
	if (error)
		goto exit_slab;
	error = nmt_origin_init();
	if (error)
		goto exit_accounts;
	error = nmt_hooks_init();
	if (error)
		goto exit_origin;
	nmt_debugfs_init();
	/* /dev/nmt-self opens for nobody until /dev/nmt has been used, so it can still be taken back. */
	error = misc_register(&nmt_self_device);
	if (error)
		goto stop_tracking;
	error = misc_register(&nmt_device);
	if (error)
		goto deregister_self;
	return 0;

deregister_self:
	misc_deregister(&nmt_self_device);
stop_tracking:
	nmt_stop_tracking();
exit_origin:
	nmt_origin_exit();
exit_accounts:
	nmt_accounts_exit();
exit_slab:
	nmt_slab_exit();
exit_work:
	nmt_work_exit();
	return error;
}

static void __exit nmt_exit(void)
{
	misc_deregister(&nmt_device);
	misc_deregister(&nmt_self_device);
	nmt_stop_tracking();
	nmt_origin_exit();
	nmt_accounts_exit();
	nmt_slab_exit();
	nmt_work_exit();
}

module_init(nmt_init);
module_exit(nmt_exit);

MODULE_DESCRIPTION("Native memory tracking for any process");
MODULE_LICENSE("GPL");
MODULE_VERSION(NMT_VERSION);
