// SPDX-License-Identifier: GPL-2.0
/* Copying the names of a CPython code object, and finding a line number in its table. */
#include "python.h"

/* The bits of a string's state, from the layout's @width_shift on. */
#define STR_WIDTH 7
#define STR_COMPACT 8
#define STR_ASCII 16

/* Before its first instruction a frame stands up to this many bytes ahead of its bytecode. */
#define NOT_BEGUN 2
#define LINETABLE_NO_LINE (-128)

/* An entry of a table of locations starts with a byte that has this bit, a form and a length. */
#define LOCATION_START 0x80
#define LOCATION_SAME_LINE 10 /* the next two forms step one and two lines on */
#define LOCATION_NO_COLUMNS 13
#define LOCATION_LONG 14
#define LOCATION_NONE 15
#define VARINT_MORE 0x40

/* A line table, and the instruction that is looked for. The searches return 0 if it has no line. */
struct line_search {
	struct nmt_stream stream;
	u64 end;
	u64 offset;
	s64 line;
};

static bool draft_add_character(struct nmt_line_draft *draft, u32 character)
{
	u8 bytes[4];
	size_t count, i;

	if (character < 0x80) {
		bytes[0] = character;
		return nmt_line_draft_add(draft, bytes, 1);
	}
	count = 2 + (character >= 0x800) + (character >= 0x10000);
	for (i = count - 1; i; i--, character >>= 6)
		bytes[i] = 0x80 | (character & 0x3f);
	bytes[0] = 0xf00 >> count | character;
	return nmt_line_draft_add(draft, bytes, count);
}

/* Adds the string that @field points to, in UTF-8, as one name. */
static bool draft_add_string(struct nmt_workspace *workspace, const struct nmt_python *layout,
			     u64 field)
{
	struct nmt_stream stream;
	u64 string, length;
	u8 state, width;

	if (!nmt_peek_value(string, field) ||
	    !nmt_peek_value(length, string + layout->str_length) ||
	    !nmt_peek_value(state, string + layout->str_width))
		return false;
	state >>= layout->width_shift;
	width = state & STR_WIDTH;
	if (!(state & STR_COMPACT) || (width != 1 && width != 2 && width != 4))
		return false;
	nmt_stream_open(&stream, workspace,
			string + (state & STR_ASCII ? layout->str_ascii : layout->str_other));
	for (; length && !stream.failed; length--) {
		u32 character = 0;
		unsigned int i;

		for (i = 0; i < width; i++)
			character |= (u32)nmt_stream_byte(&stream) << 8 * i;
		if (!draft_add_character(&workspace->draft, character))
			break;
	}
	nmt_line_draft_end_name(&workspace->draft);
	return !stream.failed;
}

static bool search_goes_on(const struct line_search *search)
{
	return search->stream.address < search->end && !search->stream.failed;
}

static s64 search_lnotab(struct line_search *search)
{
	u64 start = 0;

	while (search_goes_on(search)) {
		start += nmt_stream_byte(&search->stream);
		if (start > search->offset)
			break;
		search->line += (s8)nmt_stream_byte(&search->stream);
	}
	return search->line;
}

static s64 search_linetable(struct line_search *search)
{
	u64 end = 0;

	while (search_goes_on(search)) {
		s8 step;

		end += nmt_stream_byte(&search->stream);
		step = nmt_stream_byte(&search->stream);
		if (step != LINETABLE_NO_LINE)
			search->line += step;
		if (end > search->offset)
			return step == LINETABLE_NO_LINE ? 0 : search->line;
	}
	return 0;
}

/* Six bits come in each byte, and the lowest bit of all is the sign. */
static s64 stream_signed_varint(struct nmt_stream *stream)
{
	unsigned int shift = 0;
	u64 value = 0;
	u8 byte;

	do {
		byte = nmt_stream_byte(stream);
		value |= (u64)(byte % VARINT_MORE) << shift;
		shift += 6;
	} while (byte & VARINT_MORE && shift < 32);
	return value & 1 ? -(s64)(value >> 1) : (s64)(value >> 1);
}

static s64 search_locations(struct line_search *search)
{
	u64 end = 0;

	while (search_goes_on(search)) {
		const u8 byte = nmt_stream_byte(&search->stream), form = byte >> 3 & 15;

		if (!(byte & LOCATION_START))
			continue;
		if (form == LOCATION_NO_COLUMNS || form == LOCATION_LONG)
			search->line += stream_signed_varint(&search->stream);
		else if (form > LOCATION_SAME_LINE && form != LOCATION_NONE)
			search->line += form - LOCATION_SAME_LINE;
		end += 2ULL * ((byte & 7) + 1);
		if (end > search->offset)
			return form == LOCATION_NONE ? 0 : search->line;
	}
	return 0;
}

static bool draft_add_number(struct nmt_workspace *workspace, const struct nmt_python *layout,
			     u64 code, s64 offset, s32 first_line)
{
	struct line_search search;
	u64 table, size;
	s64 number;

	if (!nmt_peek_value(table, code + layout->code_lines) ||
	    !nmt_peek_value(size, table + layout->bytes_size))
		return false;
	nmt_stream_open(&search.stream, workspace, table + layout->bytes_data);
	search.end = search.stream.address + size;
	search.offset = offset;
	search.line = first_line;
	/* A thread may run a copy of the bytecode, and its offset then lies far outside. */
	if (offset < 0)
		number = offset >= -NOT_BEGUN ? first_line : 0;
	else if (layout->lines == NMT_PYTHON_LNOTAB)
		number = search_lnotab(&search);
	else if (layout->lines == NMT_PYTHON_LINETABLE)
		number = search_linetable(&search);
	else
		number = search_locations(&search);
	if (number > 0 && number <= NMT_LINE_MAX_NUMBER && !search.stream.failed)
		workspace->draft.number = number;
	/* A table that no walk has the time for never will give its line, so the names are kept. */
	return !search.stream.failed || size > NMT_MAX_STREAM_BYTES / 2;
}

bool nmt_python_draft_line(struct nmt_workspace *workspace, const struct nmt_python *layout,
			   u64 code, s64 offset)
{
	s32 first_line;

	nmt_line_draft_begin(&workspace->draft);
	if (!nmt_peek_value(first_line, code + layout->code_first_line))
		return false;
	if (!draft_add_string(workspace, layout, code + layout->code_full_name) ||
	    !draft_add_string(workspace, layout, code + layout->code_file) ||
	    !draft_add_number(workspace, layout, code, offset, first_line))
		return false;
	/* The interpreter's own shims come from no line at all. */
	if (!first_line && !workspace->draft.number)
		nmt_line_draft_begin(&workspace->draft);
	return true;
}
