// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>

#include "arch/cfi_saved.h"

bool cfi_is_register_plus(const Dwarf_Op *op, unsigned int reg, int64_t *offset)
{
	*offset = (int64_t)(op->atom == DW_OP_bregx ? op->number2 : op->number);
	return op->atom == DW_OP_bregx ? op->number == reg : op->atom == DW_OP_breg0 + reg;
}

struct saved cfi_find_saved(Dwarf_Frame *frame, unsigned int reg, unsigned int bp)
{
	struct saved saved = { ELSEWHERE, 0 };
	Dwarf_Op space[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, (int)reg, space, &ops, &count))
		return saved;
	if (!count)
		return (struct saved){ ops ? LOST : IN_PLACE, 0 };
	/* libdw starts every rule by pushing the CFA, whether it is used or not. */
	if (ops[0].atom != DW_OP_call_frame_cfa || count > 2)
		return saved;
	if (count == 1 || ops[1].atom == DW_OP_plus_uconst)
		saved = (struct saved){ FROM_CFA, count == 1 ? 0 : (int64_t)ops[1].number };
	else if (cfi_is_register_plus(&ops[1], bp, &saved.offset))
		saved.how = FROM_BP;
	return saved;
}
