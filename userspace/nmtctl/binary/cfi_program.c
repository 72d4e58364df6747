// SPDX-License-Identifier: GPL-2.0-only
/* The instructions are those of section 6.4.2 of DWARF 5, and GNU's. */
#include <sys/param.h>

#include "binary/cfi_program.h"

/* Three kinds of instruction have an operand in the low bits of their first byte. */
#define OPERAND_MASK 0x3f
/* Any FDE may have to run its CIE again, so a long one could cost quadratic time. */
#define MAX_CIE_BYTES 256

static uint8_t register_number(uint64_t number)
{
	return MIN(number, CFI_OTHER_REGISTER);
}

static uint8_t read_register(struct cfi_cursor *c)
{
	return register_number(cursor_unsigned(c));
}

/* Returns false for an operation that no rule has a use for. */
static bool read_op(struct cfi_cursor *c, struct cfi_op *op)
{
	const uint8_t atom = cursor_fixed(c, 1);

	*op = (struct cfi_op){ .atom = atom };
	switch (atom) {
	case DW_OP_breg0 ... DW_OP_breg31:
	case DW_OP_bregx:
		op->atom = DW_OP_bregx;
		op->reg = atom == DW_OP_bregx ? read_register(c) : atom - DW_OP_breg0;
		op->number = (int64_t)cursor_signed(c);
		return !c->failed;
	case DW_OP_plus_uconst:
		op->number = (int64_t)cursor_unsigned(c);
		return !c->failed;
	case DW_OP_lit0 ... DW_OP_lit31:
	case DW_OP_deref:
	case DW_OP_and:
	case DW_OP_ge:
	case DW_OP_shl:
	case DW_OP_plus:
		return true;
	default:
		return false;
	}
}

/* Returns how many operations it has, or 0 if no rule could express it. */
static uint8_t read_expression(struct cfi_cursor *c, struct cfi_op ops[MAX_CFI_OPS])
{
	struct cfi_cursor bytes = cursor_take(c, cursor_unsigned(c));
	uint8_t count = 0;

	while (bytes.at < bytes.end)
		if (count == MAX_CFI_OPS || !read_op(&bytes, &ops[count++]))
			return 0;
	return count;
}

static struct saved saved_at(enum saved_how how, uint8_t base, int64_t offset)
{
	return (struct saved){ offset == (int32_t)offset ? how : ELSEWHERE, base, (int32_t)offset };
}

/* The expression starts with the CFA on its stack. */
static struct saved read_saved_expression(struct cfi_cursor *c)
{
	struct cfi_op ops[MAX_CFI_OPS];
	const bool is_single = read_expression(c, ops) == 1;

	if (is_single && ops->atom == DW_OP_bregx)
		return saved_at(FROM_REGISTER, ops->reg, ops->number);
	if (is_single && ops->atom == DW_OP_plus_uconst)
		return saved_at(FROM_CFA, 0, ops->number);
	return (struct saved){ .how = ELSEWHERE };
}

static int64_t scale(const struct cfi_program *p, uint64_t offset)
{
	return (int64_t)(offset * (uint64_t)p->cie.raw.data_alignment_factor);
}

/* Where an instruction puts the register that it has named. */
static struct saved read_saved(struct cfi_program *p, uint8_t opcode, uint8_t reg)
{
	struct cfi_cursor *c = &p->cursor;

	switch (opcode) {
	case DW_CFA_offset_extended:
		return saved_at(FROM_CFA, 0, scale(p, cursor_unsigned(c)));
	case DW_CFA_offset_extended_sf:
		return saved_at(FROM_CFA, 0, scale(p, cursor_signed(c)));
	case DW_CFA_GNU_negative_offset_extended:
		return saved_at(FROM_CFA, 0, scale(p, -cursor_unsigned(c)));
	case DW_CFA_restore_extended:
		return p->initial.saved[reg];
	case DW_CFA_undefined:
		return (struct saved){ .how = UNDEFINED };
	case DW_CFA_same_value:
		return (struct saved){ .how = IN_PLACE };
	case DW_CFA_expression:
		return read_saved_expression(c);
	case DW_CFA_val_expression:
		cursor_take(c, cursor_unsigned(c));
		break;
	case DW_CFA_register:
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		cursor_unsigned(c);
		break;
	default:
		cursor_fail(c);
	}
	return (struct saved){ .how = ELSEWHERE };
}

static void define_cfa(struct cfi_program *p, uint8_t opcode)
{
	struct cfi_cursor *c = &p->cursor;
	struct cfi_op *cfa = p->row.cfa;

	cfa->atom = DW_OP_bregx;
	cfa->reg = read_register(c);
	cfa->number = opcode == DW_CFA_def_cfa ? (int64_t)cursor_unsigned(c) :
						 scale(p, cursor_signed(c));
	p->row.cfa_is_plain = true;
	p->row.nr_cfa_ops = 1;
}

/* The CFA's register and offset, to be changed. An expression has neither, and is spoilt. */
static struct cfi_op *plain_cfa(struct cfi_row *row)
{
	row->nr_cfa_ops = row->cfa_is_plain;
	return row->cfa;
}

static void advance(struct cfi_program *p, uint64_t steps)
{
	p->location += steps * p->cie.raw.code_alignment_factor;
}

/* Out of line, so that the loop over the usual instructions keeps its registers. */
static __attribute__((noinline)) void run_extended(struct cfi_program *p, uint8_t opcode)
{
	struct cfi_cursor *c = &p->cursor;
	uint8_t reg;

	switch (opcode) {
	/* The module takes the signature off every return address, whether it has one or not. */
	case DW_CFA_GNU_window_save: /* on arm64, DW_CFA_AARCH64_negate_ra_state */
		break;
	case DW_CFA_GNU_args_size:
		cursor_unsigned(c);
		break;
	case DW_CFA_advance_loc1:
		advance(p, cursor_fixed(c, 1));
		break;
	case DW_CFA_advance_loc2:
		advance(p, cursor_fixed(c, 2));
		break;
	case DW_CFA_advance_loc4:
		advance(p, cursor_fixed(c, 4));
		break;
	case DW_CFA_set_loc:
		p->location =
			cfi_section_pointer(p->fde->section, c, p->cie.encoding) - p->fde->address;
		break;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
		define_cfa(p, opcode);
		break;
	case DW_CFA_def_cfa_register:
		plain_cfa(&p->row)->reg = read_register(c);
		break;
	case DW_CFA_def_cfa_offset_sf:
		plain_cfa(&p->row)->number = scale(p, cursor_signed(c));
		break;
	case DW_CFA_def_cfa_expression:
		p->row.cfa_is_plain = false;
		p->row.nr_cfa_ops = read_expression(c, p->row.cfa);
		break;
	case DW_CFA_remember_state:
		if (p->nr_remembered < MAX_REMEMBERED_ROWS)
			p->remembered[p->nr_remembered++] = p->row;
		else
			cursor_fail(c);
		break;
	case DW_CFA_restore_state:
		if (p->nr_remembered)
			p->row = p->remembered[--p->nr_remembered];
		else
			cursor_fail(c);
		break;
	default:
		reg = read_register(c);
		p->row.saved[reg] = read_saved(p, opcode, reg);
	}
}

/* Run until an instruction moves beyond @location, or none is left. */
static inline __attribute__((always_inline)) void run_past(struct cfi_program *p, uint64_t location)
{
	struct cfi_cursor *c = &p->cursor;

	while (c->at < c->end && p->location <= location) {
		const uint8_t opcode = *c->at++, operand = opcode & OPERAND_MASK;
		const uint8_t kind = opcode - operand;

		if (kind == DW_CFA_advance_loc)
			advance(p, operand);
		else if (opcode == DW_CFA_def_cfa_offset)
			plain_cfa(&p->row)->number = (int64_t)cursor_unsigned(c);
		else if (kind == DW_CFA_offset)
			p->row.saved[register_number(operand)] =
				saved_at(FROM_CFA, 0, scale(p, cursor_unsigned(c)));
		else if (kind == DW_CFA_restore)
			p->row.saved[register_number(operand)] =
				p->initial.saved[register_number(operand)];
		else if (opcode != DW_CFA_nop)
			run_extended(p, opcode);
	}
}

static void begin(struct cfi_program *p, const uint8_t *instructions, const uint8_t *end)
{
	p->cursor = (struct cfi_cursor){ instructions, end, false };
	p->row = p->initial;
	p->location = 0;
	p->nr_remembered = 0;
}

/* Find the row that each FDE of this one's CIE starts with. */
static bool run_cie(struct cfi_program *p)
{
	const struct cie *cie = cfi_section_cie(p->fde->section, p->fde->cie);
	const Dwarf_CIE *raw = &p->cie.raw;

	if (!cie)
		return false;
	p->cie = *cie;
	if ((size_t)(raw->initial_instructions_end - raw->initial_instructions) > MAX_CIE_BYTES ||
	    raw->return_address_register >= CFI_OTHER_REGISTER)
		return false;
	p->initial = (struct cfi_row){
		.is_signal = memchr(raw->augmentation, 'S',
				    strnlen(raw->augmentation, MAX_AUGMENTATION)),
		.return_column = raw->return_address_register,
	};
	begin(p, raw->initial_instructions, raw->initial_instructions_end);
	run_past(p, 0);
	p->initial = p->row;
	return !p->cursor.failed && !p->location;
}

void cfi_program_start(struct cfi_program *program, const struct fde *fde)
{
	program->fde = fde;
	if (program->section != fde->section || program->cie.offset != fde->cie)
		program->section = run_cie(program) ? fde->section : NULL;
	begin(program, fde->instructions, fde->end);
	if (!program->section)
		cursor_fail(&program->cursor);
}

const struct cfi_row *cfi_program_next(struct cfi_program *program, uint64_t *end)
{
	const uint64_t start = program->location, size = program->fde->size;

	run_past(program, start);
	*end = program->location > start && !program->cursor.failed ? MIN(program->location, size) :
								      size;
	return program->cursor.failed ? NULL : &program->row;
}
