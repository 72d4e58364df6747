// SPDX-License-Identifier: GPL-2.0-only
#include <capstone.h>
#include <string.h>

#include "arch/flow.h"
#include "util/alloc.h"

#define SIZE 4

/* Capstone 4 knows only Armv8.0, so the branches and the hints are told by their bits. */
#define NOP 0xd503201f
#define HINT_MASK 0xfffff01f
#define TO_REGISTER 0xd6000000 /* br, blr and ret, with or without a signature */
#define TO_REGISTER_MASK 0xfe000000
#define ADD_REGISTER 0x8b000000
#define ADD_REGISTER_MASK 0xff000000
#define UDF_MASK 0xffff0000
#define LOAD_SIGRETURN 0xd2801168 /* mov x8, #139 */
#define LOAD_CLONE 0xd2801b88 /* mov x8, #220 */
#define SVC 0xd4000001

#define BITS(word, low, count) ((word) >> (low) & ((1U << (count)) - 1))

struct decoder {
	csh handle;
	cs_insn *raw;
	/* A large frame is made with a constant that has just been put in a register. */
	unsigned int constant_register;
	int64_t constant;
};

static bool is_register(const cs_arm64_op *operand, unsigned int reg)
{
	return operand->type == ARM64_OP_REG && operand->reg == reg;
}

/* Returns NULL unless @operand is x29 or x30, or the lower half of one. */
static struct use *use_of(struct instruction *out, const cs_arm64_op *operand)
{
	if (is_register(operand, ARM64_REG_X29) || is_register(operand, ARM64_REG_W29))
		return &out->bp;
	if (is_register(operand, ARM64_REG_X30) || is_register(operand, ARM64_REG_W30))
		return &out->link;
	return NULL;
}

static void set_effect(struct instruction *out, enum effect effect, int64_t amount)
{
	const bool is_known = amount >= -MAX_DEPTH && amount <= MAX_DEPTH;

	out->effect = is_known ? effect : EFFECT_WRITE_SP;
	out->amount = is_known ? (int32_t)amount : 0;
}

static bool constant_of(const struct decoder *d, const cs_arm64_op *operand, int64_t *value)
{
	const unsigned int shift = operand->shift.type == ARM64_SFT_LSL ? operand->shift.value : 0;

	if (operand->type == ARM64_OP_IMM)
		*value = operand->imm;
	else if (is_register(operand, d->constant_register))
		*value = d->constant;
	else
		return false;
	if (*value < 0 || *value > MAX_DEPTH || shift > 16)
		return false;
	*value <<= shift;
	return true;
}

/* The operands are the registers, the memory, and for a post-indexed form the step. */
static void decode_access(const cs_insn *raw, const cs_arm64_op *memory, struct instruction *out)
{
	const cs_arm64 *detail = &raw->detail->arm64;
	const bool is_post = memory + 1 < detail->operands + detail->op_count;
	const bool is_load = !strncmp(raw->mnemonic, "ld", 2);
	const bool on_stack = memory->mem.base == ARM64_REG_SP && !memory->mem.index;
	int64_t offset = memory->mem.disp;

	for (const cs_arm64_op *operand = detail->operands; operand < memory; operand++) {
		const bool is_whole = is_register(operand, ARM64_REG_X29) ||
				      is_register(operand, ARM64_REG_X30);
		struct use *use = use_of(out, operand);

		if (use && is_whole && on_stack && offset == (int16_t)offset)
			*use = (struct use){ is_load ? USE_LOAD : USE_STORE, (int16_t)offset };
		else if (use && is_load)
			use->how = USE_WRITE;
		offset += sizeof(uint64_t);
	}
	if (!detail->writeback && !is_post)
		return;
	if (on_stack && is_post && memory[1].type != ARM64_OP_IMM)
		out->effect = EFFECT_WRITE_SP;
	else if (on_stack)
		set_effect(out, EFFECT_GROW,
			   -(int64_t)(int32_t)(is_post ? memory[1].imm : memory->mem.disp));
	else if (memory->mem.base == ARM64_REG_X29)
		out->bp.how = USE_WRITE;
	else if (memory->mem.base == ARM64_REG_X30)
		out->link.how = USE_WRITE;
}

/* Returns whether the instruction gives its first operand the value of its second plus @amount. */
static bool find_amount(const struct decoder *d, int64_t *amount)
{
	const cs_arm64 *detail = &d->raw->detail->arm64;

	*amount = 0;
	if (d->raw->id == ARM64_INS_MOV || detail->op_count == 2)
		return !strcmp(d->raw->mnemonic, "mov");
	if ((d->raw->id != ARM64_INS_ADD && d->raw->id != ARM64_INS_SUB) ||
	    !constant_of(d, &detail->operands[2], amount))
		return false;
	*amount = d->raw->id == ARM64_INS_SUB ? -*amount : *amount;
	return true;
}

static void decode_arithmetic(struct decoder *d, struct instruction *out)
{
	const cs_arm64_op *to = d->raw->detail->arm64.operands, *from = to + 1;
	const bool is_move = d->raw->id == ARM64_INS_MOV || d->raw->id == ARM64_INS_MOVZ;
	int64_t amount, value = 0;
	const bool is_copy = find_amount(d, &amount);
	const bool is_constant = is_move &&
				 (is_register(from, ARM64_REG_XZR) || constant_of(d, from, &value));
	struct use *use = use_of(out, to);

	if (is_register(to, ARM64_REG_SP) && is_copy && is_register(from, ARM64_REG_SP))
		set_effect(out, EFFECT_GROW, -amount);
	else if (is_register(to, ARM64_REG_SP) && is_copy && is_register(from, ARM64_REG_X29))
		set_effect(out, EFFECT_SP_FROM_BP, amount);
	else if (is_register(to, ARM64_REG_SP))
		out->effect = EFFECT_WRITE_SP;
	else if (use == &out->bp && is_copy && is_register(from, ARM64_REG_SP))
		set_effect(out, EFFECT_BP_FROM_SP, amount);
	else if (use)
		use->how = is_constant && !value ? USE_CLEAR : USE_WRITE;

	if (is_constant) {
		d->constant_register = to->reg;
		d->constant = value;
	} else if (is_register(to, d->constant_register)) {
		d->constant_register = ARM64_REG_INVALID;
	}
}

static bool only_compares(const cs_insn *raw)
{
	return raw->id == ARM64_INS_CMP || raw->id == ARM64_INS_CMN || raw->id == ARM64_INS_TST ||
	       raw->id == ARM64_INS_CCMP || raw->id == ARM64_INS_CCMN;
}

static enum flow find_flow(const cs_insn *raw)
{
	switch (raw->id) {
	case ARM64_INS_BL:
		return FLOW_CALL;
	case ARM64_INS_B:
		return raw->mnemonic[1] ? FLOW_BRANCH : FLOW_JUMP;
	case ARM64_INS_CBZ:
	case ARM64_INS_CBNZ:
	case ARM64_INS_TBZ:
	case ARM64_INS_TBNZ:
		return FLOW_BRANCH;
	case ARM64_INS_BRK:
	case ARM64_INS_HLT:
		return FLOW_STOP;
	default:
		return FLOW_NEXT;
	}
}

static void decode_with_capstone(struct decoder *d, struct instruction *out)
{
	const cs_arm64 *detail = &d->raw->detail->arm64;
	const cs_arm64_op *operand = detail->operands, *const end = operand + detail->op_count;

	out->flow = find_flow(d->raw);
	if (out->flow == FLOW_STOP || !detail->op_count)
		return;
	if (out->flow != FLOW_NEXT) {
		out->target = end[-1].imm;
		return;
	}
	while (operand < end && operand->type != ARM64_OP_MEM)
		operand++;
	if (operand < end)
		decode_access(d->raw, operand, out);
	else if (detail->op_count > 1 && detail->operands->type == ARM64_OP_REG &&
		 !only_compares(d->raw))
		decode_arithmetic(d, out);
}

/* A tail call goes through x16 or x17, as BTI asks. A switch has just added an offset to its target. */
static enum flow flow_to_register(uint32_t word, uint32_t before)
{
	const unsigned int kind = BITS(word, 21, 3), reg = BITS(word, 5, 5);
	const bool is_computed = (before & ADD_REGISTER_MASK) == ADD_REGISTER &&
				 BITS(before, 0, 5) == reg;

	if (kind == 1)
		return FLOW_CALL;
	if (kind == 2 || (!kind && (reg == 16 || reg == 17) && !is_computed))
		return FLOW_RETURN;
	return FLOW_STOP;
}

/* Whatever a later extension's instruction does, it has its result's register in its lowest bits. */
static void decode_unknown(uint32_t word, struct instruction *out)
{
	const uint32_t add_vector_length = 0x0420501f, mask = 0xffa0f81f;

	if (!(word & UDF_MASK))
		out->flow = FLOW_STOP;
	else if ((word & mask) == add_vector_length)
		out->effect = EFFECT_WRITE_SP;
	else if (BITS(word, 0, 5) == 29)
		out->bp.how = USE_WRITE;
	else if (BITS(word, 0, 5) == 30)
		out->link.how = USE_WRITE;
}

static uint32_t word_at(const struct code_span *span, uint64_t offset)
{
	uint32_t word = 0;

	if (offset < span->size && span->size - offset >= SIZE)
		memcpy(&word, span->bytes + offset, SIZE);
	return word;
}

static void decode_one(struct decoder *d, const struct code_span *span, uint64_t done,
		       struct instruction *out)
{
	const uint32_t word = word_at(span, done);
	const uint8_t *bytes = span->bytes + done;
	uint64_t address = span->address + done;
	size_t left = SIZE;

	*out = (struct instruction){ .address = address, .size = SIZE };
	if ((word & HINT_MASK) == NOP)
		out->flow = word == NOP ? FLOW_PADDING : FLOW_NEXT;
	else if ((word & TO_REGISTER_MASK) == TO_REGISTER)
		out->flow = flow_to_register(word, word_at(span, done - SIZE));
	else if (word == LOAD_SIGRETURN && word_at(span, done + SIZE) == SVC)
		out->effect = EFFECT_SIGRETURN;
	else if (word == LOAD_CLONE)
		out->effect = EFFECT_CLONE;
	else if (word & UDF_MASK && cs_disasm_iter(d->handle, &bytes, &left, &address, d->raw))
		decode_with_capstone(d, out);
	else
		decode_unknown(word, out);
	if (out->flow == FLOW_CALL)
		out->link.how = USE_WRITE;
	if (out->flow != FLOW_NEXT)
		d->constant_register = ARM64_REG_INVALID;
}

struct instruction *instructions_decode(const struct code_request *request, size_t *count)
{
	struct instruction *all = NULL;
	struct decoder d = {};

	*count = 0;
	if (cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &d.handle))
		return NULL;
	cs_option(d.handle, CS_OPT_DETAIL, CS_OPT_ON);
	d.raw = must(cs_malloc(d.handle));
	for (size_t i = 0; i < request->nr_spans; i++) {
		const struct code_span *span = &request->spans[i];

		for (uint64_t done = -span->address % SIZE; done + SIZE <= span->size; done += SIZE)
			decode_one(&d, span, done, APPEND(all, *count));
	}
	cs_free(d.raw, 1);
	cs_close(&d.handle);
	return all;
}
