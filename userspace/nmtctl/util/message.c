// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "util/message.h"
#include "util/name.h"
#include "util/progress.h"

static char *diverted;
static size_t diverted_size;

void messages_divert(char *buffer, size_t size)
{
	diverted = buffer;
	diverted_size = size;
}

/* Allocates nothing, since it also reports a lack of memory. */
static void say(const char *format, va_list args)
{
	char raw[2 * NAME_SIZE], safe[2 * NAME_SIZE];
	int saved = errno;

	vsnprintf(raw, sizeof(raw), format, args);
	progress_pause();
	if (diverted)
		name_safe(diverted, diverted_size, raw);
	else
		fprintf(stderr, "nmtctl: %s\n", name_safe(safe, sizeof(safe), raw));
	progress_resume();
	errno = saved;
}

void note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(format, args);
	va_end(args);
}

int fail(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(format, args);
	va_end(args);
	return -1;
}
