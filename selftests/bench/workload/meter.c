// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: meter COMMAND...
 * Runs COMMAND without its output. Prints the busy time that passed, the part of it that was
 * COMMAND's own, and COMMAND's peak resident bytes.
 */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "clock.h"

static int64_t timeval_ns(struct timeval time)
{
	return time.tv_sec * 1000000000LL + time.tv_usec * 1000LL;
}

int main(int argc, char **argv)
{
	struct rusage usage;
	int64_t start;
	int status;

	if (argc < 2)
		errx(2, "usage: meter COMMAND...");
	settle();
	start = busy_ns();
	if (!fork()) {
		dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
		execvp(argv[1], argv + 1);
		err(1, "%s", argv[1]);
	}
	if (wait4(-1, &status, 0, &usage) < 0 || status)
		errx(1, "%s failed", argv[1]);
	settle();
	printf("%ld %ld %ld\n", busy_ns() - start,
	       timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime), usage.ru_maxrss * 1024);
	return 0;
}
