/* SPDX-License-Identifier: GPL-2.0 */
/* /dev/nmt, for root, and /dev/nmt-self, for tracked processes. */
#ifndef NMT_ABI_DEVICE_H
#define NMT_ABI_DEVICE_H

#include <linux/miscdevice.h>

extern struct miscdevice nmt_device;
extern struct miscdevice nmt_self_device;

#endif /* NMT_ABI_DEVICE_H */
