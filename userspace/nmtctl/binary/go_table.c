// SPDX-License-Identifier: GPL-2.0-only
/*
 * The table has a section of its own only in some binaries, and does not say where the code or the
 * inlined calls are. So it is found as the runtime finds it, through the runtime's moduledata.
 */
#include <stdlib.h>
#include <string.h>

#include "binary/elf.h"
#include "binary/go_table.h"
#include "util/alloc.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define MAX_HEADER 128
#define MAX_MODULE_SECTION (64ULL << 20)
#define MAX_TABLE (256ULL << 20)

/* The words of a moduledata. A slice is three: its address, its length and its capacity. */
enum {
	MODULE_HEADER = 0,
	MODULE_NAMES = 1,
	MODULE_UNITS = 4,
	MODULE_FILES = 7,
	MODULE_VALUES = 10,
	MODULE_FUNCTIONS = 13,
	MODULE_INDEX = 16,
	MODULE_MAX_PC = 21,
	MODULE_TEXT = 22,
	MODULE_EXTRAS_1_18 = 38,
	MODULE_EXTRAS_1_20 = 40,
	MODULE_WORDS = 48,
};

/* The bytes of a function's record. Go 1.20 put four more before its tail. */
enum {
	RECORD_NAME = 4,
	RECORD_COLUMNS = 16, /* the first three of enum go_column */
	RECORD_NR_COLUMNS = 28,
	RECORD_UNIT = 32,
	RECORD_TAIL_1_18 = 36,
	RECORD_TAIL_1_20 = 40,
	TAIL_ID = 0,
	TAIL_FLAGS = 1,
	TAIL_NR_EXTRAS = 3,
	TAIL_COLUMNS = 4, /* further columns, and after them the offsets of its extras */
};

#define FLAG_TOP_FRAME 1
#define FLAG_WRITES_SP 2
#define INLINED_CALL_COLUMN 2ULL
#define INLINED_CALLS_EXTRA 3ULL
#define INDEX_ENTRY 8ULL /* a function's offset in the code, and that of its record */

struct go_module {
	uint64_t words[MODULE_WORDS];
};

static struct go_bytes bytes_from(struct go_bytes bytes, uint64_t offset)
{
	return offset < bytes.size ? (struct go_bytes){ bytes.at + offset, bytes.size - offset } :
				     (struct go_bytes){};
}

/* Gives all ones beyond the end, which is Go's own mark for what is absent. */
static uint32_t read_u32(struct go_bytes bytes, uint64_t offset)
{
	uint32_t value = UINT32_MAX;

	if (bytes_from(bytes, offset).size >= sizeof(value))
		memcpy(&value, bytes.at + offset, sizeof(value));
	return value;
}

/* NULL unless a whole string starts at @offset. */
static const char *read_string(struct go_bytes bytes, uint64_t offset)
{
	const struct go_bytes rest = bytes_from(bytes, offset);

	if (!rest.size || (offset && rest.at[-1]) || !memchr(rest.at, 0, rest.size))
		return NULL;
	return (const char *)rest.at;
}

static Elf_Scn *module_section(Elf *elf)
{
	return elf_section_named(elf, ".go.module") ?: elf_section_named(elf, ".noptrdata");
}

static Elf_Scn *relocation_section(Elf *elf)
{
	return elf_section_named(elf, ".rela.dyn") ?: elf_section_named(elf, ".rela");
}

/* Some linkers leave a PIE's pointers as zeros, and give their values only in the relocations. */
static void relocate(Elf *elf, uint8_t *copy, const GElf_Shdr *header)
{
	Elf_Scn *section = relocation_section(elf);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	GElf_Rela entry;

	for (int i = 0; data && gelf_getrela(data, i, &entry); i++) {
		const uint64_t within = entry.r_offset - header->sh_addr;

		if (!GELF_R_SYM(entry.r_info) && within <= header->sh_size - sizeof(entry.r_addend))
			memcpy(copy + within, &entry.r_addend, sizeof(entry.r_addend));
	}
}

static uint64_t word_at(const uint8_t *bytes, size_t index, int word)
{
	uint64_t value = 0;

	memcpy(&value, bytes + index * word, word);
	return value;
}

static uint64_t module_table_size(const struct go_module *module)
{
	const uint64_t *words = module->words;

	return words[MODULE_FUNCTIONS] + words[MODULE_FUNCTIONS + 1] - words[MODULE_HEADER];
}

/* A moduledata starts with the table's address, and with slices of the table's parts in order. */
static bool module_read(struct go_module *module, const uint8_t *bytes, int word)
{
	const uint64_t *words = module->words;

	if (word_at(bytes, MODULE_NAMES, word) - word_at(bytes, MODULE_HEADER, word) - 1 >=
	    MAX_HEADER)
		return false;
	for (size_t i = 0; i < MODULE_WORDS; i++)
		module->words[i] = word_at(bytes, i, word);
	for (size_t i = MODULE_NAMES; i < MODULE_INDEX; i += 3)
		if (words[i + 1] != words[i + 2] || words[i + 3] < words[i])
			return false;
	return words[MODULE_INDEX] == words[MODULE_FUNCTIONS] && words[MODULE_INDEX + 1] &&
	       module_table_size(module) - MAX_HEADER < MAX_TABLE &&
	       words[MODULE_MAX_PC] - words[MODULE_TEXT] <= UINT32_MAX;
}

static bool module_find(Elf *elf, struct go_module *module)
{
	Elf_Scn *section = module_section(elf);
	const size_t word = elf_word(elf);
	const uint8_t *bytes = NULL;
	bool found = false;
	GElf_Shdr header;
	uint8_t *copy;

	if (section && gelf_getshdr(section, &header) && header.sh_size >= sizeof(uint64_t) &&
	    header.sh_size <= MAX_MODULE_SECTION)
		bytes = elf_file_bytes(elf, header.sh_offset, header.sh_size);
	if (!bytes)
		return false;
	copy = memcpy(new_array(header.sh_size + sizeof(*module), 1), bytes, header.sh_size);
	relocate(elf, copy, &header);
	for (size_t at = 0; !found && at < header.sh_size; at += word)
		found = module_read(module, copy + at, (int)word);
	free(copy);
	return found;
}

static bool locate_section(Elf_Scn *section, uint64_t *offset, uint64_t *size)
{
	GElf_Shdr header;

	if (!section || !gelf_getshdr(section, &header))
		return false;
	*offset = header.sh_offset;
	*size = header.sh_size;
	return true;
}

static bool locate_table(Elf *elf, const struct go_module *module, uint64_t *offset, uint64_t *size)
{
	*size = module_table_size(module);
	return elf_file_offset(elf, module->words[MODULE_HEADER], offset);
}

static uint32_t table_magic(Elf *elf, const struct go_module *module)
{
	uint64_t offset, size;
	const uint8_t *magic = locate_table(elf, module, &offset, &size) ?
				       elf_file_bytes(elf, offset, sizeof(uint32_t)) :
				       NULL;

	return magic ? read_u32((struct go_bytes){ magic, sizeof(uint32_t) }, 0) : 0;
}

/* From Go 1.26 the extras follow the table in its section, and so need no fixed word. */
static uint64_t extras_address(Elf *elf, const struct go_module *module)
{
	Elf_Scn *section = elf_section_named(elf, ".gopclntab");
	const bool is_old = table_magic(elf, module) == MAGIC_1_18;
	GElf_Shdr header;

	if (section && gelf_getshdr(section, &header))
		for (size_t i = MODULE_EXTRAS_1_20; i < MODULE_WORDS; i++)
			if (module->words[i] - header.sh_addr < header.sh_size)
				return module->words[i];
	return module->words[is_old ? MODULE_EXTRAS_1_18 : MODULE_EXTRAS_1_20];
}

/* Nothing says where the extras end, but little follows them in their section. */
static bool locate_extras(Elf *elf, const struct go_module *module, uint64_t *offset,
			  uint64_t *size)
{
	const uint64_t address = extras_address(elf, module);
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_PROGBITS &&
		    header.sh_flags & SHF_ALLOC && address - header.sh_addr < header.sh_size) {
			*offset = header.sh_offset + (address - header.sh_addr);
			*size = header.sh_size - (address - header.sh_addr);
			return *size <= MAX_TABLE;
		}
	}
	return false;
}

bool go_piece_find(Elf *elf, enum go_piece piece, uint64_t *offset, uint64_t *size)
{
	struct go_module module;

	switch (piece) {
	case GO_PIECE_RELOCATIONS:
		return module_section(elf) && locate_section(relocation_section(elf), offset, size);
	case GO_PIECE_MODULE:
		return locate_section(module_section(elf), offset, size) &&
		       *size <= MAX_MODULE_SECTION;
	case GO_PIECE_TABLE:
		return module_find(elf, &module) && locate_table(elf, &module, offset, size);
	default:
		return module_find(elf, &module) && locate_extras(elf, &module, offset, size);
	}
}

static struct go_bytes file_bytes(Elf *elf, uint64_t offset, uint64_t size)
{
	const uint8_t *at = elf_file_bytes(elf, offset, size);

	return (struct go_bytes){ at, at ? size : 0 };
}

/* A part of the table reaches up to the next one. */
static struct go_bytes table_part(struct go_bytes whole, const struct go_module *module,
				  size_t slice)
{
	const uint64_t *words = module->words, size = words[slice + 3] - words[slice];
	struct go_bytes part = bytes_from(whole, words[slice] - words[MODULE_HEADER]);

	if (slice != MODULE_FUNCTIONS && size < part.size)
		part.size = size;
	return part;
}

bool go_table_open(struct go_table *table, Elf *elf)
{
	struct go_module module;
	uint64_t offset, size;
	struct go_bytes whole;
	uint32_t magic;

	if (!module_find(elf, &module) || !locate_table(elf, &module, &offset, &size))
		return false;
	whole = file_bytes(elf, offset, size);
	magic = read_u32(whole, 0);
	*table = (struct go_table){
		.text = module.words[MODULE_TEXT],
		.text_size = module.words[MODULE_MAX_PC] - module.words[MODULE_TEXT],
		.nr_functions = (uint32_t)(module.words[MODULE_INDEX + 1] - 1),
		.word = elf_word(elf),
		.code_unit = (uint8_t)(read_u32(whole, sizeof(magic)) >> 16),
		.is_old = magic == MAGIC_1_18,
		.names = table_part(whole, &module, MODULE_NAMES),
		.units = table_part(whole, &module, MODULE_UNITS),
		.files = table_part(whole, &module, MODULE_FILES),
		.values = table_part(whole, &module, MODULE_VALUES),
		.functions = table_part(whole, &module, MODULE_FUNCTIONS),
	};
	if (locate_extras(elf, &module, &offset, &size))
		table->extras = file_bytes(elf, offset, size);
	return (magic == MAGIC_1_18 || magic == MAGIC_1_20) && table->code_unit &&
	       table->nr_functions < table->functions.size / INDEX_ENTRY;
}

static uint32_t function_start(const struct go_table *table, uint32_t index)
{
	return read_u32(table->functions, index * INDEX_ENTRY);
}

static struct go_bytes record_tail(const struct go_table *table, struct go_bytes record)
{
	return bytes_from(record, table->is_old ? RECORD_TAIL_1_18 : RECORD_TAIL_1_20);
}

bool go_function_get(const struct go_table *table, uint32_t index, struct go_function *function)
{
	const uint32_t start = function_start(table, index), end = function_start(table, index + 1);
	const struct go_bytes record = bytes_from(
		table->functions, read_u32(table->functions, index * INDEX_ENTRY + sizeof(start)));
	const struct go_bytes tail = record_tail(table, record);

	if (index >= table->nr_functions || start >= end || end > table->text_size ||
	    tail.size < TAIL_COLUMNS || read_u32(record, 0) != start)
		return false;
	*function = (struct go_function){
		.address = table->text + start,
		.size = end - start,
		.name = read_string(table->names, read_u32(record, RECORD_NAME)) ?: "",
		.id = tail.at[TAIL_ID],
		.is_outermost = tail.at[TAIL_FLAGS] & FLAG_TOP_FRAME,
		.switches_stack = tail.at[TAIL_FLAGS] & FLAG_WRITES_SP,
		.record = record,
	};
	return true;
}

bool go_function_at(const struct go_table *table, uint64_t address, struct go_function *function)
{
	uint32_t low = 0, high = table->nr_functions;

	while (low < high) {
		const uint32_t middle = low + (high - low) / 2;

		if (function_start(table, middle) > address - table->text)
			high = middle;
		else
			low = middle + 1;
	}
	return low && go_function_get(table, low - 1, function) &&
	       address - function->address < function->size;
}

struct go_runs go_runs_of(const struct go_table *table, const struct go_function *function,
			  enum go_column column)
{
	const struct go_bytes record = function->record;
	struct go_runs runs = { .value = -1, .unit = table->code_unit };
	uint32_t offset = 0;

	if (column != GO_INLINED_CALL)
		offset = read_u32(record, RECORD_COLUMNS + column * sizeof(offset));
	else if (read_u32(record, RECORD_NR_COLUMNS) > INLINED_CALL_COLUMN)
		offset = read_u32(record_tail(table, record),
				  TAIL_COLUMNS + INLINED_CALL_COLUMN * sizeof(offset));
	if (offset)
		runs.rest = bytes_from(table->values, offset);
	return runs;
}

static bool take_varint(struct go_bytes *bytes, uint32_t *value)
{
	*value = 0;
	for (unsigned int shift = 0; shift < 32 && bytes->size; shift += 7) {
		const uint32_t byte = *bytes->at;

		*bytes = bytes_from(*bytes, 1);
		*value |= (byte & 0x7f) << shift;
		if (byte < 0x80)
			return true;
	}
	return false;
}

/* A run is a change of the value, with its sign in the lowest bit, and a length. */
bool go_runs_next(struct go_runs *runs)
{
	uint32_t change, length;

	if (!take_varint(&runs->rest, &change) || (!change && runs->end) ||
	    !take_varint(&runs->rest, &length) || !length)
		return false;
	runs->value =
		(int32_t)((uint32_t)runs->value + (change & 1 ? ~(change >> 1) : change >> 1));
	runs->end += (uint64_t)length * runs->unit;
	return true;
}

int32_t go_value_at(const struct go_table *table, const struct go_function *function,
		    enum go_column column, uint64_t offset)
{
	struct go_runs runs = go_runs_of(table, function, column);

	while (go_runs_next(&runs))
		if (offset < runs.end)
			return runs.value;
	return -1;
}

const char *go_file_name(const struct go_table *table, const struct go_function *function,
			 int32_t number)
{
	const uint64_t index = (uint64_t)read_u32(function->record, RECORD_UNIT) + (uint32_t)number;

	return read_string(table->files, read_u32(table->units, index * sizeof(uint32_t)));
}

bool go_inlined_call_get(const struct go_table *table, const struct go_function *function,
			 int32_t number, struct go_inlined_call *call)
{
	static const struct call_layout {
		uint64_t size, id, name, site;
	} before_1_20 = { 20, 2, 12, 16 }, from_1_20 = { 16, 0, 4, 8 };
	const struct call_layout *layout = table->is_old ? &before_1_20 : &from_1_20;
	const struct go_bytes tail = record_tail(table, function->record);
	const uint64_t index = read_u32(function->record, RECORD_NR_COLUMNS) + INLINED_CALLS_EXTRA;
	const uint64_t calls = read_u32(tail, TAIL_COLUMNS + index * sizeof(uint32_t));
	const struct go_bytes entry =
		bytes_from(table->extras, calls + (uint32_t)number * layout->size);

	if (entry.size < layout->size || tail.size <= TAIL_NR_EXTRAS ||
	    tail.at[TAIL_NR_EXTRAS] <= INLINED_CALLS_EXTRA)
		return false;
	*call = (struct go_inlined_call){
		.name = read_string(table->names, read_u32(entry, layout->name)),
		.id = entry.at[layout->id],
		.site = read_u32(entry, layout->site),
	};
	return call->name && call->site < function->size;
}
