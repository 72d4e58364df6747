/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reading what a tracked process controls. Its files can be FIFOs, devices, links to secrets, or on
 * a file system that never answers. So a child process does the reading, into a private copy, for a
 * limited time, and opens paths with the rights of the tracked process and inside its root.
 */
#ifndef NMTCTL_FETCH_H
#define NMTCTL_FETCH_H

#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>

/* Whose rights to use. */
struct owner {
	pid_t pid; /* 0 once it has ended */
	uid_t uid;
};

/* The directories that a path may be resolved in. */
enum root {
	ROOT_OWNER,
	ROOT_HOST
};

/* Runs in the child. It fills @out, and says whether it has. */
typedef bool fetch_fn(int out, void *context);

/* A descriptor for what @fn wrote, or -1. With a NULL @owner, @fn must open no paths. */
int fetch(const struct owner *owner, fetch_fn *fn, void *context);

/* For a fetch_fn: open a regular file that the owner could read, or return -1. */
int fetch_open(enum root root, const char *path, struct stat *st);

#endif
