// SPDX-License-Identifier: GPL-2.0-only
#include "capture/capture.h"
#include "capture/records.h"
#include "util/alloc.h"

int capture_stats(struct nmt *nmt, struct tracker_stats *stats)
{
	struct nmt_stats raw = { .size = sizeof(raw) };
	int err = nmt_get_stats(nmt, &raw);

	*stats = (struct tracker_stats){
		.abi_version = raw.abi_version,
		.hooks_armed = raw.hooks_armed,
		.live_processes = raw.live_processes,
		.kept_processes = raw.kept_processes,
		.evicted_processes = raw.evicted_processes,
		.missed_children = raw.missed_children,
		.events = raw.events,
		.backlog = raw.backlog,
		.lost_events = raw.lost_events,
		.repaired_bytes = raw.repaired_bytes,
		.tracker_bytes = raw.tracker_bytes,
		.max_tracker_bytes = raw.max_tracker_bytes,
		.table_bytes = raw.table_bytes,
		.max_table_bytes = raw.max_table_bytes,
		.objects = raw.objects,
		.allocations = raw.allocations,
	};
	memcpy(stats->version, raw.version, sizeof(raw.version));
	return err;
}

static const char *block_kind_name(uint32_t kind)
{
	if (kind == NMT_BLOCK_MALLOC)
		return "malloc";
	return kind == NMT_BLOCK_ARENA ? "arena" : "custom";
}

int capture_block(struct nmt *nmt, uint64_t id, uint64_t address, struct block *block)
{
	struct nmt_block_info raw = { .size = sizeof(raw), .id = id, .address = address };
	int err = nmt_get_block(nmt, &raw);

	*block = (struct block){
		.kind = block_kind_name(raw.kind),
		.start = raw.address,
		.end = raw.address + raw.length,
		.sequence = raw.sequence,
		.age_ms = (monotonic_now() - raw.time) / 1000000,
		.tid = raw.tid ? (uint32_t)raw.tid : NO_ID,
		.site = raw.site,
	};
	return err;
}

struct event capture_event(const struct nmt_process *process, const struct nmt_event *raw)
{
	static const char *const types[] = {
		[NMT_EVENT_RESERVE] = "reserve",   [NMT_EVENT_COMMIT] = "commit",
		[NMT_EVENT_UNCOMMIT] = "uncommit", [NMT_EVENT_RELEASE] = "release",
		[NMT_EVENT_PROTECT] = "protect",   [NMT_EVENT_DISCARD] = "discard",
		[NMT_EVENT_TAG] = "tag",	   [NMT_EVENT_FORK] = "fork",
		[NMT_EVENT_EXEC] = "exec",
	};
	const char *type = raw->type < ARRAY_SIZE(types) ? types[raw->type] : NULL;

	return (struct event){
		.type = type ?: "other",
		.sequence = raw->sequence,
		.time = wall_time(raw->time),
		.elapsed_ns = raw->time > process->started_at ? raw->time - process->started_at : 0,
		.start = raw->start,
		.end = raw->end,
		.tid = raw->tid ? (uint32_t)raw->tid : NO_ID,
		.site = raw->site ?: NO_ID,
		.prot = raw->prot & NMT_PROT_ACCESS,
	};
}
