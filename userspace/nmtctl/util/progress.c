// SPDX-License-Identifier: GPL-2.0-only
/*
 * A thread draws the line, so it moves even while nmtctl waits in the kernel or for a child. The thread
 * takes no signal, and no lock of the C library's that a forked child could find held.
 */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "util/name.h"
#include "util/progress.h"

#define ERASE "\r\033[K"
/* A line that wrapped could not be erased. */
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

static struct {
	pid_t owner; /* the process that has the thread, or 0 */
	pthread_t thread;
	pthread_cond_t ended;
	pthread_mutex_t lock; /* guards the rest, and the terminal */
	char step[256];
	bool is_shown, has_ended;
} progress = { .ended = PTHREAD_COND_INITIALIZER, .lock = PTHREAD_MUTEX_INITIALIZER };

static bool progress_is_on(void)
{
	return progress.owner && progress.owner == getpid();
}

static bool put(const char *text)
{
	return write(STDERR_FILENO, text, strlen(text)) > 0;
}

static void draw(unsigned int seconds)
{
	const pid_t foreground = tcgetpgrp(STDERR_FILENO);
	char line[sizeof(progress.step) + 64];

	if (foreground > 0 && foreground != getpgrp())
		return;
	snprintf(line, sizeof(line), ERASE WRAP_OFF "nmtctl: %u s, %s" WRAP_ON, seconds,
		 progress.step);
	progress.is_shown |= put(line);
}

static void *keep_drawing(void *unused)
{
	struct timespec start, next;

	clock_gettime(CLOCK_MONOTONIC, &start);
	pthread_mutex_lock(&progress.lock);
	for (next = start; !progress.has_ended; clock_gettime(CLOCK_MONOTONIC, &next)) {
		next = (struct timespec){ next.tv_sec + (next.tv_nsec >= start.tv_nsec),
					  start.tv_nsec };
		if (pthread_cond_clockwait(&progress.ended, &progress.lock, CLOCK_MONOTONIC,
					   &next) == ETIMEDOUT &&
		    !progress.has_ended)
			draw(next.tv_sec - start.tv_sec);
	}
	pthread_mutex_unlock(&progress.lock);
	return unused;
}

void progress_begin(void)
{
	sigset_t all, before;

	if (progress.owner || !isatty(STDERR_FILENO) || !strcmp(getenv("TERM") ?: "dumb", "dumb"))
		return;
	strcpy(progress.step, "working");
	progress.has_ended = false;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	if (!pthread_create(&progress.thread, NULL, keep_drawing, NULL))
		progress.owner = getpid();
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void progress_step(const char *format, ...)
{
	char raw[NAME_SIZE];
	va_list args;

	if (!progress_is_on())
		return;
	va_start(args, format);
	vsnprintf(raw, sizeof(raw), format, args);
	va_end(args);
	pthread_mutex_lock(&progress.lock);
	name_safe(progress.step, sizeof(progress.step), raw);
	pthread_mutex_unlock(&progress.lock);
}

void progress_pause(void)
{
	if (!progress_is_on())
		return;
	pthread_mutex_lock(&progress.lock);
	if (progress.is_shown)
		put(ERASE);
	progress.is_shown = false;
}

void progress_resume(void)
{
	if (progress_is_on())
		pthread_mutex_unlock(&progress.lock);
}

void progress_end(void)
{
	if (!progress_is_on())
		return;
	progress_pause();
	progress.has_ended = true;
	pthread_cond_signal(&progress.ended);
	progress_resume();
	pthread_join(progress.thread, NULL);
	progress.owner = 0;
}
