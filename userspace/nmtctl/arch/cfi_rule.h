/* SPDX-License-Identifier: GPL-2.0-only */
/* From a row of call frame information to the module's fixed-size unwind rule. */
#ifndef NMTCTL_ARCH_CFI_RULE_H
#define NMTCTL_ARCH_CFI_RULE_H

#include <gelf.h>
#include <stddef.h>

#include <linux/nmt.h>

#include "arch/cfi_row.h"

/* One kind of program that this architecture runs, such as its 64-bit or its 32-bit ones. */
struct cfi_machine;

/* The kind of program that @elf is, or NULL if the module cannot unwind it. */
const struct cfi_machine *cfi_machine_of(Elf *elf);

/* The rule for @row. It is NMT_CFA_UNKNOWN where a rule cannot express the frame. */
struct nmt_rule cfi_rule_compile(const struct cfi_machine *machine, const struct cfi_row *row);

#endif
