/* SPDX-License-Identifier: GPL-2.0 */
/* Text dumps under debugfs. All may sleep, and none can fail in a way that matters. */
#ifndef NMT_ABI_DEBUGFS_H
#define NMT_ABI_DEBUGFS_H

#include <linux/types.h>

void nmt_debugfs_init(void);
void nmt_debugfs_exit(void);

/* Gives the live tracee with this @id its directory, if it has none. */
void nmt_debugfs_add(u64 id);
/* Removes the directories of tracees that are no longer live. */
void nmt_debugfs_prune(void);

#endif /* NMT_ABI_DEBUGFS_H */
