/* SPDX-License-Identifier: GPL-2.0-only */
/* What every kernel-facing test needs: failing, waiting, random numbers and small files. */
#ifndef SELFTESTS_BASICS_H
#define SELFTESTS_BASICS_H

#include <errno.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "arch.h"

/* The oldest C library that the tests are built with lacks these. */
#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4
#endif
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

#define KIB 1024ULL
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)
#define PAGE ((__u64)getpagesize())
/* What one page of a page table maps. */
#define HUGE_PAGE (PAGE / sizeof(__u64) * PAGE)
#define PROT_RW (PROT_READ | PROT_WRITE)
#define MAP_PLAIN (MAP_PRIVATE | MAP_ANONYMOUS)
#define NOBODY 65534

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define ADDRESS(pointer) ((__u64)(uintptr_t)(pointer))

/* Ends the calling process, and so fails its test case, with a TAP diagnostic. */
__attribute__((noreturn, format(printf, 1, 2))) void give_up(const char *format, ...);

/* For steps that only set a test up. MUST() takes -1 with errno, or a negative errno. */
#define MUST(call) must(call, #call, __FILE__, __LINE__)
#define INSIST(condition) \
	((condition) ? (void)0 : give_up("%s:%d: not true: %s", __FILE__, __LINE__, #condition))
__s64 must(__s64 result, const char *call, const char *file, int line);

/* Polls for up to a minute, and yields whether @condition came true. */
#define EVENTUALLY(condition)                                         \
	({                                                            \
		const __u64 deadline_ = now_ms() + 60000;             \
		bool met_;                                            \
                                                                      \
		while (!(met_ = (condition)) && now_ms() < deadline_) \
			usleep(10000);                                \
		met_;                                                 \
	})

__u64 now_ms(void);
__u64 env_number(const char *name, __u64 otherwise);
__u64 random_next(__u64 *seed);
__u64 random_below(__u64 *seed, __u64 limit);

/* Zeroed memory that forked children share. */
void *shared_memory(size_t size);
/* The end of @size zeroed bytes, where a wide inaccessible range begins. */
char *guarded_end(size_t size);

/* The result lasts until eight more have been made. */
__attribute__((format(printf, 1, 2))) const char *text(const char *format, ...);

/* The whole file, to be freed, or NULL with errno. */
char *file_read(const char *path);
int file_write(const char *path, const char *value);
/* The number after @key in the file, in bytes if "kB" follows it. */
__u64 file_number(const char *path, const char *key);
__u64 number_after(const char *content, const char *key);

/* The letter that ps shows. */
char task_state(pid_t task);
void pin_to_cpu(pid_t pid, int cpu);
void become_nobody(void);
/* Runs @function in a child. Returns its result as an exit code, or 128 plus the fatal signal. */
int in_child(int (*function)(void));

#endif
