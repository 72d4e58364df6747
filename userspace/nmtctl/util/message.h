/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Messages on stderr. An error reads "cause; cure". %m works. The whole line is made safe for a
 * terminal, so names can be passed as they are.
 */
#ifndef NMTCTL_MESSAGE_H
#define NMTCTL_MESSAGE_H

#include <stddef.h>

void note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Returns -1, for `return fail(...)`. */
int fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* From now on each message replaces the text in @buffer and is not shown. NULL ends that. */
void messages_divert(char *buffer, size_t size);

#endif
