// SPDX-License-Identifier: GPL-2.0-only
/* The module's times are those of the monotonic clock. */
#include <time.h>

#include "capture/capture.h"

#define NS_PER_S 1000000000ULL
#define NS_PER_MS 1000000

static uint64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

uint64_t monotonic_now(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

uint64_t wall_time_ms(uint64_t monotonic_ns)
{
	return (read_clock(CLOCK_REALTIME) - monotonic_now() + monotonic_ns) / NS_PER_MS;
}

uint64_t wall_time(uint64_t monotonic_ns)
{
	return wall_time_ms(monotonic_ns) / 1000;
}
