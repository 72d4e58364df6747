/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BLOCKS_H
#define BLOCKS_H

#include <err.h>
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A function that the tests look for in stacks. */
#define SITE __attribute__((noinline, noclone))

#define CHECK(condition)                                                      \
	do {                                                                  \
		if (!(condition))                                             \
			errx(1, "%s:%d: %s", __FILE__, __LINE__, #condition); \
	} while (0)

/* The words after a command's name. */
struct request {
	long first, second;
	char text[200];
};

/* Each table ends with an empty entry. */
struct command {
	const char *name;
	long (*run)(const struct request *request);
};

extern const struct command family_commands[], thread_commands[], life_commands[], self_commands[];
extern const struct command redirect_commands[];
extern char **arguments;

/* Allocates @count blocks and keeps them. Returns the last. */
void *keep_blocks(long count, size_t size);

#endif
