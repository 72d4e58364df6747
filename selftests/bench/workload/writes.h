/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BENCH_WRITES_H
#define BENCH_WRITES_H

#include "stacks.h"

#define PAGES_PER_WRITE 16L

/* The driver looks for this name in nmt's reports. It needs an open arena. */
step_fn write_next_pages;

void open_arena(void);
/* Gives the pages back, so that the next writes fault again. */
void empty_arena(void);
/* Eight threads write to @count pages between them, which are then given back. */
void write_in_threads(long count);

#endif
