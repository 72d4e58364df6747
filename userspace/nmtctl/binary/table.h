/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The compiler from a binary to the module's unwind rows. Its sources are the call frame information,
 * Go's table, and for what neither covers the machine code itself.
 */
#ifndef NMTCTL_TABLE_H
#define NMTCTL_TABLE_H

#include "arch/code_rules.h"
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

/* The part of that which reads machine code, for any @spans of the file. */
struct table table_derive(Elf *elf, struct code_span *spans, size_t count);

#endif
