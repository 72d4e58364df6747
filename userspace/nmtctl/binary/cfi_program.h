/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Running the instructions of an FDE, one row at a time. libdw can only give the row for one address,
 * for which it finds the FDE and runs it from its start, at over ten times the cost.
 */
#ifndef NMTCTL_CFI_PROGRAM_H
#define NMTCTL_CFI_PROGRAM_H

#include "arch/cfi_row.h"
#include "binary/fde.h"

/* Compilers remember one or two rows at a time. */
#define MAX_REMEMBERED_ROWS 32

/* Start with all zeros. One serves for many FDEs in turn. */
struct cfi_program {
	const struct fde *fde;
	struct cfi_cursor cursor;
	uint64_t location; /* from the start of the FDE's code */
	struct cfi_row row;
	/* The last FDE's CIE, and the row that it leaves. @section is NULL if it is of no use. */
	const struct cfi_section *section;
	struct cie cie;
	struct cfi_row initial;
	size_t nr_remembered;
	struct cfi_row remembered[MAX_REMEMBERED_ROWS];
};

void cfi_program_start(struct cfi_program *program, const struct fde *fde);

/*
 * The row that holds from where the last one ended until *@end, which rises with each call until it is
 * the size of the FDE's code. NULL stands for all that follows an instruction which is not valid.
 */
const struct cfi_row *cfi_program_next(struct cfi_program *program, uint64_t *end);

#endif
