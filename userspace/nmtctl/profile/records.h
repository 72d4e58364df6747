/* SPDX-License-Identifier: GPL-2.0-only */
/* What the module tells besides snapshots, as plain data. */
#ifndef NMTCTL_RECORDS_H
#define NMTCTL_RECORDS_H

#include "profile/profile.h"

/* The module's version and state. */
struct tracker_stats {
	char version[33];
	uint64_t abi_version;
	bool hooks_armed;
	uint64_t live_processes, kept_processes, evicted_processes, missed_children;
	uint64_t events, backlog, lost_events, repaired_bytes;
	uint64_t tracker_bytes, max_tracker_bytes, table_bytes, max_table_bytes;
	uint64_t objects, allocations;
};

/* A live block of malloc, or of the program's own allocator. */
struct block {
	const char *kind; /* "malloc", "custom" or "arena" */
	uint64_t start, end;
	uint64_t sequence, age_ms;
	uint32_t tid, site;
};

/* What lies at one address. */
struct address_owner {
	const struct profile *profile;
	uint64_t address;
	const struct region *region;
	const struct block *block; /* NULL if none was recorded there */
};

/* One change to an address space. */
struct event {
	const char *type; /* "reserve", "commit" and so on */
	uint64_t sequence;
	uint64_t time; /* in seconds since the epoch */
	uint64_t elapsed_ns; /* since the attach */
	uint64_t start, end;
	uint32_t tid, site;
	uint8_t prot;
};

#endif
