/* SPDX-License-Identifier: GPL-2.0-only */
/* The compiler from a binary's call frame information to the module's unwind rows. */
#ifndef NMTCTL_TABLE_H
#define NMTCTL_TABLE_H

#include "binary/binary.h"

/* Whoever gets a table frees its rows. */
struct table {
	struct nmt_row *rows;
	size_t count;
};

/*
 * Compile the binary's table in the sandbox. The module checks the rows themselves. Returns false
 * if the binary or a child could not be had. If the parser fails, the table is empty and lost.
 */
bool table_of_binary(struct binary *binary, struct table *table);

/*
 * The compiler itself, for the sandbox. Its work is bounded, and a file that is damaged or for
 * another architecture gives fewer rows or none.
 */
struct table table_compile(Elf *elf);

#endif
