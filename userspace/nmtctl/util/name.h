/* SPDX-License-Identifier: GPL-2.0-only */
/* Names that a tracked process chose (comm, paths, symbols, tags) can hold any bytes. */
#ifndef NMTCTL_NAME_H
#define NMTCTL_NAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NAME_SIZE 4096

/*
 * Copy @name as printable UTF-8: invalid bytes, and those of control and direction-changing
 * characters, become \xNN. NULL becomes "-", and what does not fit, "...". Returns @buffer.
 */
char *name_safe(char *buffer, size_t size, const char *name);

/* The same in a temporary that lasts to the end of the block: printf("%s", SAFE(comm)). */
#define SAFE(name) name_safe((char[NAME_SIZE]){}, NAME_SIZE, name)

/* @name as one word of a command that is advised, quoted if need be. The caller frees it. */
char *shell_word(const char *name);

/* Whether a terminal simply draws this code point. */
bool is_printable(uint32_t c);

#endif
