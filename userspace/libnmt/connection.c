// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The descriptor lives in a table that belongs to the program, which may close it and reuse its
 * number at any time. The module counts such closes in a page that is mapped here. While the count
 * stands still the descriptor is ours; once it has moved, it is examined before its next use.
 *
 * open() and close() are cancellation points, and other preloaded libraries wrap them with code
 * that allocates, so both are made as plain system calls.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/nmt.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "arch/arch.h"
#include "connection.h"

#define RETRY_NS 100000000
#define MAX_ATTEMPTS 4
/* Above what programs pick by hand, yet low enough to keep the descriptor table small. */
#define HIGH_FD 1000
/* A signal number, never raised, that tells this library's open file from any other of the device. */
#define MARK SIGUSR2

/* Changes are made under the lock, with signals blocked. connection_call() only reads. */
static struct {
	const volatile struct nmt_self_page *page; /* once set, always readable */
	atomic_int fd;
	atomic_uint closes; /* the page's count when fd was last known to be ours */
	atomic_int users; /* calls that may be about to use a descriptor without the lock */
	atomic_int retired; /* a descriptor to close as soon as there are no users */
	atomic_int error; /* why the last attempt to connect failed */
	atomic_llong retry_at;
	dev_t device;
	pid_t owner; /* the process whose table fd is in; not so a child of vfork */
	pthread_mutex_t lock;
} self = { .fd = -1, .retired = -1, .lock = PTHREAD_MUTEX_INITIALIZER };

static __attribute__((noinline)) int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static inline int device_ioctl(int fd, unsigned long request, const void *argument)
{
	return arch_syscall(SYS_ioctl, fd, (long)request, (long)argument);
}

static void close_fd(int fd)
{
	syscall(SYS_close, fd);
}

/* The descriptor was closed between the check and the call, or a signal cut the call short. */
static bool should_repeat(int error)
{
	return error == -EBADF || error == -ENOTTY || error == -EINTR;
}

static bool is_ours(int fd)
{
	struct stat st;

	return fd >= 0 && !fstat(fd, &st) && S_ISCHR(st.st_mode) && st.st_rdev == self.device &&
	       fcntl(fd, F_GETSIG) == MARK;
}

static int move_high(int fd)
{
	struct rlimit limit = { .rlim_cur = HIGH_FD };
	int high;

	getrlimit(RLIMIT_NOFILE, &limit);
	high = fcntl(fd, F_DUPFD_CLOEXEC,
		     limit.rlim_cur > HIGH_FD ? HIGH_FD : (int)(limit.rlim_cur * 7 / 8));
	if (high < 0)
		return fd;
	close_fd(fd);
	return high;
}

static int open_device(void)
{
	int fd = (int)syscall(SYS_openat, AT_FDCWD, NMT_SELF_DEVICE, O_RDONLY | O_CLOEXEC);

	if (fd >= 0)
		return fd;
	/* A device node that has outlived the module. */
	return errno == ENODEV || errno == ENXIO ? -ENOENT : -errno;
}

/* Other threads may be reading the page, so it is replaced in place and never unmapped. */
static int map_page(int fd)
{
	int flags = (fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED) |
		    (self.page ? MAP_FIXED : 0);
	void *page = mmap((void *)self.page, sizeof(*self.page), PROT_READ, flags, fd, 0);

	if (page == MAP_FAILED)
		return -errno;
	self.page = page;
	return 0;
}

static int adopt(int fd)
{
	struct stat st;

	if (fstat(fd, &st) || fcntl(fd, F_SETSIG, MARK))
		return -errno;
	self.device = st.st_rdev;
	return map_page(fd);
}

static __attribute__((noinline)) void close_retired(void)
{
	int fd = atomic_exchange(&self.retired, -1), saved_errno = errno;

	if (is_ours(fd))
		close_fd(fd);
	errno = saved_errno;
}

/* The mapping holds the module just as the descriptor does. */
static int disconnect(int error)
{
	int fd = atomic_exchange(&self.fd, -1);

	self.error = error;
	self.retry_at = now_ns() + RETRY_NS;
	if (fd < 0)
		return error;
	map_page(-1);
	if (is_ours(fd))
		self.retired = fd;
	if (!self.users)
		close_retired();
	return error;
}

static int connect_again(void)
{
	int fd = open_device(), error;

	if (fd < 0)
		return disconnect(fd);
	fd = move_high(fd);
	/* Nobody may check the old number against the new page. */
	disconnect(0);
	error = adopt(fd);
	if (error) {
		close_fd(fd);
		return disconnect(error);
	}
	self.closes = self.page->closes;
	self.fd = fd;
	return 0;
}

static int check_descriptor(void)
{
	if (self.fd >= 0) {
		unsigned int closes = self.page->closes;

		if (is_ours(self.fd)) {
			self.closes = closes;
			return 0;
		}
	}
	return connect_again();
}

static int call_locked(unsigned long request, const void *argument)
{
	int error = 0;

	for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
		error = check_descriptor() ?: device_ioctl(self.fd, request, argument);
		if (!should_repeat(error))
			break;
	}
	return error == -ENOENT ? disconnect(error) : error;
}

/* A child of vfork shares this memory but has descriptors of its own, so it changes nothing. */
static int call_once(unsigned long request, const void *argument)
{
	int fd = open_device(), error;

	if (fd < 0)
		return fd;
	error = device_ioctl(fd, request, argument);
	close_fd(fd);
	return error;
}

static int call_exclusively(unsigned long request, const void *argument)
{
	sigset_t all, before;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pthread_mutex_lock(&self.lock);
	error = call_locked(request, argument);
	pthread_mutex_unlock(&self.lock);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return error;
}

static __attribute__((noinline)) int call_carefully(unsigned long request, const void *argument)
{
	int saved_errno = errno;
	bool owner = !self.owner || self.owner == getpid();
	int error = owner ? call_exclusively(request, argument) : call_once(request, argument);

	errno = saved_errno;
	return error;
}

static int call_directly(unsigned long request, const void *argument)
{
	int fd, error = -EBADF;

	self.users++;
	fd = self.fd;
	if (fd >= 0 && self.page->closes == self.closes && fd == self.fd)
		error = device_ioctl(fd, request, argument);
	if (!--self.users && self.retired >= 0)
		close_retired();
	return error;
}

int connection_call(unsigned long request, const void *argument)
{
	int error;

	if (self.fd < 0) {
		error = self.error;
		if (error && now_ns() < self.retry_at)
			return error;
	}
	error = call_directly(request, argument);
	if (error && (error == -ENOENT || should_repeat(error)))
		error = call_carefully(request, argument);
	return error;
}

/* The threads that held the lock or counted as users do not exist in the child. */
static void after_fork(void)
{
	self.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	self.users = 0;
	self.owner = getpid();
}

static __attribute__((constructor)) void watch_forks(void)
{
	self.owner = getpid();
	pthread_atfork(NULL, NULL, after_fork);
}
