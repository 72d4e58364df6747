/* SPDX-License-Identifier: GPL-2.0 */
/* What a space's worker does, shortly after an event. */
#ifndef NMT_SYNC_SPACE_WORK_H
#define NMT_SYNC_SPACE_WORK_H

#include <linux/workqueue.h>

void nmt_space_work(struct work_struct *work);

#endif /* NMT_SYNC_SPACE_WORK_H */
