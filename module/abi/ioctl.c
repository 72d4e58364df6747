// SPDX-License-Identifier: GPL-2.0
/* Dispatching ioctls, and copying their structs. */
#include <linux/uaccess.h>

#include "ioctl.h"

static int ioctl_copy_in(const struct nmt_ioctl *ioctl, union nmt_argument *argument,
			 const u32 __user *from)
{
	int error;
	u32 size;

	if (get_user(size, from))
		return -EFAULT;
	if (size < ioctl->min_size)
		return -EINVAL;
	if (size > PAGE_SIZE)
		return -E2BIG;
	error = copy_struct_from_user(argument, ioctl->size, from, size);
	argument->size = size; /* the caller may have changed it since */
	return error;
}

long nmt_ioctl(const struct nmt_ioctl *table, void *client, unsigned int command,
	       unsigned long address)
{
	union nmt_argument argument __uninitialized;
	u32 __user *user = (u32 __user *)address;
	int error;

	while (table->run && table->command != command)
		table++;
	if (!table->run)
		return -ENOTTY;
	error = ioctl_copy_in(table, &argument, user);
	if (!error)
		error = table->run(client, &argument);
	if (error || !table->replies)
		return error;
	return copy_to_user(user, &argument, min_t(u32, argument.size, table->size)) ? -EFAULT : 0;
}
