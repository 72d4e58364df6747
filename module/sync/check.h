/* SPDX-License-Identifier: GPL-2.0 */
/* Comparing a space's regions with the kernel's own map. Both need the space's mutex. */
#ifndef NMT_SYNC_CHECK_H
#define NMT_SYNC_CHECK_H

#include "target/space.h"

/* Reads whatever the regions do not cover yet. The errors are those of nmt_mmap_walk(). */
int nmt_space_import(struct nmt_space *space);
/* Imports, and then repairs and counts any drift. If trust is not restored, memory has run out. */
int nmt_space_check(struct nmt_space *space);

#endif /* NMT_SYNC_CHECK_H */
