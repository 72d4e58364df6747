/* SPDX-License-Identifier: GPL-2.0-only */
/* Probing the allocators of running processes. Registering holds up forks, so they share one set. */
#ifndef NMTCTL_PROBES_H
#define NMTCTL_PROBES_H

#include <stdbool.h>

#include <libnmt.h>

struct probe_plan;

struct probe_plan *probe_plan_new(struct nmt *nmt);
void probe_plan_free(struct probe_plan *plan);

/* Whether the binary with this id has an allocator linked in, whose calls no redirect would see. */
bool probe_plan_finds_own_allocator(struct probe_plan *plan, uint32_t binary);

/* Adds a process with its binaries. False if none allocates. */
bool probe_plan_add(struct probe_plan *plan, const struct nmt_process *process);

/* Places the probes, if any process was added. Returns 0, or -1 after a message. */
int probe_plan_carry_out(struct probe_plan *plan, uint64_t sample_interval);

#endif
