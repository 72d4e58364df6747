/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef NMT_LIBNMT_ARCH_GENERIC_IOCTL_H
#define NMT_LIBNMT_ARCH_GENERIC_IOCTL_H

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline int arch_ioctl(int fd, unsigned long request, const void *argument)
{
	int saved_errno = errno;
	int result = syscall(SYS_ioctl, fd, request, argument) ? -errno : 0;

	errno = saved_errno;
	return result;
}

#endif
