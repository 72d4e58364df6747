/* SPDX-License-Identifier: GPL-2.0-only */
/* Findings: known kinds of trouble, said in words. Each stays silent unless its figures stand out. */
#ifndef NMTCTL_FINDINGS_H
#define NMTCTL_FINDINGS_H

#include "analysis/analysis.h"
#include "util/units.h"

#define MiB (1ULL << 20)
#define NOTABLE_HEAP (16 * MiB)

/* What a finding is judged from, and the report that it goes into, which has its answer. */
struct finder {
	struct report *report;
	const struct profile *p;
	const struct diff *d; /* NULL for one profile */
	uint64_t scale;
};

/* The finding lasts until the next one is added. */
struct finding *finding_add(const struct finder *f, enum finding_code code, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* findings_elsewhere.c: growth that the answer of a diff cannot show. */
void find_growth_elsewhere(const struct finder *f);

/* findings_spike.c: a peak that has gone. */
void find_spike(const struct finder *f);

/* findings_pages.c: huge pages, copy-on-write and sharing. */
void find_page_causes(const struct finder *f);

/* findings_kill.c: what the cgroup was charged for when the process was killed. */
void find_charges_at_kill(const struct finder *f);

/* findings_heap.c: how the heap is used. */
void find_heap_trouble(const struct finder *f);

/* findings_next_step.c: what would settle an answer whose evidence misleads. */
void find_next_step(const struct finder *f);

/* findings_runtime.c: why the answer does not name the program's function. */
void find_missing_lines(const struct finder *f);

/* findings_limits.c: what can make a mapping fail, or the kernel kill. */
void find_limit_trouble(const struct finder *f);

static inline struct short_text finder_bytes(const struct finder *f, uint64_t bytes)
{
	return size_text(bytes, f->scale);
}

/* By how much @amount is above @allowance, or 0. */
static inline uint64_t excess(uint64_t amount, uint64_t allowance)
{
	return amount == UNKNOWN || amount < allowance ? 0 : amount - allowance;
}

#endif
