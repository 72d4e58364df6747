// SPDX-License-Identifier: GPL-2.0-only
/* The reader of Go's table, on damaged copies of a tiny binary: go_seed.S. */
#include <stdlib.h>
#include <string.h>

#include "binary/go_frames.h"
#include "binary/symbols.h"

#define MAX_PLACES 64

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_piece(void *context, uint64_t offset, uint64_t size, struct nmt_rule rule)
{
	if (!size || rule.cfa == NMT_CFA_NONE || rule.cfa_offset < 0)
		abort();
}

/* The sanitizer sees a string that does not end within the file. */
static void name_places(const struct go_table *table)
{
	const uint8_t wrapper_id = go_wrapper_id(table);
	struct source_frame frames[MAX_PLACE_FRAMES];
	struct place place = { .frames = frames };
	char name[MAX_SYMBOL];

	for (uint64_t offset = 0; offset < MAX_PLACES; offset++) {
		if (!go_place_at(table, wrapper_id, table->text + offset, &place))
			continue;
		if (!place.nr_frames || place.nr_frames > MAX_PLACE_FRAMES)
			abort();
		for (size_t i = 0; i < place.nr_frames; i++) {
			go_printed_name(name, sizeof(name), frames[i].function);
			if (frames[i].file && strlen(frames[i].file) && (int)frames[i].line <= 0)
				abort();
		}
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *copy = memcpy(malloc(size + 1), data, size);
	struct go_table table;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_memory(copy, size);
	if (elf_kind(elf) == ELF_K_ELF && go_table_open(&table, elf)) {
		go_rules_compile(elf, &table, (struct rule_sink){ check_piece });
		name_places(&table);
	}
	elf_end(elf);
	free(copy);
	return 0;
}
