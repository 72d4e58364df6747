/* SPDX-License-Identifier: GPL-2.0 */
/* Starting and ending the tracking of a running process. All may sleep. */
#ifndef NMT_SYNC_ATTACH_H
#define NMT_SYNC_ATTACH_H

#include "target/tracee.h"

/* The hooks must be armed. */
int nmt_attach(struct nmt_attach *request);
void nmt_detach(struct nmt_tracee *tracee);
int nmt_detach_cgroup(struct nmt_cgroup *request);
/* This one does not wait for probes to be removed. */
void nmt_detach_all(void);

/* Gives a live tracee an open space if it lacks one, after any exec that is under way. */
int nmt_tracee_bind(struct nmt_tracee *tracee);
/* Binds the tracee, and returns its space with a reference; or an error. */
struct nmt_space *nmt_tracee_bound_space(struct nmt_tracee *tracee);

#endif /* NMT_SYNC_ATTACH_H */
