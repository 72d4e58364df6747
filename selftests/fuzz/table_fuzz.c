// SPDX-License-Identifier: GPL-2.0-only
/* Damaged ELF files, through all that nmtctl does with one: extract, table, symbols and lines. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "binary/elf.h"
#include "binary/symbols.h"
#include "binary/table.h"

#define PLACES 64

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static ssize_t read_input(void *data, void *buffer, size_t size, uint64_t offset)
{
	memcpy(buffer, (const char *)data + offset, size);
	return (ssize_t)size;
}

/* What NMT_IOC_TABLE demands, and no row that repeats the last. */
static void check_rows(const struct table *table)
{
	if (table->count > NMT_MAX_ROWS)
		abort();
	for (size_t i = 0; i < table->count; i++) {
		const struct nmt_row *row = &table->rows[i];

		if (row->rule.cfa > NMT_CFA_UNKNOWN)
			abort();
		if (i && (row->offset <= row[-1].offset ||
			  !memcmp(&row->rule, &row[-1].rule, sizeof(row->rule))))
			abort();
	}
	if (table->count && table->rows[table->count - 1].rule.cfa != NMT_CFA_NONE)
		abort();
}

static void name_rows(Elf *elf, const struct table *table)
{
	struct lookup places[PLACES] = {};
	struct lookups set = { .all = places };
	Dwarf *dwarf = elf_dwarf(elf);
	char name[MAX_SYMBOL];

	for (size_t i = 0; i < table->count && set.count < PLACES; i++)
		set.count += elf_address(elf, table->rows[i].offset, &places[set.count].address);
	lookups_sort(&set);
	find_symbols(&set, elf);
	find_lines(&set, dwarf);
	for (size_t i = 0; i < set.count; i++) {
		if (places[i].symbol)
			symbol_name(name, places[i].symbol, places[i].length);
		if (places[i].file && places[i].line <= 0)
			abort();
	}
	dwarf_end(dwarf);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("extract", 0);
	/* On the heap, where the sanitizer sees a read past the end. */
	char *copy = malloc(size);
	Elf *elf;

	if (!extract_write(fd, read_input, (void *)data, size) ||
	    pread(fd, copy, size, 0) != (ssize_t)size)
		abort();
	close(fd);
	elf = elf_memory(copy, size);
	if (elf_kind(elf) == ELF_K_ELF) {
		struct table table = table_compile(elf);

		check_rows(&table);
		name_rows(elf, &table);
		free(table.rows);
	}
	elf_end(elf);
	free(copy);
	return 0;
}
