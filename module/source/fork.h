/* SPDX-License-Identifier: GPL-2.0 */
/* Making a followed child's space. */
#ifndef NMT_SOURCE_FORK_H
#define NMT_SOURCE_FORK_H

#include "target/space.h"

/*
 * Opens a space for @mm that is @parent at this sequence number. It has no tracee yet. The caller
 * holds @old's mmap lock to write. Without memory it does nothing, and returns false.
 */
bool nmt_fork_space(struct nmt_space *parent, struct mm_struct *old, struct mm_struct *mm);

#endif /* NMT_SOURCE_FORK_H */
