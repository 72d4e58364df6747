/* SPDX-License-Identifier: GPL-2.0-only */
/* The command of `nmtctl run`: started so that it can be tracked from its first instruction. */
#ifndef NMTCTL_LAUNCH_H
#define NMTCTL_LAUNCH_H

#include "cli/options.h"

struct launch {
	pid_t pid;
	int channel; /* the child waits on it, and reports a failed exec through it */
};

/* Fork a child that waits. Returns 0, or -1 after a message. */
int launch_prepare(struct launch *launch, const struct options *options);

/* End the child without running anything. */
void launch_cancel(struct launch *launch);

/* Let it exec, and pass signals on to it from now on. False if it could not; it has said why. */
bool launch_start(struct launch *launch);

/* Whether it has ended; if so, @status is as wait() gives it. */
bool launch_ended(struct launch *launch, bool wait, int *status);

/* End this process by the same signal, or else return the exit code. */
int launch_exit_status(int status);

/* The file that a shell would run for @name, to be freed, or NULL. */
char *find_program(const char *name);

#endif
