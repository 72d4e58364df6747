// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * libnmt-malloc.so, for a tracked program that is started with it in LD_PRELOAD. Its constructor asks
 * the module for the sampler. The library defines no symbol and needs none, and keeps no descriptor.
 */
#include <fcntl.h>
#include <linux/nmt_sampler.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

#include "../libnmt/arch/arch.h"
#include "../sampler/plan/text.h"

#define DEFAULT_INTERVAL (512ULL << 10)
#define MAX_INTERVAL (1ULL << 40)

/* Returns what follows @start in the first variable that begins so, or NULL. */
static const char *find_variable(char *const *environment, const char *start)
{
	const char *rest = NULL;

	while (*environment && !rest)
		rest = text_after(*environment++, start);
	return rest;
}

static uint64_t chosen_interval(char *const *environment)
{
	const char *rest = find_variable(environment, "NMT_MALLOC=exact");
	const char *digits = find_variable(environment, "NMT_SAMPLE_INTERVAL=");
	uint64_t interval = 0;

	if (rest && !*rest)
		return 0;
	for (; digits && *digits >= '0' && *digits <= '9' && interval <= MAX_INTERVAL; digits++)
		interval = interval * 10 + (*digits - '0');
	return interval && interval <= MAX_INTERVAL ? interval : DEFAULT_INTERVAL;
}

/* glibc has not set this yet, but passes a constructor the arguments of main(). musl has, and does not. */
extern char **environ __attribute__((weak));

static __attribute__((constructor)) void ask_for_sampler(int count __attribute__((unused)),
							 char **arguments __attribute__((unused)),
							 char **passed)
{
	char **environment = &environ && environ ? environ : passed;
	struct nmt_sampler_self request = {
		.size = sizeof(request),
		.sample_interval = chosen_interval(environment),
	};
	const int fd =
		arch_syscall(SYS_openat, AT_FDCWD, (long)NMT_SELF_DEVICE, O_RDWR | O_CLOEXEC);
	int error;

	if (fd < 0)
		return;
	error = arch_syscall(SYS_ioctl, fd, NMT_IOC_SAMPLER_SELF, (long)&request);
	arch_syscall(SYS_close, fd, 0, 0);
	if (!error)
		((void (*)(void))(request.address + NMT_SAMPLER_BEGIN))();
}
