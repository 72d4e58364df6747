// SPDX-License-Identifier: GPL-2.0-only
#include <capstone.h>
#include <stdlib.h>
#include <string.h>

#include "arch/flow.h"
#include "util/alloc.h"

#define KNOWN_BITS 12

/* An instruction that has been decoded before. Code repeats itself, and Capstone is slow. */
struct known {
	uint64_t bytes; /* zeros follow its last */
	struct instruction instruction;
};

struct decoder {
	struct known *known; /* a cache of 1 << KNOWN_BITS, by their bytes */
	csh handle;
	cs_insn *raw;
	int word;
	bool is_absolute;
	x86_reg sp, bp, bx;
};

static bool is_register(const cs_x86_op *operand, x86_reg reg)
{
	return operand->type == X86_OP_REG && operand->reg == reg;
}

/* Whether @operand is the memory at @base plus a constant. */
static bool is_based_on(const cs_x86_op *operand, x86_reg base)
{
	return operand->type == X86_OP_MEM && operand->mem.base == base &&
	       operand->mem.index == X86_REG_INVALID && operand->mem.segment == X86_REG_INVALID;
}

static bool set_effect(struct instruction *out, enum effect effect, int64_t amount)
{
	if (amount < -MAX_DEPTH || amount > MAX_DEPTH)
		return false;
	out->effect = effect;
	out->amount = (int32_t)amount;
	return true;
}

/* A mov between registers, or a lea: @to becomes @from plus @amount. */
static bool decode_copy(const struct decoder *d, const cs_x86_op *to, x86_reg from, int64_t amount,
			struct instruction *out)
{
	if (is_register(to, d->sp) && from == d->sp)
		return set_effect(out, EFFECT_GROW, -amount);
	if (is_register(to, d->sp) && from == d->bp)
		return set_effect(out, EFFECT_SP_FROM_BP, amount);
	return is_register(to, d->bp) && from == d->sp &&
	       set_effect(out, EFFECT_BP_FROM_SP, amount);
}

static bool decode_move(const struct decoder *d, const cs_x86_op *to, const cs_x86_op *from,
			struct instruction *out)
{
	if (is_based_on(to, d->sp) && is_register(from, d->bp))
		return set_effect(out, EFFECT_STORE_BP, to->mem.disp);
	if (is_based_on(to, d->sp) && is_register(from, d->bx))
		return set_effect(out, EFFECT_STORE_BX, to->mem.disp);
	if (from->type == X86_OP_IMM && d->is_absolute)
		out->target = from->imm;
	return from->type == X86_OP_REG && decode_copy(d, to, from->reg, 0, out);
}

/* Returns false unless it is one of the instructions that make and unmake frames. */
static bool decode_frame_effect(const struct decoder *d, struct instruction *out)
{
	const cs_x86_op *first = d->raw->detail->x86.operands, *second = first + 1;

	switch (d->raw->id) {
	case X86_INS_PUSH:
		if (first->type == X86_OP_IMM && d->is_absolute)
			out->target = first->imm;
		if (is_register(first, d->bp))
			return set_effect(out, EFFECT_PUSH_BP, d->word);
		return set_effect(out, is_register(first, d->bx) ? EFFECT_PUSH_BX : EFFECT_GROW,
				  d->word);
	case X86_INS_POP:
		if (is_register(first, d->sp))
			return false;
		return set_effect(out, is_register(first, d->bp) ? EFFECT_POP_BP : EFFECT_GROW,
				  -d->word);
	case X86_INS_PUSHFD:
	case X86_INS_PUSHFQ:
		return set_effect(out, EFFECT_GROW, d->word);
	case X86_INS_POPFD:
	case X86_INS_POPFQ:
		return set_effect(out, EFFECT_GROW, -d->word);
	case X86_INS_ADD:
	case X86_INS_SUB:
		return is_register(first, d->sp) && second->type == X86_OP_IMM &&
		       set_effect(out, EFFECT_GROW,
				  (d->raw->id == X86_INS_SUB ? 1LL : -1LL) * (int32_t)second->imm);
	case X86_INS_MOV:
		return decode_move(d, first, second, out);
	case X86_INS_LEA:
		if (is_based_on(second, X86_REG_RIP))
			out->target = out->address + out->size + second->mem.disp;
		return is_based_on(second, second->mem.base) &&
		       decode_copy(d, first, second->mem.base, second->mem.disp, out);
	case X86_INS_LEAVE:
		return set_effect(out, EFFECT_LEAVE, 0);
	case X86_INS_XOR:
		return (is_register(first, X86_REG_EBP) || is_register(first, X86_REG_RBP)) &&
		       is_register(second, first->reg) && set_effect(out, EFFECT_CLEAR_BP, 0);
	default:
		return false;
	}
}

static enum effect find_other_effect(const struct decoder *d)
{
	enum effect effect = EFFECT_NONE;
	uint8_t nr_read, nr_written;
	cs_regs read, written;

	if (d->raw->id == X86_INS_ENTER ||
	    cs_regs_access(d->handle, d->raw, read, &nr_read, written, &nr_written))
		return EFFECT_WRITE_SP;
	for (uint8_t i = 0; i < nr_written; i++) {
		if (written[i] == X86_REG_RSP || written[i] == X86_REG_ESP)
			return EFFECT_WRITE_SP;
		if (written[i] == X86_REG_RBP || written[i] == X86_REG_EBP ||
		    written[i] == X86_REG_BP || written[i] == X86_REG_BPL)
			effect = EFFECT_WRITE_BP;
	}
	return effect;
}

static enum flow find_flow(const struct decoder *d)
{
	const cs_x86_op *first = d->raw->detail->x86.operands;

	switch (d->raw->id) {
	case X86_INS_NOP:
		return FLOW_PADDING;
	case X86_INS_LEA:
		/* 32-bit code is padded with "lea 0(%esi), %esi". */
		return d->word == 4 && is_based_on(first + 1, first->reg) && !first[1].mem.disp ?
			       FLOW_PADDING :
			       FLOW_NEXT;
	case X86_INS_CALL:
		return FLOW_CALL;
	case X86_INS_RET:
		return FLOW_RETURN;
	case X86_INS_JMP:
		if (first->type == X86_OP_IMM)
			return FLOW_JUMP;
		return is_based_on(first, X86_REG_RIP) ? FLOW_RETURN : FLOW_STOP;
	case X86_INS_HLT:
	case X86_INS_INT3:
	case X86_INS_UD2:
		return FLOW_STOP;
	default:
		return cs_insn_group(d->handle, d->raw, X86_GRP_JUMP) ? FLOW_BRANCH : FLOW_NEXT;
	}
}

static void decode_one(const struct decoder *d, struct instruction *out)
{
	const cs_x86_op *first = d->raw->detail->x86.operands;

	out->size = (uint8_t)d->raw->size;
	out->flow = find_flow(d);
	if (out->flow == FLOW_NEXT) {
		if (!decode_frame_effect(d, out))
			out->effect = find_other_effect(d);
	} else if (out->flow != FLOW_RETURN && first->type == X86_OP_IMM) {
		out->target = first->imm;
	}
	/* This is how 32-bit code learns its own address. */
	if (d->word == 4 && out->flow == FLOW_CALL && out->target == out->address + out->size) {
		*out = (struct instruction){ .address = out->address, .size = out->size };
		set_effect(out, EFFECT_GROW, d->word);
	}
}

/* Whether the code is "mov $15, %rax; syscall", to which signal handlers return. */
static bool is_sigreturn(const uint8_t *bytes, size_t size)
{
	static const uint8_t code[] = { 0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05 };

	return size >= sizeof(code) && !memcmp(bytes, code, sizeof(code));
}

static struct known *known_slot(const struct decoder *d, uint64_t bytes)
{
	return &d->known[bytes * 0x9e3779b97f4a7c15 >> (64 - KNOWN_BITS)];
}

/* No instruction begins with another, so a known one of any size is the right one. */
static bool recall(const struct decoder *d, const uint8_t *code, size_t left,
		   struct instruction *out)
{
	uint64_t bytes = 0;

	for (size_t size = 1; size <= sizeof(bytes) && size <= left; size++) {
		const struct known *known;

		bytes |= (uint64_t)code[size - 1] << 8 * (size - 1);
		known = known_slot(d, bytes);
		if (known->bytes == bytes && known->instruction.size == size) {
			const uint64_t address = out->address;

			*out = known->instruction;
			out->address = address;
			return true;
		}
	}
	return false;
}

/* Remember the instruction that was just decoded, unless its meaning depends on its address. */
static void remember(const struct decoder *d, const struct instruction *decoded)
{
	const cs_x86_op *first = d->raw->detail->x86.operands;
	uint64_t bytes = 0;

	if (decoded->size > sizeof(bytes) ||
	    (decoded->flow != FLOW_NEXT && first->type == X86_OP_IMM) ||
	    (d->raw->id == X86_INS_LEA && is_based_on(first + 1, X86_REG_RIP)))
		return;
	memcpy(&bytes, d->raw->bytes, decoded->size);
	*known_slot(d, bytes) = (struct known){ bytes, *decoded };
}

static void decode_span(const struct decoder *d, const struct code_span *span,
			struct instruction **all, size_t *count)
{
	for (size_t done = 0; done < span->size; done += (*all)[*count - 1].size) {
		struct instruction *out = APPEND(*all, *count);
		uint64_t address = span->address + done;
		const uint8_t *bytes = span->bytes + done;
		size_t left = span->size - done;
		const bool sigreturn = is_sigreturn(bytes, left);

		*out = (struct instruction){ .address = address, .size = 1, .flow = FLOW_STOP };
		/* Zeros are filling. As an instruction, one would swallow the start of the next. */
		if (left > 1 && !bytes[0] && !bytes[1]) {
			out->size = 1 + (left > 2 && bytes[2]);
		} else if (!recall(d, bytes, left, out) &&
			   cs_disasm_iter(d->handle, &bytes, &left, &address, d->raw)) {
			decode_one(d, out);
			remember(d, out);
		}
		if (sigreturn && d->word == 8)
			out->effect = EFFECT_SIGRETURN;
	}
}

struct instruction *instructions_decode(const struct code_request *request, size_t *count)
{
	const bool wide = request->word == 8;
	struct decoder d = {
		.word = request->word,
		.is_absolute = request->is_absolute,
		.sp = wide ? X86_REG_RSP : X86_REG_ESP,
		.bp = wide ? X86_REG_RBP : X86_REG_EBP,
		.bx = wide ? X86_REG_RBX : X86_REG_EBX,
	};
	struct instruction *all = NULL;

	*count = 0;
	if (cs_open(CS_ARCH_X86, wide ? CS_MODE_64 : CS_MODE_32, &d.handle))
		return NULL;
	cs_option(d.handle, CS_OPT_DETAIL, CS_OPT_ON);
	d.known = new_array(1 << KNOWN_BITS, sizeof(*d.known));
	d.raw = must(cs_malloc(d.handle));
	for (size_t i = 0; i < request->nr_spans; i++)
		decode_span(&d, &request->spans[i], &all, count);
	cs_free(d.raw, 1);
	free(d.known);
	cs_close(&d.handle);
	return all;
}
