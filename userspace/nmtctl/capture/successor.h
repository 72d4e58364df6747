/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding the process that has taken another's place: the same command, in the same cgroup. */
#ifndef NMTCTL_SUCCESSOR_H
#define NMTCTL_SUCCESSOR_H

#include "capture/proc.h"

/* A string that is not known is empty. */
struct lineage {
	char *comm, *exe, *command, *cgroup;
	pid_t pid; /* its latest process */
	uint64_t seen_ticks; /* when that was last seen alive */
};

/* Returns false if the process has gone. */
bool lineage_begin(struct lineage *lineage, pid_t pid);
void lineage_free(struct lineage *lineage);

/* The present time, as /proc gives the start of a process. */
uint64_t ticks_now(void);

/*
 * Moves on to the oldest such process that has started since @seen_ticks, or stays with the latest if
 * that still runs. False if there is none.
 */
bool lineage_advance(struct lineage *lineage);

#endif
