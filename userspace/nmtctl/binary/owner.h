/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Opening paths that a tracked process controls. They can be FIFOs, devices or links to secrets,
 * so they are opened with that process's rights and inside its root. These functions are only for
 * the open step of a child (child.h).
 */
#ifndef NMTCTL_OWNER_H
#define NMTCTL_OWNER_H

#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>

/* Whose rights to use. */
struct owner {
	pid_t pid; /* 0 once it has ended */
	uid_t uid;
	pid_t ancestor; /* once it has ended: the nearest that runs, and may share its root; or 0 */
	bool is_self; /* no process is meant, and the rights and the root are nmtctl's own */
};

/* The directories that a path may be resolved in. */
enum root {
	ROOT_OWNER,
	ROOT_HOST
};

/* Take the owner's rights to files, for good. */
bool owner_become(const struct owner *owner);

/*
 * After owner_become(): open a regular file that the owner could read, or return -1. The descriptor
 * does not keep anyone from unmounting the file's file system.
 */
int owner_open(enum root root, const char *path, struct stat *st);

#endif
