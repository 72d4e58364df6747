/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef NMT_LIBNMT_ARCH_GENERIC_SYSCALL_H
#define NMT_LIBNMT_ARCH_GENERIC_SYSCALL_H

#include <errno.h>
#include <unistd.h>

static inline int arch_syscall(long number, long first, long second, long third)
{
	int saved_errno = errno;
	int result = (int)syscall(number, first, second, third);

	if (result < 0)
		result = -errno;
	errno = saved_errno;
	return result;
}

#endif
