/* SPDX-License-Identifier: GPL-2.0 */
/* Telling a space's code view about its VMAs. The caller holds the mmap lock, and not the ledger's. */
#ifndef NMT_TARGET_SPACE_CODE_H
#define NMT_TARGET_SPACE_CODE_H

#include "space.h"

/* Makes the view agree with @vma, which need not be executable. */
void nmt_space_note_code(struct nmt_space *space, struct vm_area_struct *vma, unsigned int how);
void nmt_space_remove_code(struct nmt_space *space, u64 start, u64 end, unsigned int how);

#endif /* NMT_TARGET_SPACE_CODE_H */
