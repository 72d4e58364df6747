/* SPDX-License-Identifier: GPL-2.0 */
/* What the module finds out about its hooks as it loads. Each refusal logs one line. */
#ifndef NMT_SOURCE_HOOK_CHECK_H
#define NMT_SOURCE_HOOK_CHECK_H

#include "hooks.h"

/* Sets the site of each hook. One that gets none uses its kprobe, or else its feature is turned off. */
int nmt_hooks_locate(struct nmt_hook hooks[NMT_HOOKS]);
int nmt_check_unmap_hook(unsigned long site);

#endif /* NMT_SOURCE_HOOK_CHECK_H */
