/* SPDX-License-Identifier: GPL-2.0-only */
/* Copying ranges of bytes into a file, from anything that can be read at an offset. */
#ifndef NMTCTL_COPY_H
#define NMTCTL_COPY_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The most that copy_range() reads at once. */
#define COPY_CHUNK (256 << 10)

/* Like pread(). */
typedef ssize_t read_fn(const void *context, void *buffer, size_t size, uint64_t offset);

struct source {
	read_fn *read;
	const void *context;
};

/* A read_fn whose context points to a descriptor. */
ssize_t read_descriptor(const void *fd, void *buffer, size_t size, uint64_t offset);

/* Copy a range of @source to the same place in @out. */
bool copy_range(int out, const struct source *source, uint64_t offset, uint64_t size);

#endif
