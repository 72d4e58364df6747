// SPDX-License-Identifier: GPL-2.0-only
/* How far a report can be trusted, and how close the process is to what makes mmap fail. */
#include "capture/capture.h"
#include "capture/kernel_file.h"
#include "util/alloc.h"

/* The module's flags, in the order in which reports give them. */
static const struct {
	uint32_t flag;
	enum degraded_code code;
} reasons[] = {
	{ NMT_DEGRADED_LOST_EVENTS, DEGRADED_LOST_EVENTS },
	{ NMT_DEGRADED_REPAIRED, DEGRADED_REPAIRED },
	{ NMT_DEGRADED_UNCHECKED, DEGRADED_UNCHECKED },
	{ NMT_DEGRADED_UNREAD, DEGRADED_UNREAD },
	{ NMT_DEGRADED_MEMORY, DEGRADED_MEMORY },
	{ NMT_DEGRADED_SITES, DEGRADED_SITES },
	{ NMT_DEGRADED_TABLES, DEGRADED_TABLES },
	{ NMT_DEGRADED_THREADS, DEGRADED_THREADS },
	{ NMT_DEGRADED_TAGS, DEGRADED_TAGS },
	{ NMT_DEGRADED_BLOCKS, DEGRADED_BLOCKS_BYPASSED },
	{ NMT_DEGRADED_MALLOC_PARTIAL, DEGRADED_OLDER_BLOCKS },
	{ NMT_DEGRADED_MALLOC_CLOSED, DEGRADED_MALLOC_CLOSED },
	{ NMT_DEGRADED_CHILDREN, DEGRADED_CHILDREN },
	{ NMT_DEGRADED_FOLDED, DEGRADED_FOLDED },
	{ NMT_DEGRADED_TOUCHES, DEGRADED_TOUCHES },
};

void add_health(struct profile *p, const struct nmt_process *process)
{
	uint32_t left = process->degraded;

	p->health.lost_events = process->lost_events;
	p->health.repaired_bytes = process->repaired_bytes;
	p->health.tracker_bytes = process->tracker_bytes;
	p->health.backlog = process->backlog;
	if (left & NMT_DEGRADED_BLOCKS && left & NMT_DEGRADED_MEMORY) {
		profile_add_degraded(p, DEGRADED_BLOCKS_DROPPED, NULL);
		left &= ~NMT_DEGRADED_BLOCKS;
	}
	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++) {
		if (left & reasons[i].flag)
			profile_add_degraded(p, reasons[i].code, NULL);
		left &= ~reasons[i].flag;
	}
	if (process->committed == NMT_UNKNOWN)
		profile_add_degraded(p, DEGRADED_COMMITTED_PARTIAL, NULL);
	if (left)
		profile_add_degraded(p, DEGRADED_OTHER, NULL);
}

void add_limits(struct profile *p, const struct nmt_image *snapshot)
{
	struct limits *limits = &p->limits;

	limits->max_map_count = kernel_number("/proc/sys/vm", "max_map_count", "");
	limits->address_space = snapshot->head->rlimit_as;
	limits->overcommit_mode = kernel_number("/proc/sys/vm", "overcommit_memory", "");
	limits->commit_limit = kernel_number("/proc", "meminfo", "CommitLimit:");
	/* What the machine uses now says nothing about a process that has ended. */
	if (p->process.state == STATE_LIVE)
		limits->committed_as = kernel_number("/proc", "meminfo", "Committed_AS:");
}
