/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BENCH_WORKS_H
#define BENCH_WORKS_H

#include <stdbool.h>

/* Something that the workload can be asked to do @count times. */
struct work {
	const char *name;
	void (*run)(long count);
};

/* Ends with an entry that has no name. */
extern const struct work works[];

/* True if time is measured. Otherwise the guest has one CPU, and instructions are counted. */
extern bool wall_clock;

/* Gives back what the steps hold, so that the next work makes the same calls in any process. */
void reset_works(void);

#endif
