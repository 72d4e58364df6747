/* SPDX-License-Identifier: GPL-2.0-only */
/* Listing the FDEs. libdw finds one by address, but leaves their addresses encoded in a listing. */
#ifndef NMTCTL_FDE_H
#define NMTCTL_FDE_H

#include <elfutils/libdw.h>
#include <stdbool.h>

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

/*
 * Append those of .eh_frame if @eh_frame is set, and otherwise those of .debug_frame.
 * @cfi is only passed on to them.
 */
void fde_collect(struct fde_list *list, Elf *elf, Dwarf_CFI *cfi, bool eh_frame);

#endif
