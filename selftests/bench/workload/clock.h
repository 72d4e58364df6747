/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BENCH_CLOCK_H
#define BENCH_CLOCK_H

#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static inline int64_t wall_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static inline int64_t timer_field(const char *text, const char *label)
{
	const char *field = strstr(text, label);

	if (!field)
		errx(1, "/proc/timer_list has no %s", label);
	return strtoll(strchr(field, ':') + 1, NULL, 10);
}

/*
 * The time that the first CPU has not been idle. In a counting guest that is every instruction run
 * so far, by any process, kernel worker or interrupt.
 */
static inline int64_t busy_ns(void)
{
	static char text[32768];
	int fd = open("/proc/timer_list", O_RDONLY);
	int64_t now = wall_ns();
	ssize_t length = 0, more;

	while ((more = read(fd, text + length, sizeof(text) - 1 - length)) > 0)
		length += more;
	if (more < 0)
		err(1, "/proc/timer_list");
	close(fd);
	text[length] = '\0';
	return now - timer_field(text, ".idle_sleeptime") - timer_field(text, ".iowait_sleeptime");
}

/* Lets workers and helper processes finish what was put off, so that it is counted. */
static inline void settle(void)
{
	usleep(250000);
}

#endif
