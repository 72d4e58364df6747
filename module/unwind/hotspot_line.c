// SPDX-License-Identifier: GPL-2.0
/*
 * From HotSpot's compiled code to its methods, and from a method to its names and line numbers. A
 * *scope* is one method at one bytecode. Each call in a blob has a chain of them, from the method that
 * was inlined last out to the blob's own.
 */
#include "hotspot.h"

/* A compressed number has at most five bytes, and ends with the first that is below this. */
#define NUMBER_MORE 192
#define NUMBER_BYTES 5
/* A line table has one byte for a short step, or this and two numbers. It ends with 0. */
#define LONG_STEP 0xff
/* The JVM may mark a slot of a constant pool in its lowest bit. */
#define SLOT_MARK 1ULL

bool nmt_blob_part(u64 blob, const struct nmt_blob_part *part, u64 *address)
{
	u64 base = blob;
	s32 add32 = 0;
	u16 add16 = 0;

	if ((part->base && !nmt_peek_value(base, blob + part->base)) ||
	    (part->add32 && !nmt_peek_value(add32, blob + part->add32)) ||
	    (part->add16 && !nmt_peek_value(add16, blob + part->add16)))
		return false;
	*address = base + add32 + add16;
	return true;
}

static bool text_is_at(u64 address, const char *text, size_t size)
{
	char found[16];

	return nmt_peek_bytes(found, address, size) && !memcmp(found, text, size);
}

bool nmt_blob_is_method(const struct nmt_jvm *jvm, u64 blob, bool *is_method)
{
	static const char compiled[] = "nmethod", native[] = "native nmethod";
	u64 name, method, constant;
	char first;

	if (!nmt_peek_value(name, blob + jvm->layout->blob_name))
		return false;
	if (nmt_peek_value(first, name)) {
		*is_method = text_is_at(name, compiled, sizeof(compiled)) ||
			     text_is_at(name, native, sizeof(native));
		return true;
	}
	/* The JVM itself need never read the name, whose page is then absent. A stub has no method. */
	*is_method = nmt_peek_value(method, blob + jvm->layout->blob_method) && !(method % 8) &&
		     nmt_peek_value(constant, method + jvm->layout->method_const) &&
		     nmt_method_draft_line(jvm, method, NMT_NO_BCI);
	return true;
}

bool nmt_blob_find_scope(const struct nmt_jvm *jvm, u64 blob, u64 address, u32 *scope)
{
	const struct nmt_hotspot *layout = jvm->layout;
	u64 code, start, end;
	u32 low = 0, high;
	s64 wanted;

	*scope = 0;
	if (!nmt_blob_part(blob, &layout->code, &code) ||
	    !nmt_blob_part(blob, &layout->pcs, &start) ||
	    !nmt_blob_part(blob, &layout->pcs_end, &end))
		return false;
	wanted = address - code;
	high = end > start ? (u32)(end - start) / layout->pc_size : 0;
	while (low < high) {
		const u32 middle = low + (high - low) / 2;
		const u64 descriptor = start + (u64)middle * layout->pc_size;
		s32 offset;

		if (!nmt_peek_value(offset, descriptor + layout->pc_offset))
			return false;
		if (offset == wanted)
			return nmt_peek_value(*scope, descriptor + layout->pc_scope);
		if (offset < wanted)
			low = middle + 1;
		else
			high = middle;
	}
	return true;
}

static u32 stream_number(struct nmt_stream *stream, u32 bias)
{
	unsigned int i;
	u32 sum = 0;

	for (i = 0; i < NUMBER_BYTES; i++) {
		const u8 byte = nmt_stream_byte(stream);

		sum += (byte - bias) << 6 * i;
		if (byte < NUMBER_MORE)
			break;
	}
	return sum;
}

/* Returns the two's complement of a number whose lowest bit is its sign. */
static u32 stream_signed_number(struct nmt_stream *stream, u32 bias)
{
	const u32 number = stream_number(stream, bias);

	return number >> 1 ^ -(number & 1);
}

bool nmt_blob_draft_scope(const struct nmt_jvm *jvm, u64 blob, u32 scope, u32 *caller)
{
	const struct nmt_hotspot *layout = jvm->layout;
	u64 scopes, metadata, method;
	struct nmt_stream stream;
	u32 index, bci;

	if (!nmt_blob_part(blob, &layout->scopes, &scopes) ||
	    !nmt_blob_part(blob, &layout->metadata, &metadata))
		return false;
	nmt_stream_open(&stream, jvm->workspace, scopes + scope);
	*caller = stream_number(&stream, layout->number_bias);
	index = stream_number(&stream, layout->number_bias);
	bci = stream_number(&stream, layout->number_bias);
	if (stream.failed) {
		*caller = 0;
		return false;
	}
	/* Both count from 1. Index 0 of the bytecode stands for the method's entry. */
	return index && nmt_peek_value(method, metadata + (index - 1) * sizeof(u64)) &&
	       nmt_method_draft_line(jvm, method, bci ? bci - 1 : 0);
}

/* Adds the Symbol that @field points to. */
static bool draft_add_symbol(const struct nmt_jvm *jvm, u64 field)
{
	struct nmt_stream stream;
	u64 symbol;
	u16 length;

	if (!nmt_peek_value(symbol, field))
		return false;
	symbol &= ~SLOT_MARK;
	if (!nmt_peek_value(length, symbol + jvm->layout->symbol_length) || !length)
		return false;
	nmt_stream_open(&stream, jvm->workspace, symbol + jvm->layout->symbol_text);
	for (; length && !stream.failed; length--) {
		const u8 byte = nmt_stream_byte(&stream);

		if (!nmt_line_draft_add(&jvm->workspace->draft, &byte, 1))
			break;
	}
	return !stream.failed;
}

static bool draft_add_names(const struct nmt_jvm *jvm, u64 constant)
{
	struct nmt_line_draft *draft = &jvm->workspace->draft;
	const struct nmt_hotspot *layout = jvm->layout;
	u64 pool, holder;
	u16 name, file;

	if (!nmt_peek_value(pool, constant + layout->const_pool) ||
	    !nmt_peek_value(name, constant + layout->const_name) ||
	    !nmt_peek_value(holder, pool + layout->pool_class) ||
	    !nmt_peek_value(file, layout->pool_file ? pool + layout->pool_file :
						      holder + layout->class_file))
		return false;
	pool += layout->pool_slots;
	if (!draft_add_symbol(jvm, holder + layout->class_name))
		return false;
	nmt_line_draft_add(draft, (const u8 *)".", 1);
	if (!draft_add_symbol(jvm, pool + name * sizeof(u64)))
		return false;
	nmt_line_draft_end_name(draft);
	if (file && !draft_add_symbol(jvm, pool + file * sizeof(u64)))
		return false;
	nmt_line_draft_end_name(draft);
	return true;
}

/* The table need not be in order. The line is that of the last entry which does not start later. */
static bool draft_add_number(const struct nmt_jvm *jvm, u64 table, u32 bci)
{
	const u32 bias = jvm->layout->number_bias;
	u32 start = 0, number = 0, best_start = 0, best = 0;
	struct nmt_stream stream;
	u8 step;

	nmt_stream_open(&stream, jvm->workspace, table);
	while ((step = nmt_stream_byte(&stream))) {
		start += step == LONG_STEP ? stream_signed_number(&stream, bias) : step >> 3;
		number += step == LONG_STEP ? stream_signed_number(&stream, bias) : step & 7;
		if (start <= bci && start >= best_start) {
			best_start = start;
			best = number;
		}
		if (start == bci)
			break;
	}
	jvm->workspace->draft.number = best <= NMT_LINE_MAX_NUMBER ? best : 0;
	return !stream.failed;
}

bool nmt_method_draft_line(const struct nmt_jvm *jvm, u64 method, u32 bci)
{
	const struct nmt_hotspot *layout = jvm->layout;
	u16 flags, code_size;
	u64 constant;

	nmt_line_draft_begin(&jvm->workspace->draft);
	if (!nmt_peek_value(constant, method + layout->method_const) ||
	    !nmt_peek_value(flags, constant + layout->const_flags) ||
	    !nmt_peek_value(code_size, constant + layout->const_code_size) ||
	    !draft_add_names(jvm, constant))
		return false;
	return bci >= code_size || !(flags & layout->has_lines) ||
	       draft_add_number(jvm, constant + layout->const_bytecode + code_size, bci);
}
