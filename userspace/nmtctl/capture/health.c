// SPDX-License-Identifier: GPL-2.0-only
/* How far a report can be trusted, and how close the process is to what makes mmap fail. */
#include <stdio.h>
#include <stdlib.h>

#include "capture/capture.h"
#include "util/alloc.h"

#define RAISE "; raise the module parameter "
#define BLOCKS_MISSED "some malloc blocks were not recorded"

static const struct {
	uint32_t flag;
	const char *text;
} reasons[] = {
	{ NMT_DEGRADED_LOST_EVENTS,
	  "events were lost, so some ranges have no stack" RAISE "max_staged" },
	{ NMT_DEGRADED_REPAIRED,
	  "the map was repaired from the kernel's, and those ranges have no stack" },
	{ NMT_DEGRADED_UNCHECKED,
	  "the process's mmap lock stayed busy, so the map is unchecked and resident is not split; try again" },
	{ NMT_DEGRADED_UNREAD,
	  "the program ended before its map was read, so regions are missing; `nmtctl run` tracks a command from its start" },
	{ NMT_DEGRADED_MEMORY,
	  "the tracker ran short of memory" RAISE "max_process_kb or max_total_kb" },
	{ NMT_DEGRADED_SITES, "some stacks were not recorded" RAISE "max_sites" },
	{ NMT_DEGRADED_TABLES,
	  "an unwind table did not fit, so some stacks are cut" RAISE "max_table_kb" },
	{ NMT_DEGRADED_THREADS, "some threads are not listed" RAISE "max_threads" },
	{ NMT_DEGRADED_TAGS,
	  "a tag was refused; use fewer names, or raise max_tags (255 at most)" },
	{ NMT_DEGRADED_BLOCKS, BLOCKS_MISSED
	  ", as when calls bypass the interposer or the probes; `nmtctl run --malloc` and `nmtctl attach --malloc` each see some that the other does not" },
	{ NMT_DEGRADED_MALLOC_PARTIAL,
	  DEGRADED_OLDER_BLOCKS "; `nmtctl run --malloc` sees a program's from its start" },
	{ NMT_DEGRADED_MALLOC_CLOSED,
	  "the program closed the interposer's descriptor, so malloc may be incomplete; `nmtctl attach --malloc` needs none" },
	{ NMT_DEGRADED_CHILDREN, "a child could not be followed" RAISE "max_processes" },
};

void add_health(struct profile *p, const struct nmt_process *process)
{
	uint32_t left = process->degraded;

	p->health.lost_events = process->lost_events;
	p->health.repaired_bytes = process->repaired_bytes;
	p->health.tracker_bytes = process->tracker_bytes;
	p->health.backlog = process->backlog;
	if (left & NMT_DEGRADED_BLOCKS && left & NMT_DEGRADED_MEMORY) {
		profile_add_degraded(p, BLOCKS_MISSED
				     "; sample them, or raise the module parameter max_process_kb");
		left &= ~NMT_DEGRADED_BLOCKS;
	}
	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++) {
		if (left & reasons[i].flag)
			profile_add_degraded(p, reasons[i].text);
		left &= ~reasons[i].flag;
	}
	if (process->committed == NMT_UNKNOWN)
		profile_add_degraded(p, "committed is only that of the known regions, "
					"since the kernel's map could not be counted");
	if (left)
		profile_add_degraded(p, "a reason that only a newer nmtctl knows");
}

/* The number on the line that starts with @label, in bytes if it is in kB; UNKNOWN for "max". */
static uint64_t read_number(const char *directory, const char *name, const char *label)
{
	char *path = new_string("%s/%s", directory, name), line[128], *end;
	FILE *file = fopen(path, "re");
	uint64_t value = UNKNOWN;

	free(path);
	if (!file)
		return UNKNOWN;
	while (value == UNKNOWN && fgets(line, sizeof(line), file)) {
		const char *digits = line + strlen(label);

		if (strncmp(line, label, strlen(label)) != 0)
			continue;
		value = strtoull(digits, &end, 10);
		value = end == digits ? UNKNOWN : value << (strstr(end, "kB") ? 10 : 0);
	}
	fclose(file);
	return value;
}

/* Of the cgroup and its ancestors, the one with the least room. */
static void add_cgroup_limit(struct limits *limits, const char *cgroup)
{
	char *path = new_string(CGROUP_MOUNT "%s", cgroup);
	uint64_t least = UNKNOWN;

	limits->cgroup_current = read_number(path, "memory.current", "");
	for (; strlen(path) >= strlen(CGROUP_MOUNT); *strrchr(path, '/') = '\0') {
		uint64_t max = read_number(path, "memory.max", ""), current, room;

		if (max == UNKNOWN)
			continue;
		current = read_number(path, "memory.current", "");
		room = max > current ? max - current : 0;
		if (room < least) {
			least = room;
			limits->cgroup_max = max;
			limits->cgroup_current = current;
		}
	}
	free(path);
}

void add_limits(struct profile *p, const struct nmt_image *image)
{
	struct limits *limits = &p->limits;

	limits->max_map_count = read_number("/proc/sys/vm", "max_map_count", "");
	limits->address_space = image->head->rlimit_as;
	limits->overcommit_mode = read_number("/proc/sys/vm", "overcommit_memory", "");
	limits->commit_limit = read_number("/proc", "meminfo", "CommitLimit:");
	if (p->process.cgroup)
		add_cgroup_limit(limits, p->process.cgroup);
	/* What the machine and the cgroup use now says nothing about a process that has ended. */
	if (p->process.state == STATE_LIVE)
		limits->committed_as = read_number("/proc", "meminfo", "Committed_AS:");
	else
		limits->cgroup_current = UNKNOWN;
}
