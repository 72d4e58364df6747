/* SPDX-License-Identifier: GPL-2.0 */
/* The ioctls of a supplier. The uapi calls a binary an object. All may sleep. */
#ifndef NMT_ABI_BINARY_IOCTLS_H
#define NMT_ABI_BINARY_IOCTLS_H

#include "compat/env.h"

int nmt_ioctl_describe_binary(struct nmt_object_info *info);
int nmt_ioctl_read_binary(struct nmt_object_read *request);
int nmt_ioctl_load_table(const struct nmt_table_load *request);
int nmt_ioctl_name_helper(const struct nmt_helper *request);

#endif /* NMT_ABI_BINARY_IOCTLS_H */
