// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "binary/sandbox.h"

/*
 * A user and group id from a range that neither distributions nor systemd hand out. It is not
 * "nobody", because tracked processes run as that user and could then kill another's parser.
 */
#define SANDBOX_ID 2147483646
#define MAX_MEMORY (2ULL << 30)

/* Lower a limit for good. One that is lower already stays. */
static bool lower_limit(int resource, rlim_t most)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit))
		return false;
	limit.rlim_cur = limit.rlim_max = most < limit.rlim_cur ? most : limit.rlim_cur;
	return !setrlimit(resource, &limit);
}

/* The size of the address space that was inherited, mapped files included. 0 if it is not known. */
static uint64_t address_space_size(void)
{
	int fd = open("/proc/self/statm", O_RDONLY);
	char text[32] = "";
	ssize_t size = read(fd, text, sizeof(text) - 1);

	close(fd);
	return size > 0 ? strtoull(text, NULL, 10) * getpagesize() : 0;
}

static bool limit_memory(void)
{
	uint64_t share = (uint64_t)sysconf(_SC_PHYS_PAGES) * getpagesize() / 4;
	struct rlimit data;

	/* The helper's limit on its own data would count the whole size of a sparse extract. */
	if (!getrlimit(RLIMIT_DATA, &data)) {
		data.rlim_cur = data.rlim_max;
		setrlimit(RLIMIT_DATA, &data);
	}
	return lower_limit(RLIMIT_AS,
			   address_space_size() + (share < MAX_MEMORY ? share : MAX_MEMORY));
}

/* An nmtctl without CAP_SETUID or CAP_SETGID has no other ids to give, so its child keeps them. */
static bool change_ids(void)
{
	if (setgroups(0, NULL) && errno != EPERM)
		return false;
	if (setresgid(SANDBOX_ID, SANDBOX_ID, SANDBOX_ID) && errno != EPERM)
		return false;
	return !setresuid(SANDBOX_ID, SANDBOX_ID, SANDBOX_ID) || errno == EPERM;
}

static bool drop_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};

	return !syscall(SYS_capset, &header, none) && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
}

bool sandbox_enter(pid_t parent)
{
	if (!limit_memory() || !change_ids() || !drop_capabilities())
		return false;
	/* A change of ids resets both of these. The child has a copy of nmtctl's memory to hide. */
	if (prctl(PR_SET_DUMPABLE, 0) || prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
		return false;
	/* The parent's clock runs out first, unless the parent has been stopped. */
	return lower_limit(RLIMIT_CPU, 2 * SANDBOX_SECONDS) && lower_limit(RLIMIT_CORE, 0) &&
	       lower_limit(RLIMIT_NPROC, 0) && lower_limit(RLIMIT_NOFILE, 0);
}
