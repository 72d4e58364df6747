/* SPDX-License-Identifier: GPL-2.0 */
/* The ioctls that begin to track malloc: by probes, or by a redirect. */
#ifndef NMT_ABI_MALLOC_IOCTLS_H
#define NMT_ABI_MALLOC_IOCTLS_H

#include "compat/env.h"

int nmt_ioctl_set_probes(const struct nmt_probes *request);
int nmt_ioctl_load_sampler(const struct nmt_sampler_load *request);
int nmt_ioctl_map_sampler(struct nmt_sampler_map *request);
int nmt_ioctl_redirect(const struct nmt_redirect *request);
int nmt_ioctl_map_own_sampler(struct nmt_sampler_self *request);

#endif /* NMT_ABI_MALLOC_IOCTLS_H */
