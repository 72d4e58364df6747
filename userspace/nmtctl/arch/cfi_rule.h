/* SPDX-License-Identifier: GPL-2.0-only */
/* From libdw's description of a frame at one address to the module's fixed-size unwind rule. */
#ifndef NMTCTL_ARCH_CFI_RULE_H
#define NMTCTL_ARCH_CFI_RULE_H

#include <elfutils/libdw.h>

#include <linux/nmt.h>

/* One kind of program that this architecture runs, such as its 64-bit or its 32-bit ones. */
struct cfi_machine;

/* The kind of program that @elf is, or NULL if the module cannot unwind it. */
const struct cfi_machine *cfi_machine_of(Elf *elf);

/* The rule for @frame. It is NMT_CFA_UNKNOWN where a rule cannot express the frame. */
struct nmt_rule cfi_rule_compile(const struct cfi_machine *machine, Dwarf_Frame *frame);

#endif
