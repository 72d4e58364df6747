/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A reader lets a sandboxed child read one file that only a privileged process can, such as one
 * that the module serves. It is a process of its own, since such a read can block for ever. It
 * parses nothing.
 */
#ifndef NMTCTL_READER_H
#define NMTCTL_READER_H

#include "binary/copy.h"

struct reader {
	pid_t pid;
	int socket; /* takes requests and gives their results; the child must keep it */
	void *buffer; /* shared memory, for the bytes */
};

/* Start a process that serves the bytes of @source. */
bool reader_start(struct reader *reader, const struct source *source);
void reader_stop(struct reader *reader);

/* A read_fn for the child, whose context is the reader. */
ssize_t reader_read(const void *reader, void *buffer, size_t size, uint64_t offset);

#endif
