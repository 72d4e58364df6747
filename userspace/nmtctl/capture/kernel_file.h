/* SPDX-License-Identifier: GPL-2.0-only */
/* The small text files of /proc and of cgroups. */
#ifndef NMTCTL_KERNEL_FILE_H
#define NMTCTL_KERNEL_FILE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct kernel_file {
	size_t length;
	char text[8192];
};

/* Reads as much as fits, in one call. After a failure the text is empty. */
bool kernel_file_read(struct kernel_file *file, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* The number on the line that starts with @label, in bytes if it is in kB; otherwise UNKNOWN. */
uint64_t kernel_file_number(const struct kernel_file *file, const char *label);

/* The same for a file of which only one number is wanted. */
uint64_t kernel_number(const char *directory, const char *name, const char *label);

/* For files that can be long. NULL after a failure. */
FILE *kernel_file_open(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* One line of a mountinfo file. Its strings lie in @line. Start with zeros, and free @line. */
struct mount_entry {
	uint64_t device;
	const char *point, *type, *options;
	char *line;
	size_t size;
};

bool mount_entry_next(FILE *mountinfo, struct mount_entry *mount);

#endif
