// SPDX-License-Identifier: GPL-2.0-only
/* Unwind rules for x86-64 and i386, where a call leaves the return address just below the CFA. */
#include "arch/cfi_rule.h"
#include "util/alloc.h"

/* DWARF's numbers for the registers that rules know, and the size of a word. */
struct cfi_machine {
	unsigned int sp, bp, bx, ip;
	int word;
};

const struct cfi_machine *cfi_machine_of(Elf *elf)
{
	static const struct cfi_machine amd64 = { .sp = 7, .bp = 6, .bx = 3, .ip = 16, .word = 8 };
	static const struct cfi_machine ia32 = { .sp = 4, .bp = 5, .bx = 3, .ip = 8, .word = 4 };
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header) || header.e_ident[EI_DATA] != ELFDATA2LSB)
		return NULL;
	if (header.e_machine == EM_386)
		return &ia32;
	return header.e_machine == EM_X86_64 ? &amd64 : NULL;
}

/* Whether @ops is the linker's CFA for a PLT: sp + word + ((ip & 15) >= 11 ? word : 0). */
static bool is_plt(const struct cfi_machine *m, const struct cfi_op *ops, size_t count)
{
	const uint8_t atoms[] = {
		DW_OP_bregx,
		DW_OP_bregx,
		DW_OP_lit15,
		DW_OP_and,
		DW_OP_lit11,
		DW_OP_ge,
		m->word == 8 ? DW_OP_lit3 : DW_OP_lit2,
		DW_OP_shl,
		DW_OP_plus,
	};

	if (count != ARRAY_SIZE(atoms))
		return false;
	for (size_t i = 0; i < count; i++)
		if (ops[i].atom != atoms[i])
			return false;
	return ops[0].reg == m->sp && ops[0].number == m->word && ops[1].reg == m->ip &&
	       !ops[1].number;
}

static bool compile_cfa(const struct cfi_machine *m, const struct cfi_row *row,
			struct nmt_rule *rule)
{
	const struct cfi_op *ops = row->cfa;
	const size_t count = row->nr_cfa_ops;
	bool deref;

	if (!count)
		return false;
	if (count > 1 && is_plt(m, ops, count)) {
		rule->cfa = NMT_CFA_PLT;
		return true;
	}
	deref = count > 1 && ops[1].atom == DW_OP_deref;
	if (deref && count == 3 && ops[2].atom == DW_OP_plus_uconst &&
	    (uint64_t)ops[2].number <= INT16_MAX)
		rule->cfa_add = (int16_t)ops[2].number;
	else if (count != 1U + deref)
		return false;

	if (cfi_is_register_plus(ops, m->sp))
		rule->cfa = deref ? NMT_CFA_SP_DEREF : NMT_CFA_SP;
	else if (cfi_is_register_plus(ops, m->bp))
		rule->cfa = deref ? NMT_CFA_BP_DEREF : NMT_CFA_BP;
	else if (cfi_is_register_plus(ops, m->bx) && !deref)
		rule->cfa = NMT_CFA_BX;
	else
		return false;
	rule->cfa_offset = (int32_t)ops->number;
	return ops->number == rule->cfa_offset;
}

/* The only register that a rule can find another from is bp. */
static struct saved find_saved(const struct cfi_machine *m, const struct cfi_row *row,
			       unsigned int reg)
{
	struct saved saved = row->saved[reg];

	if (saved.offset != (int16_t)saved.offset ||
	    (saved.how == FROM_REGISTER && saved.base != m->bp))
		saved.how = ELSEWHERE;
	return saved;
}

static bool compile_saved(const struct cfi_machine *m, const struct cfi_row *row,
			  struct nmt_rule *rule)
{
	struct saved bp = find_saved(m, row, m->bp), bx = find_saved(m, row, m->bx);

	if (bp.how == FROM_CFA || bp.how == FROM_REGISTER) {
		rule->flags |= NMT_RULE_BP_SAVED | (bp.how == FROM_REGISTER ? NMT_RULE_FROM_BP : 0);
		rule->bp_offset = (int16_t)bp.offset;
	}
	/* Hardly any caller needs bx, so one that cannot be found is no reason to stop. */
	if (bx.how == (bp.how == FROM_REGISTER ? FROM_REGISTER : FROM_CFA)) {
		rule->flags |= NMT_RULE_BX_SAVED;
		rule->bx_offset = (int16_t)bx.offset;
	}
	return bp.how != ELSEWHERE;
}

struct nmt_rule cfi_rule_compile(const struct cfi_machine *machine, const struct cfi_row *row)
{
	struct nmt_rule rule = {};
	const struct saved ip = row->saved[row->return_column];

	if (row->is_signal)
		return (struct nmt_rule){ .cfa = NMT_CFA_SIGNAL };
	if (ip.how == UNDEFINED)
		return (struct nmt_rule){ .cfa = NMT_CFA_END };
	if (ip.how == FROM_CFA && ip.offset == -machine->word && compile_cfa(machine, row, &rule) &&
	    compile_saved(machine, row, &rule))
		return rule;
	return (struct nmt_rule){ .cfa = NMT_CFA_UNKNOWN };
}
