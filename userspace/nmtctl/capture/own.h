/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeping nmtctl, its children and the helper out of what is tracked. */
#ifndef NMTCTL_OWN_H
#define NMTCTL_OWN_H

#include <stdbool.h>
#include <sys/types.h>

#include <libnmt.h>

/* Whether process @pid runs the same nmtctl as this one. */
bool own_is_process(pid_t pid);

/*
 * Stop the tracking of this process, which a tracked shell passes on to it and it would pass on to
 * its children. The command of `nmtctl run` stays tracked, since the user asked for that.
 */
void own_detach(struct nmt *nmt);

#endif
