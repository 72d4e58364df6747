// SPDX-License-Identifier: GPL-2.0-only
/* Damaged ELF files, through all that the sandbox does with one: extract, table, names, malloc. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "binary/allocator.h"
#include "binary/elf.h"
#include "binary/places.h"
#include "binary/table.h"

#define PLACES 64

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static ssize_t read_input(const void *data, void *buffer, size_t size, uint64_t offset)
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

/* Whatever the file holds, the sandbox's reply must be one that nmtctl accepts. */
static void name_rows(Elf *elf, const struct table *table)
{
	uint64_t offsets[PLACES];
	struct places_request request = {
		.offsets = offsets,
		.count = table->count < PLACES ? table->count : PLACES,
		.elf = elf,
		.symbols = elf,
		.dwarf = elf_dwarf(elf),
		.has_units = elf_section_named(elf, ".debug_info"),
	};
	int out = memfd_create("reply", 0);
	struct places places = {};
	struct reply reply;

	/* There is no sandbox here to keep libdw from opening what .gnu_debugaltlink names. */
	if (request.dwarf)
		dwarf_setalt(request.dwarf, request.dwarf);
	for (size_t i = 0; i < request.count; i++)
		offsets[i] = table->rows[i].offset;
	if (!places_encode(out, &request))
		abort();
	reply.size = lseek(out, 0, SEEK_END);
	reply.bytes = malloc(reply.size);
	if (pread(out, reply.bytes, reply.size, 0) != (ssize_t)reply.size ||
	    !places_decode(&places, &reply, offsets, request.count))
		abort();
	for (size_t i = 0; i < places.count; i++)
		for (size_t j = 0; j < places.all[i].nr_frames; j++)
			if (places.all[i].frames[j].file && (int)places.all[i].frames[j].line <= 0)
				abort();
	places_clear(&places);
	free(reply.bytes);
	close(out);
	dwarf_end(request.dwarf);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("extract", 0);
	/* On the heap, where the sanitizer sees a read past the end. */
	char *copy = malloc(size);
	Elf *elf;

	if (!extract_write(fd, &(struct source){ read_input, data }, size) ||
	    pread(fd, copy, size, 0) != (ssize_t)size)
		abort();
	close(fd);
	elf = elf_memory(copy, size);
	if (elf_kind(elf) == ELF_K_ELF) {
		struct table table = table_compile(elf);
		struct allocator allocator;

		allocator_search(&allocator, elf);
		check_rows(&table);
		name_rows(elf, &table);
		free(table.rows);
	}
	elf_end(elf);
	free(copy);
	return 0;
}
