/* SPDX-License-Identifier: GPL-2.0 */
/* Getting at the very file that a binary is. */
#ifndef NMT_SYNC_BORROW_H
#define NMT_SYNC_BORROW_H

#include <linux/fs.h>

/* Returns a reference to the file of the binary with this @id, or an error. May sleep. */
struct file *nmt_borrow_binary_file(u32 id);

#endif /* NMT_SYNC_BORROW_H */
