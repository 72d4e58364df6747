// SPDX-License-Identifier: GPL-2.0-only
/*
 * Unwind rules for arm64. The module takes the signature off every return address, so a rule need not
 * say where DW_CFA_AARCH64_negate_ra_state has turned signing on.
 */
#include "arch/arm64/rule.h"
#include "arch/cfi_rule.h"
#include "arch/cfi_saved.h"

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

struct nmt_rule cfi_rule_compile(const struct cfi_machine *machine, Dwarf_Frame *frame)
{
	const struct nmt_rule unknown = { .cfa = NMT_CFA_UNKNOWN };
	bool is_signal = false;
	const int column = dwarf_frame_info(frame, NULL, NULL, &is_signal);
	const struct saved link = cfi_find_saved(frame, machine->link, machine->bp);
	const struct saved bp = cfi_find_saved(frame, machine->bp, machine->bp);
	int64_t offset, bp_slot, link_slot;
	Dwarf_Op *ops;
	size_t count;

	if (is_signal)
		return (struct nmt_rule){ .cfa = NMT_CFA_SIGNAL };
	if (column != (int)machine->link)
		return unknown;
	if (link.how == LOST)
		return (struct nmt_rule){ .cfa = NMT_CFA_END };
	if (!find_slot(link, &link_slot) || !find_slot(bp, &bp_slot) ||
	    dwarf_frame_cfa(frame, &ops, &count) || count != 1)
		return unknown;
	if (cfi_is_register_plus(ops, machine->sp, &offset))
		return rule_with_slots(NMT_CFA_SP, offset, bp_slot, link_slot);
	if (cfi_is_register_plus(ops, machine->bp, &offset))
		return rule_with_slots(NMT_CFA_BP, offset, bp_slot, link_slot);
	return unknown;
}
