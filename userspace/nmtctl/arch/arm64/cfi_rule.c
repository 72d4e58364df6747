// SPDX-License-Identifier: GPL-2.0-only
/*
 * Unwind rules for arm64. The module takes the signature off every return address, so a rule need not
 * say where DW_CFA_AARCH64_negate_ra_state has turned signing on.
 */
#include "arch/arm64/rule.h"
#include "arch/cfi_rule.h"

/* DWARF's numbers for the registers that rules know. */
struct cfi_machine {
	unsigned int bp, link, sp;
};

const struct cfi_machine *cfi_machine_of(Elf *elf)
{
	static const struct cfi_machine arm64 = { .bp = 29, .link = 30, .sp = 31 };
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header) || header.e_ident[EI_DATA] != ELFDATA2LSB ||
	    header.e_ident[EI_CLASS] != ELFCLASS64)
		return NULL;
	return header.e_machine == EM_AARCH64 ? &arm64 : NULL;
}

/* Returns false unless the register is in place, or within the frame. */
static bool find_slot(struct saved saved, int64_t *slot)
{
	const bool is_in_frame = saved.how == FROM_CFA && saved.offset < 0 &&
				 saved.offset > INT32_MIN;

	*slot = is_in_frame ? -saved.offset : 0;
	return is_in_frame || saved.how == IN_PLACE;
}

struct nmt_rule cfi_rule_compile(const struct cfi_machine *machine, const struct cfi_row *row)
{
	const struct nmt_rule unknown = { .cfa = NMT_CFA_UNKNOWN };
	const struct saved link = row->saved[machine->link], bp = row->saved[machine->bp];
	int64_t bp_slot, link_slot;

	if (row->is_signal)
		return (struct nmt_rule){ .cfa = NMT_CFA_SIGNAL };
	if (row->return_column != machine->link)
		return unknown;
	if (link.how == UNDEFINED)
		return (struct nmt_rule){ .cfa = NMT_CFA_END };
	if (!find_slot(link, &link_slot) || !find_slot(bp, &bp_slot) || row->nr_cfa_ops != 1)
		return unknown;
	if (cfi_is_register_plus(row->cfa, machine->sp))
		return rule_with_slots(NMT_CFA_SP, row->cfa->number, bp_slot, link_slot);
	if (cfi_is_register_plus(row->cfa, machine->bp))
		return rule_with_slots(NMT_CFA_BP, row->cfa->number, bp_slot, link_slot);
	return unknown;
}
