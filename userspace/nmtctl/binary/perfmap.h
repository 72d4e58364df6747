/* SPDX-License-Identifier: GPL-2.0-only */
/* /tmp/perf-PID.map, in which a JIT compiler names its code with "START SIZE NAME" lines. */
#ifndef NMTCTL_PERFMAP_H
#define NMTCTL_PERFMAP_H

#include <linux/nmt.h>

#include "binary/symbols.h"

/* A descriptor for a private copy of the process's map, from the cache if need be; or -1. */
int perf_map_open(const struct nmt_process *process);

/* Search a map's text, which need not end in a newline or a NUL. A later line wins. */
void perf_map_search(struct lookups *set, const char *text, size_t size);

#endif
