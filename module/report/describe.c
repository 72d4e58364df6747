// SPDX-License-Identifier: GPL-2.0
/* Filling in struct nmt_process, nmt_membership, nmt_block_info and nmt_stats. */
#include "describe.h"
#include "params.h"
#include "target/binaries.h"
#include "target/exited.h"
#include "target/free_log.h"
#include "target/promotion.h"

static u32 space_degraded(struct nmt_space *space)
{
	u32 degraded = nmt_ledger_review_degraded(&space->ledger);

	if (space->ledger.closed && !nmt_trust_is_imported(&space->ledger.trust))
		degraded |= NMT_DEGRADED_UNREAD;
	if (nmt_free_log_tells_of_misses(space))
		degraded |= NMT_DEGRADED_BLOCKS;
	if (space->malloc.descriptor_closed)
		degraded |= NMT_DEGRADED_MALLOC_CLOSED;
	return degraded;
}

void nmt_describe_kernel_totals(struct nmt_process *info, u64 reserved, u64 committed)
{
	info->reserved = reserved;
	info->committed = committed;
	info->peak_reserved = max(info->peak_reserved, reserved);
	if (committed != NMT_UNKNOWN)
		info->peak_committed = max(info->peak_committed, committed);
}

void nmt_describe_space(struct nmt_space *space, const struct nmt_counters *counters,
			struct nmt_process *info)
{
	const struct nmt_ledger *ledger = &space->ledger;
	const bool has_malloc = space->malloc.source != NMT_MALLOC_OFF;

	nmt_ledger_assert_locked(ledger);
	info->degraded = space_degraded(space);
	info->malloc_source = space->malloc.source;
	info->sample_interval = space->malloc.sample_interval;
	info->sequence = ledger->sequence;
	info->reserved = ledger->figures[NMT_RESERVED].now;
	info->peak_reserved = ledger->figures[NMT_RESERVED].peak;
	info->committed = ledger->figures[NMT_COMMITTED].now;
	info->peak_committed = ledger->figures[NMT_COMMITTED].peak;
	if (!nmt_trust_is_exact(&ledger->trust))
		nmt_describe_kernel_totals(info, counters->reserved, counters->committed);
	info->resident = counters->resident;
	info->peak_resident = counters->peak_resident;
	info->malloc = has_malloc ? ledger->figures[NMT_MALLOC].now : NMT_UNKNOWN;
	info->peak_malloc = has_malloc ? ledger->figures[NMT_MALLOC].peak : NMT_UNKNOWN;
	info->lost_events = ledger->lost_events;
	info->repaired_bytes = ledger->repaired_bytes;
	info->tracker_bytes = atomic_long_read(&ledger->account->bytes);
	info->backlog = ledger->staging.count;
}

void nmt_describe_tracee(struct nmt_tracee *tracee, struct nmt_process *info)
{
	struct nmt_identity identity;

	nmt_tracee_identity(tracee, &identity);
	memcpy(info->comm, identity.comm, sizeof(info->comm));
	info->uid = identity.uid;
	info->id = tracee->id;
	info->pid = pid_vnr(tracee->pid);
	info->inner_pid = tracee->pid->numbers[tracee->pid->level].nr;
	info->parent_id = tracee->parent_id;
	info->root_id = tracee->root_id;
	info->started_at = tracee->started_at;
	raw_spin_lock(&nmt_tracees_lock);
	info->state = tracee->state;
	info->exit_status = tracee->exit_status;
	info->level = tracee->level;
	info->flags = tracee->flags;
	info->execs = tracee->execs;
	info->ended_at = tracee->ended_at;
	info->degraded |= tracee->degraded;
	info->lost_events += tracee->lost_events;
	info->repaired_bytes += tracee->repaired_bytes;
	raw_spin_unlock(&nmt_tracees_lock);
	if (info->lost_events)
		info->degraded |= NMT_DEGRADED_LOST_EVENTS;
	if (info->repaired_bytes)
		info->degraded |= NMT_DEGRADED_REPAIRED;
}

void nmt_describe_process(struct nmt_tracee *tracee, struct nmt_process *info, bool drain)
{
	struct nmt_space *space = nmt_tracee_space(tracee);
	struct nmt_counters counters;

	*info = (struct nmt_process){
		.size = info->size,
		.find = info->find,
		.reserved = NMT_UNKNOWN,
		.committed = NMT_UNKNOWN,
		.resident = NMT_UNKNOWN,
		.malloc = NMT_UNKNOWN,
		.peak_malloc = NMT_UNKNOWN,
	};
	if (space) {
		if (drain)
			nmt_space_drain(space);
		nmt_ledger_lock(&space->ledger);
		nmt_space_counters(space, &counters);
		nmt_describe_space(space, &counters, info);
		nmt_ledger_unlock(&space->ledger);
	}
	nmt_space_put(space);
	nmt_describe_tracee(tracee, info);
}

void nmt_describe_membership(struct nmt_tracee *tracee, struct nmt_membership *info)
{
	struct nmt_name *cgroup = nmt_tracee_cgroup(tracee);

	raw_spin_lock(&nmt_tracees_lock);
	info->standing_id = tracee->standing_id;
	info->charges = tracee->charges;
	raw_spin_unlock(&nmt_tracees_lock);
	strscpy_pad(info->path, cgroup ? cgroup->text : "", sizeof(info->path));
	nmt_name_put(cgroup);
}

int nmt_describe_block(struct nmt_space *space, struct nmt_block_info *info)
{
	const struct nmt_block *block;

	nmt_ledger_lock(&space->ledger);
	nmt_free_log_drain(space);
	block = nmt_block_find(&space->ledger, info->address);
	if (block) {
		info->kind = block->kind;
		info->address = block->address;
		info->length = block->length;
		info->sequence = block->sequence;
		info->time = block->time;
		info->tid = block->tid;
		info->site = nmt_site_real(block->site)->id;
	}
	nmt_ledger_unlock(&space->ledger);
	if (!block)
		return -ENOENT;
	info->tid = nmt_visible_tid(info->tid);
	return 0;
}

void nmt_describe_module(struct nmt_stats *stats)
{
	struct nmt_tracee_walk walk = {};
	struct nmt_process info = {};

	*stats = (struct nmt_stats){
		.size = stats->size,
		.abi_version = NMT_ABI_VERSION,
		.version = NMT_VERSION,
		.objects = nmt_binaries_count(),
		.tracker_bytes = nmt_accounts_bytes(),
		.table_bytes = nmt_binaries_table_bytes(),
		.max_tracker_bytes = nmt_limit_bytes(max_total),
		.max_table_bytes = nmt_limit_bytes(max_table),
		.allocations = nmt_accounts_allocations(),
		.missed_children = nmt_tracees_missed_children(),
		.evicted_processes = nmt_exited_evictions(),
	};
	while (nmt_tracee_walk(&walk)) {
		nmt_describe_process(walk.tracee, &info, false);
		stats->live_processes += info.state == NMT_STATE_LIVE;
		stats->kept_processes += info.state != NMT_STATE_LIVE;
		stats->events += info.sequence;
		stats->backlog += info.backlog;
		stats->lost_events += info.lost_events;
		stats->repaired_bytes += info.repaired_bytes;
	}
}
