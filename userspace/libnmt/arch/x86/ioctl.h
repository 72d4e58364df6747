/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef NMT_LIBNMT_ARCH_X86_IOCTL_H
#define NMT_LIBNMT_ARCH_X86_IOCTL_H

#include <sys/syscall.h>

static inline int arch_ioctl(int fd, unsigned long request, const void *argument)
{
	long result = SYS_ioctl;

	asm volatile("syscall"
		     : "+a"(result)
		     : "D"((long)fd), "S"(request), "d"(argument)
		     : "rcx", "r11", "memory");
	return (int)result;
}

#endif
