// SPDX-License-Identifier: GPL-2.0-only
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

/* Debian gives libiberty's headers a directory, and Red Hat does not. */
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif
#undef ARRAY_SIZE /* libiberty's */

#include "binary/elf.h"
#include "binary/symbols.h"
#include "util/alloc.h"
#include "util/symbol.h"

#define MAX_VISITS (1ULL << 26)
#define MAX_LINES (8U << 20)

static int compare_lookups(const void *a, const void *b)
{
	const struct lookup *x = a, *y = b;

	return COMPARE(x->address, y->address);
}

void lookups_sort(struct lookups *set)
{
	if (set->count)
		qsort(set->all, set->count, sizeof(*set->all), compare_lookups);
}

size_t lookups_within(struct lookups *set, uint64_t start, uint64_t size, struct lookup **first)
{
	size_t low = 0, high = set->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (set->all[middle].address < start)
			low = middle + 1;
		else
			high = middle;
	}
	while (high < set->count && set->all[high].address - start < size &&
	       set->visits++ < MAX_VISITS)
		high++;
	*first = set->count ? &set->all[low] : set->all;
	return high - low;
}

/* Prefer the innermost symbol, and among aliases the public one: malloc, not __libc_malloc. */
static bool symbol_is_better(const struct lookup *offer, const struct lookup *old)
{
	if (!old->symbol)
		return true;
	if (offer->start != old->start)
		return offer->start > old->start;
	if ((*offer->symbol == '_') != (*old->symbol == '_'))
		return *old->symbol == '_';
	return offer->local != old->local ? old->local : offer->length < old->length;
}

static void offer_symbol(struct lookup *lookup, const GElf_Sym *symbol, const char *name)
{
	struct lookup offer = *lookup;
	const char *version;

	offer.symbol = name;
	offer.length = strnlen(name, MAX_MANGLED);
	offer.start = symbol->st_value;
	offer.local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL;
	version = memchr(name, '@', offer.length);
	if (version)
		offer.length = version - name;
	if (offer.length && symbol_is_better(&offer, lookup))
		*lookup = offer;
}

void find_symbols(struct lookups *set, Elf *elf)
{
	Elf_Scn *table = elf_symbol_table(elf);
	Elf_Data *data = table ? elf_getdata(table, NULL) : NULL;
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!data || !gelf_getshdr(table, &header))
		return;
	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		int type = GELF_ST_TYPE(symbol.st_info);
		struct lookup *first;
		const char *name;
		size_t count;

		if (symbol.st_shndx == SHN_UNDEF ||
		    (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE))
			continue;
		count = lookups_within(set, symbol.st_value, symbol.st_size, &first);
		name = count ? elf_strptr(elf, header.sh_link, symbol.st_name) : NULL;
		for (size_t j = 0; name && j < count; j++)
			offer_symbol(&first[j], &symbol, name);
	}
}

/*
 * libdw sorts an empty last row of a sequence after the sequence's end, where it seems to reach
 * across other functions to the next one. So the nearest row wins, and only within its symbol.
 */
static void offer_line(struct lookup *lookup, Dwarf_Line *line, uint64_t start)
{
	if (start < lookup->start || dwarf_lineno(line, &lookup->line))
		return;
	lookup->start = start;
	lookup->file = lookup->line > 0 ? dwarf_linesrc(line, NULL, NULL) : NULL;
}

void search_lines(struct lookups *set, Dwarf_Lines *lines, size_t nr_lines)
{
	for (size_t i = 0; i + 1 < nr_lines; i++) {
		Dwarf_Line *line = dwarf_onesrcline(lines, i);
		struct lookup *first;
		Dwarf_Addr start, end;
		size_t count;
		bool is_end;

		if (dwarf_lineendsequence(line, &is_end) || is_end ||
		    dwarf_lineaddr(line, &start) ||
		    dwarf_lineaddr(dwarf_onesrcline(lines, i + 1), &end) || end <= start)
			continue;
		count = lookups_within(set, start, end - start, &first);
		for (size_t j = 0; j < count; j++)
			offer_line(&first[j], line, start);
	}
}

void find_lines(struct lookups *set, Dwarf *dwarf)
{
	size_t nr_lines, seen = 0;
	Dwarf_CU *unit = NULL;
	Dwarf_Lines *lines;
	Dwarf_Off next;

	for (Dwarf_Off at = 0; dwarf && seen < MAX_LINES; at = next) {
		if (dwarf_next_lines(dwarf, at, &next, &unit, NULL, NULL, &lines, &nr_lines) ||
		    next <= at)
			break;
		search_lines(set, lines, nr_lines);
		seen += nr_lines;
	}
}

struct name_buffer {
	char *name;
	size_t length;
	jmp_buf full;
};

/* Take the demangler's output, and stop it at the limit: a short symbol can expand without end. */
static void append_to_name(const char *text, size_t length, void *context)
{
	struct name_buffer *buffer = context;
	size_t room = MAX_SYMBOL - 1 - buffer->length, taken = length < room ? length : room;

	memcpy(buffer->name + buffer->length, text, taken);
	buffer->length += taken;
	buffer->name[buffer->length] = '\0';
	if (taken < length)
		longjmp(buffer->full, 1);
}

static bool demangle(char *name, const char *symbol)
{
	struct name_buffer buffer = { .name = name };

	*name = '\0';
	if (setjmp(buffer.full))
		return true;
	/* Rust's older symbols are also valid C++ ones, with a hash at the end. */
	if (rust_demangle_callback(symbol, DMGL_NO_OPTS, append_to_name, &buffer))
		return true;
	buffer.length = 0;
	return cplus_demangle_v3_callback(symbol, DMGL_NO_OPTS, append_to_name, &buffer);
}

void symbol_name(char name[MAX_SYMBOL], const char *symbol, size_t length)
{
	char *plain = must(strndup(symbol, length));

	symbol_strip_suffixes(plain);
	if (!demangle(name, plain))
		*(char *)mempcpy(name, plain, strnlen(plain, MAX_SYMBOL - 1)) = '\0';
	free(plain);
}
