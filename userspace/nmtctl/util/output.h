/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a report goes. A regular file is replaced atomically; anything else is written in place. */
#ifndef NMTCTL_OUTPUT_H
#define NMTCTL_OUTPUT_H

#include <stdio.h>

struct output {
	FILE *file;
	const char *name;
	char *target; /* NULL when writing in place */
	char *temporary; /* NULL while the new file has no name */
};

/* A NULL @path means @standard, and "-" stdout. Returns 0, or -1 after a message. */
int output_open(struct output *output, const char *path, FILE *standard);

/*
 * The same for a file that nobody watches being written, in a directory that may be another user's.
 * It follows no link at @path, takes nothing from the old file, and refuses all but a regular one.
 */
int output_open_unattended(struct output *output, const char *path);

/*
 * Put the file in place if @status, the writer's result, is 0 and every write succeeded; otherwise
 * leave the old one. Returns 0, or -1 after a message.
 */
int output_close(struct output *output, int status);

/* Flushes standard output. Returns 0, or -1 after a message if any write to it has failed. */
int output_flush(void);

/* Find out now whether @path can be written, before a long wait for its contents. */
int output_check(const char *path);

#endif
