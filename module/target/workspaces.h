/* SPDX-License-Identifier: GPL-2.0 */
/* The workspaces of mixed walks. They are made when the first runtime comes, and stay until unload. */
#ifndef NMT_TARGET_WORKSPACES_H
#define NMT_TARGET_WORKSPACES_H

#include "unwind/runtime.h"

/* Must have succeeded before any binary has a layout. Returns 0 or -ENOMEM, and may sleep. */
int nmt_workspaces_prepare(void);

/* Returns NULL if all that it tries are in use. Both are safe in any hook, and under a raw spinlock. */
struct nmt_workspace *nmt_workspace_take(void);
void nmt_workspace_give_back(struct nmt_workspace *workspace);

/* Lets go of the lines in their caches. Both may sleep. */
void nmt_workspaces_empty(void);
void nmt_workspaces_exit(void);

#endif /* NMT_TARGET_WORKSPACES_H */
