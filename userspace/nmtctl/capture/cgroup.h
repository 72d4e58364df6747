/* SPDX-License-Identifier: GPL-2.0-only */
/* From a cgroup, its processes and the module to a cgroup's profile. */
#ifndef NMTCTL_CAPTURE_CGROUP_H
#define NMTCTL_CAPTURE_CGROUP_H

#include <signal.h>

#include "capture/capture.h"
#include "profile/cgroup.h"

/*
 * Reads the cgroup at @path, which the module knows as @true_path. Its members' profiles have nothing
 * derived yet. Those that were killed before the profile @before, unless that is NULL, are left out.
 * Whatever cannot be read is a gap in the profile, so this does not fail. It works without the
 * module too.
 */
struct cgroup_profile *capture_cgroup(struct capture *capture, const char *path,
				      const char *true_path, const struct cgroup_profile *before);

/* Whether SIGKILL ended the process, as it does when the kernel or a daemon kills for memory. */
static inline bool was_killed(const struct nmt_process *process)
{
	return process->state != NMT_STATE_LIVE && process->exit_status == SIGKILL;
}

#endif
