/* SPDX-License-Identifier: GPL-2.0 */
/* The *sampler* is the code to which a process's calls of its allocator are redirected. */
#ifndef NMT_SOURCE_SAMPLER_H
#define NMT_SOURCE_SAMPLER_H

#include "target/space.h"

/* Keeps a copy of the image, unless there is one. */
int nmt_sampler_load(const void *image, size_t size);
/* Makes sure that there is an image, and that its door is probed. */
int nmt_sampler_prepare(void);
/* Gives @space a sampler whose door works, unless it has one. Returns its address in @address. */
int nmt_sampler_map(struct nmt_space *space, u64 *address);
void nmt_sampler_exit(void);

#endif /* NMT_SOURCE_SAMPLER_H */
