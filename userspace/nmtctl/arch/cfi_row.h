/* SPDX-License-Identifier: GPL-2.0-only */
/* What call frame information says of one address, as far as a rule of any architecture can use it. */
#ifndef NMTCTL_ARCH_CFI_ROW_H
#define NMTCTL_ARCH_CFI_ROW_H

#include <dwarf.h>
#include <stdbool.h>
#include <stdint.h>

/* Registers have DWARF's numbers. No rule needs one from this number on, so it stands for them all. */
#define CFI_OTHER_REGISTER 32
/* The longest expression that a rule can express is that of a PLT. */
#define MAX_CFI_OPS 9

/* One operation of an expression. Each register plus a number is spelt DW_OP_bregx. */
struct cfi_op {
	uint8_t atom, reg;
	int64_t number;
};

enum saved_how {
	IN_PLACE,
	UNDEFINED,
	FROM_CFA,
	FROM_REGISTER,
	ELSEWHERE
};

/* Where the caller's value of a register is. */
struct saved {
	uint8_t how; /* enum saved_how */
	uint8_t base; /* for FROM_REGISTER */
	int32_t offset;
};

struct cfi_row {
	bool is_signal;
	uint8_t return_column;
	uint8_t nr_cfa_ops; /* 0 if the CFA is not known, or no rule could express it */
	bool cfa_is_plain; /* it was given as a register and an offset, so either can be changed */
	struct cfi_op cfa[MAX_CFI_OPS];
	struct saved saved[CFI_OTHER_REGISTER + 1];
};

static inline bool cfi_is_register_plus(const struct cfi_op *op, unsigned int reg)
{
	return op->atom == DW_OP_bregx && op->reg == reg;
}

#endif
