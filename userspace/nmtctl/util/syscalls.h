/* SPDX-License-Identifier: GPL-2.0-only */
/* System calls of Linux 5.10 for which glibc 2.31 has no function. Each returns -1 and sets errno. */
#ifndef NMTCTL_SYSCALLS_H
#define NMTCTL_SYSCALLS_H

#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline int sys_close_range(unsigned int first, unsigned int last)
{
	return (int)syscall(__NR_close_range, first, last, 0);
}

static inline int sys_openat2(int directory, const char *path, const struct open_how *how)
{
	return (int)syscall(__NR_openat2, directory, path, how, sizeof(*how));
}

static inline int sys_pidfd_open(pid_t pid)
{
	return (int)syscall(__NR_pidfd_open, pid, 0);
}

static inline int sys_pidfd_getfd(int pidfd, int fd)
{
	return (int)syscall(__NR_pidfd_getfd, pidfd, fd, 0);
}

#endif
