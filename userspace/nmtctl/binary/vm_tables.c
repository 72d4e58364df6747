// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "binary/elf.h"
#include "binary/vm_tables.h"
#include "util/alloc.h"

#define MAX_ENTRIES 4096
#define MAX_STRIDE 128
#define MAX_NAME 128
#define BATCH_BYTES 4096

struct table_reader {
	struct vm_tables *tables;
	Elf *elf;
	uint64_t base; /* what the process adds to the file's addresses */
	/* .rodata comes from the file, so that no page of it is faulted into the process. */
	const char *text;
	uint64_t text_address, text_size;
};

/* The library exports where each table has the members of its entries. These end the symbols' names. */
struct table_kind {
	const char *table, *entry;
	const char *name, *member, *value, *is_static;
	size_t value_size;
};

static const struct table_kind kinds[] = {
	{ "Structs", "Struct", "TypeNameOffset", "FieldNameOffset", "OffsetOffset",
	  "IsStaticOffset", sizeof(uint64_t) },
	{ "Types", "Type", "TypeNameOffset", NULL, "SizeOffset", NULL, sizeof(uint64_t) },
	{ "IntConstants", "IntConstant", "NameOffset", NULL, "ValueOffset", NULL, sizeof(int32_t) },
};

struct entry_layout {
	uint64_t stride, name, member, value, is_static, address;
};

static uint64_t read_number(const struct source *memory, uint64_t address, size_t size)
{
	uint64_t value = 0;

	return memory->read(memory->context, &value, size, address) == (ssize_t)size ? value : 0;
}

/* The variable gHotSpotVM@a@b@c, or 0. */
static uint64_t read_export(const struct table_reader *r, const char *a, const char *b,
			    const char *c)
{
	char name[MAX_NAME];
	GElf_Sym symbol;

	if (!c)
		return 0;
	snprintf(name, sizeof(name), "gHotSpotVM%s%s%s", a, b, c);
	if (!elf_symbol_named(r->elf, name, &symbol))
		return 0;
	return read_number(r->tables->memory, r->base + symbol.st_value, sizeof(uint64_t));
}

static uint64_t entry_number(const uint8_t *entry, uint64_t offset, size_t size)
{
	uint64_t value = 0;

	if (offset <= MAX_STRIDE - size)
		memcpy(&value, entry + offset, size);
	return value;
}

static const char *entry_string(const struct table_reader *r, const uint8_t *entry, uint64_t offset)
{
	const uint64_t at = entry_number(entry, offset, sizeof(at)) - r->base - r->text_address;

	if (at >= r->text_size)
		return NULL;
	return memchr(r->text + at, 0,
		      r->text_size - at < MAX_NAME ? r->text_size - at : MAX_NAME) ?
		       r->text + at :
		       NULL;
}

static void add_entry(const struct table_reader *r, const struct table_kind *kind,
		      const struct entry_layout *at, const uint8_t *entry)
{
	const bool is_static = kind->is_static &&
			       entry_number(entry, at->is_static, sizeof(int32_t));
	const char *name = entry_string(r, entry, at->name);
	const char *member = kind->member ? entry_string(r, entry, at->member) : "";
	struct vm_tables *tables = r->tables;
	char *key;

	if (!name || !member)
		return;
	key = new_string("%s%s%s", name, *member ? "::" : "", member);
	if (strmap_get(&tables->names, key)->value == tables->nr_values)
		*APPEND(tables->values, tables->nr_values) =
			entry_number(entry, is_static ? at->address : at->value, kind->value_size);
	free(key);
}

/* An entry with no name ends the table. */
static bool read_table(const struct table_reader *r, const struct table_kind *kind)
{
	const struct entry_layout at = {
		.stride = read_export(r, kind->entry, "Entry", "ArrayStride"),
		.name = read_export(r, kind->entry, "Entry", kind->name),
		.member = read_export(r, kind->entry, "Entry", kind->member),
		.value = read_export(r, kind->entry, "Entry", kind->value),
		.is_static = read_export(r, kind->entry, "Entry", kind->is_static),
		.address = read_export(r, kind->entry, "Entry", "AddressOffset"),
	};
	const struct source *memory = r->tables->memory;
	uint64_t address = read_export(r, kind->table, "", "");
	uint8_t batch[BATCH_BYTES + MAX_STRIDE] = {};

	if (!address || !at.stride || at.stride > MAX_STRIDE)
		return false;
	for (size_t count = 0; count < MAX_ENTRIES;) {
		ssize_t got = memory->read(memory->context, batch, BATCH_BYTES, address);

		if (got < (ssize_t)at.stride)
			return false;
		for (size_t i = 0; i + at.stride <= (size_t)got; i += at.stride, count++) {
			if (!entry_number(batch + i, at.name, sizeof(uint64_t)))
				return count;
			add_entry(r, kind, &at, batch + i);
			address += at.stride;
		}
	}
	return false;
}

static bool find_base(struct table_reader *r)
{
	GElf_Phdr segment;

	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(r->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X) {
			r->base = r->tables->origin + segment.p_offset - segment.p_vaddr;
			return true;
		}
	}
	return false;
}

bool vm_tables_read(struct vm_tables *tables, Elf *elf, const struct source *memory,
		    uint64_t origin)
{
	Elf_Scn *section = elf_section_named(elf, ".rodata");
	const Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	struct table_reader r = { .tables = tables, .elf = elf };
	GElf_Shdr header;

	*tables = (struct vm_tables){ .memory = memory, .origin = origin };
	if (!data || !data->d_buf || !gelf_getshdr(section, &header) || !find_base(&r))
		return false;
	r.text = data->d_buf;
	r.text_address = header.sh_addr;
	r.text_size = data->d_size;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!read_table(&r, &kinds[i]))
			return false;
	return true;
}

void vm_tables_clear(struct vm_tables *tables)
{
	strmap_clear(&tables->names);
	free(tables->values);
}

uint64_t vm_value(const struct vm_tables *tables, const char *names)
{
	while (*names) {
		const size_t length = strcspn(names, " ");
		const struct strmap_entry *found;
		char name[MAX_NAME];

		snprintf(name, sizeof(name), "%.*s", (int)length, names);
		found = strmap_find(&tables->names, name);
		if (found)
			return tables->values[found->value];
		names += length + (names[length] == ' ');
	}
	return VM_ABSENT;
}

uint64_t vm_read(const struct vm_tables *tables, uint64_t base, const char *names, size_t size)
{
	const uint64_t offset = vm_value(tables, names);

	return offset == VM_ABSENT ? 0 : read_number(tables->memory, base + offset, size);
}
