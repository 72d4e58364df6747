/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading libdw's description of a frame, in the ways that all architectures need. */
#ifndef NMTCTL_ARCH_CFI_SAVED_H
#define NMTCTL_ARCH_CFI_SAVED_H

#include <elfutils/libdw.h>
#include <stdbool.h>

/* Where the caller's value of a register is. */
struct saved {
	enum {
		IN_PLACE,
		LOST,
		FROM_CFA,
		FROM_BP,
		ELSEWHERE
	} how;
	int64_t offset;
};

/* Registers have DWARF's numbers. */
bool cfi_is_register_plus(const Dwarf_Op *op, unsigned int reg, int64_t *offset);
struct saved cfi_find_saved(Dwarf_Frame *frame, unsigned int reg, unsigned int bp);

#endif
