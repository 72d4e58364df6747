/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The child process in which nmtctl handles what a tracked process controls. Such a file can be
 * built to attack a parser, or lie on a file system that never answers.
 *
 * A child does one job, in two steps. It first opens the job's files, and parses nothing. It then
 * enters the sandbox (sandbox.h) and parses them into an output file. nmtctl waits for a limited
 * time, and must treat the output as it would the tracked process's own bytes.
 */
#ifndef NMTCTL_CHILD_H
#define NMTCTL_CHILD_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define MAX_CHILD_INPUTS 8

enum child_result {
	CHILD_DONE,
	CHILD_DECLINED, /* a step returned false, or there was no child */
	CHILD_SILENT, /* it stopped running, as when a file system does not answer */
	CHILD_OVERTIME, /* it ran for too long */
	CHILD_CRASHED, /* it died, ran out of memory, or gave output that is not valid */
};

/* The only descriptors that a child keeps, apart from its output. */
struct child_inputs {
	struct child_input {
		int fd;
		uint64_t size;
	} files[MAX_CHILD_INPUTS];
	size_t count;
};

struct child_job {
	/* Optional, and run with nmtctl's privileges: add to @inputs. */
	bool (*open)(struct child_inputs *inputs, const void *context);
	/* Run in the sandbox: fill @out. It can read the memory that nmtctl had at the start. */
	bool (*parse)(int out, const struct child_inputs *inputs, const void *context);
	const void *context;
	struct child_inputs inputs; /* those that are open already */
};

/* Run @job. If that gives CHILD_DONE, *@out is a descriptor for the output; otherwise it is -1. */
enum child_result child_run(const struct child_job *job, int *out);

/* A job's whole output, for the caller to free. */
struct reply {
	void *bytes;
	size_t size;
};

/* Run @job and read its output, which may have up to @limit bytes. A failure leaves it empty. */
enum child_result child_ask(const struct child_job *job, size_t limit, struct reply *reply);

/* For a parse step: append to the output. */
bool child_write(int out, const void *bytes, size_t size);

/* Like fork(), for a child that may get stuck. It has no standard input, output or error. */
pid_t child_fork(void);

/* Kill a child of child_fork(). One that is stuck in the kernel is left behind. */
void child_kill(pid_t child);

#endif
