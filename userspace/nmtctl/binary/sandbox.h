/* SPDX-License-Identifier: GPL-2.0-only */
/* Giving up privileges before parsing what a tracked process controls. */
#ifndef NMTCTL_SANDBOX_H
#define NMTCTL_SANDBOX_H

#include <stdbool.h>
#include <sys/types.h>

#define SANDBOX_SECONDS 60

/*
 * Confine this process, a child of @parent, for good. It gets a user and a group that nobody else
 * has, and no capabilities. It cannot open a file or a socket, start a process, or outlive @parent.
 * It may run for SANDBOX_SECONDS, and add 2 GiB of memory or a quarter of RAM, whichever is less.
 * Returns false if that could not be done.
 */
bool sandbox_enter(pid_t parent);

#endif
