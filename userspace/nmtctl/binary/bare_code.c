// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "arch/cfi_rule.h"
#include "binary/bare_code.h"
#include "binary/elf.h"
#include "binary/go_table.h"
#include "util/alloc.h"
#include "util/sort.h"

/* Smaller gaps between functions are padding. Of more than MAX_SPANS, so are the smallest. */
#define MIN_SPAN 16
#define MAX_SPANS 1024
#define MAX_CODE (16ULL << 20)
/*
 * In a binary that describes most of its code, a larger span is a generated one, such as V8's
 * builtins, or a collection of assembly kernels. Neither is worth the seconds that it would take.
 */
#define MAX_ODD_SPAN (1ULL << 20)

struct spans {
	struct code_span *all;
	size_t count;
	uint64_t bytes;
};

static void spans_add(struct spans *spans, uint64_t address, uint64_t offset, uint64_t size)
{
	if (size && offset <= UINT32_MAX && size <= UINT32_MAX - offset &&
	    size <= UINT64_MAX - address) {
		*APPEND(spans->all, spans->count) =
			(struct code_span){ .address = address, .offset = offset, .size = size };
		spans->bytes += size;
	}
}

static int compare_sizes(const void *a, const void *b)
{
	const struct code_span *x = a, *y = b;

	return COMPARE(y->size, x->size) ?: COMPARE(x->address, y->address);
}

static struct spans list_code(Elf *elf)
{
	struct spans code = {};
	GElf_Phdr segment;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_PROGBITS &&
		    header.sh_flags & SHF_EXECINSTR)
			spans_add(&code, header.sh_addr, header.sh_offset, header.sh_size);
	for (int i = 0; !elf_nextscn(elf, NULL) && i < MAX_SEGMENTS; i++)
		if (gelf_getphdr(elf, i, &segment) && segment.p_type == PT_LOAD &&
		    segment.p_flags & PF_X)
			spans_add(&code, segment.p_vaddr, segment.p_offset, segment.p_filesz);
	SORT_BY(code.all, code.count, address);
	return code;
}

/* Most functions follow the last after mere padding. Joining them leaves few spans to sort. */
static bool extend_last(struct spans *spans, const struct fde *fde)
{
	struct code_span *last = spans->count ? &spans->all[spans->count - 1] : NULL;
	const uint64_t end = fde->address + fde->size;

	if (!last || fde->address < last->address + last->size ||
	    fde->address - (last->address + last->size) >= MIN_SPAN || end < fde->address ||
	    end - last->address > UINT32_MAX)
		return false;
	last->size = end - last->address;
	return true;
}

static struct spans list_described(Elf *elf, const struct fde_list *list)
{
	struct spans described = {};
	struct go_table go;

	for (size_t i = 0; i < list->count; i++) {
		const struct fde *fde = &list->fdes[i];

		if (fde->section && fde->section->eh_frame && !extend_last(&described, fde))
			spans_add(&described, fde->address, 0, fde->size);
	}
	if (go_table_open(&go, elf))
		spans_add(&described, go.text, 0, go.text_size);
	SORT_BY(described.all, described.count, address);
	return described;
}

/* What is left of @code without @described. Addresses and offsets both rise in the result. */
static struct spans subtract(const struct spans *code, const struct spans *described)
{
	uint64_t at = 0, least_offset = 0;
	struct spans gaps = {};
	size_t next = 0;

	for (size_t i = 0; i < code->count; i++) {
		const struct code_span *span = &code->all[i];
		const uint64_t end = span->address + span->size;

		if (span->offset < least_offset)
			continue;
		least_offset = span->offset + span->size;
		for (at = MAX(at, span->address); at < end;) {
			const struct code_span *skip =
				next < described->count ? &described->all[next] : NULL;
			const uint64_t stop = skip ? MIN(skip->address, end) : end;

			if (stop > at && stop - at >= MIN_SPAN)
				spans_add(&gaps, at, span->offset + at - span->address, stop - at);
			if (stop == end)
				at = end;
			else
				at = MAX(at, skip->address + skip->size);
			next += stop != end;
		}
	}
	return gaps;
}

static void keep_within_limits(struct spans *gaps, uint64_t code_bytes)
{
	const uint64_t largest = gaps->bytes < code_bytes / 2 ? MAX_ODD_SPAN : UINT64_MAX;
	uint64_t room = MAX_CODE;
	size_t kept = 0;

	if (gaps->count)
		qsort(gaps->all, gaps->count, sizeof(*gaps->all), compare_sizes);
	for (size_t i = 0; i < gaps->count && kept < MAX_SPANS && room; i++) {
		struct code_span span = gaps->all[i];

		if (span.size > largest)
			continue;
		span.size = MIN(span.size, room);
		room -= span.size;
		gaps->all[kept++] = span;
	}
	gaps->count = kept;
	SORT_BY(gaps->all, gaps->count, address);
}

struct code_span *bare_code_find(Elf *elf, const struct fde_list *fdes, size_t *count)
{
	struct spans code = cfi_machine_of(elf) ? list_code(elf) : (struct spans){};
	struct spans described = code.count ? list_described(elf, fdes) : (struct spans){};
	struct spans gaps = subtract(&code, &described);

	keep_within_limits(&gaps, code.bytes);
	free(described.all);
	free(code.all);
	*count = gaps.count;
	return gaps.all;
}

static int compare_with_span(const void *address, const void *element)
{
	const struct code_span *span = element;
	const uint64_t at = *(const uint64_t *)address;

	return at < span->address ? -1 : at - span->address >= span->size;
}

/* The functions that the symbols name in @spans. A cold part is no function: it has a frame. */
static uint64_t *list_entries(Elf *elf, const struct code_span *spans, size_t nr_spans,
			      size_t *count)
{
	Elf_Scn *table = elf_symbol_table(elf);
	Elf_Data *data = table ? elf_getdata(table, NULL) : NULL;
	uint64_t *entries = NULL;
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!data || !gelf_getshdr(table, &header))
		return NULL;
	for (int i = 0; gelf_getsym(data, i, &symbol); i++)
		if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
		    bsearch(&symbol.st_value, spans, nr_spans, sizeof(*spans), compare_with_span) &&
		    !strstr(elf_strptr(elf, header.sh_link, symbol.st_name) ?: "", ".cold"))
			*APPEND(entries, *count) = symbol.st_value;
	return entries;
}

void bare_code_derive(Elf *elf, struct code_span *spans, size_t count, struct rule_sink sink)
{
	struct code_request request = { .spans = spans, .word = elf_word(elf), .sink = sink };
	uint64_t *entries;
	GElf_Ehdr header;

	for (; request.nr_spans < count; request.nr_spans++) {
		struct code_span *span = &spans[request.nr_spans];

		span->bytes = elf_file_bytes(elf, span->offset, span->size);
		if (!span->bytes)
			break;
	}
	if (!request.nr_spans || !gelf_getehdr(elf, &header))
		return;
	entries = list_entries(elf, spans, request.nr_spans, &request.nr_entries);
	*APPEND(entries, request.nr_entries) = header.e_entry;
	request.entries = entries;
	request.is_absolute = header.e_type == ET_EXEC;
	code_rules_derive(&request);
	free(entries);
}
