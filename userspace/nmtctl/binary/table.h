/* SPDX-License-Identifier: GPL-2.0-only */
/* The compiler from an ELF file's call frame information to the module's unwind rows. */
#ifndef NMTCTL_TABLE_H
#define NMTCTL_TABLE_H

#include <elfutils/libdw.h>
#include <stdbool.h>

#include <linux/nmt.h>

struct table {
	struct nmt_row *rows;
	size_t count;
};

/*
 * Whatever @elf holds, the rows are valid for NMT_IOC_TABLE, and the work is bounded. A file that
 * is damaged, or for another architecture, gives fewer rows or none. The caller frees the rows.
 */
struct table table_compile(Elf *elf);

/* The rest is between the compiler's own files. */

/* The code that one FDE describes. */
struct fde {
	uint64_t address, size;
	uint64_t offset; /* of that code in the file */
	uint64_t cost; /* bytes of instructions that libdw runs for each row */
	Dwarf_CFI *cfi;
};

struct fde_list {
	struct fde *fdes;
	size_t count;
};

/* Append those of .eh_frame, or else those of .debug_frame. */
void fde_collect(struct fde_list *list, Elf *elf, Dwarf_CFI *cfi, bool eh_frame);

#endif
