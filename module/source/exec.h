/* SPDX-License-Identifier: GPL-2.0 */
/* Starting a new program in its sampler, so that malloc is tracked from the program's first call. */
#ifndef NMT_SOURCE_EXEC_H
#define NMT_SOURCE_EXEC_H

#include "target/tracee.h"

/* From now until the unload, an exec gives a sampler to each tracee whose sampling asks for one. */
int nmt_exec_arm(void);
void nmt_exec_exit(void);

/* Maps a sampler into the current task's @space, with all that it needs to plan its own swaps. */
int nmt_exec_give_sampler(struct nmt_space *space, const struct nmt_sampling *sampling,
			  bool in_code, u64 *sampler);

#endif /* NMT_SOURCE_EXEC_H */
