/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef LEAKS_H
#define LEAKS_H

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE ((size_t)getpagesize())
#define MIB (1UL << 20)
#define READ_WRITE (PROT_READ | PROT_WRITE)

/* A function that stays one, under its own name. What it returns is the command's answer. */
#define STEP __attribute__((noipa)) uintptr_t

static inline char *mapped(char *start)
{
	if (start == MAP_FAILED)
		abort();
	return start;
}

/* A macro, so that the function that uses it is the caller of mmap. */
#define map(size, prot) mapped(mmap(NULL, size, prot, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))

/* cases.c: kinds of trouble that people report. */
STEP churn(const char *argument);
STEP keep(const char *argument);
STEP forget_threads(const char *argument);
STEP split(const char *argument);
STEP overcommit(const char *argument);
STEP free_lazily(const char *argument);
STEP grow_page_tables(const char *argument);
STEP hog(const char *argument);
STEP allocate(const char *argument);
STEP allocate_in_thread(const char *argument);
STEP scatter(const char *argument);

/* culprits.c */
STEP grab_by_recursion(const char *argument);
STEP serve_pages(const char *argument);
STEP map_extent(const char *argument);
STEP decommit(const char *argument);
STEP start_unsplit_stacks(const char *argument);
STEP use_many_stacks(const char *argument);
STEP drip(const char *argument);

#endif
