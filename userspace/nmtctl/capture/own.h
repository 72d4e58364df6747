/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeping nmtctl, its children and the helper out of what is tracked. */
#ifndef NMTCTL_OWN_H
#define NMTCTL_OWN_H

#include <stdbool.h>
#include <sys/types.h>

#include <libnmt.h>

/* The name of the child on which nmt is proved, and the path by which it calls exec. */
#define SUBJECT_NAME "nmtctl-subject"
#define SUBJECT_PROGRAM "/proc/self/exe"

/* Whether process @pid runs the same nmtctl as this one. */
bool own_is_process(pid_t pid);

/*
 * Stop the tracking of this process, which a tracked shell passes on to it and it would pass on to
 * its children. The command of `nmtctl run` stays tracked, since the user asked for that.
 */
void own_detach(struct nmt *nmt);

/* Waits until no other process is proving nmt. This one then counts as doing so until it ends. */
bool own_begin_proof(void);

/* Whether @process is tracked only for a proof, and so is nothing to show or to detach. */
bool own_is_subject(struct nmt *nmt, const struct nmt_process *process);

#endif
