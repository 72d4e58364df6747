// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "binary/allocator.h"
#include "binary/elf.h"
#include "util/allocator_names.h"

struct search {
	struct allocator *allocator;
	Elf *elf;
	bool has_malloc, has_free, has_trademark, has_plain_malloc, is_python;
};

typedef void (*visit_fn)(struct search *search, const char *name, const GElf_Sym *symbol);

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static bool is_new(const char *name)
{
	return starts_with(name, "_Znw") || starts_with(name, "_Zna");
}

static bool is_function(const GElf_Sym *symbol)
{
	return symbol->st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol->st_info) == STT_FUNC;
}

static bool has_probe(const struct nmt_probe *probes, size_t count, uint64_t offset)
{
	for (size_t i = 0; i < count; i++)
		if (probes[i].offset == offset)
			return true;
	return false;
}

static void add_probe(struct search *search, const GElf_Sym *symbol, enum nmt_probe_kind kind)
{
	struct allocator *allocator = search->allocator;
	uint64_t offset;

	if (!elf_file_offset(search->elf, symbol->st_value, &offset) ||
	    has_probe(allocator->probes, allocator->count, offset))
		return;
	if (allocator->count == MAX_ENTRY_POINTS)
		allocator->flags |= ALLOCATOR_INCOMPLETE;
	else
		allocator->probes[allocator->count++] =
			(struct nmt_probe){ .offset = offset, .kind = kind };
}

static void visit_c(struct search *search, const char *name, const GElf_Sym *symbol)
{
	struct allocator_export export;

	if (symbol->st_shndx == SHN_UNDEF && is_new(name))
		search->allocator->flags |= ALLOCATOR_NEEDS_NEW;
	if (!is_function(symbol))
		return;
	search->is_python |= !strcmp(name, "PyObject_Malloc");
	search->has_plain_malloc |= !strcmp(name, "malloc");
	export = allocator_export(name);
	if (!export.probe)
		return;
	search->has_malloc |= !strcmp(export.plain, "malloc");
	search->has_free |= !strcmp(export.plain, "free");
	search->has_trademark |= export.trademark;
	add_probe(search, symbol, export.probe);
}

/*
 * Add the forms of delete, and those of new that do not throw, since an exception cannot pass a
 * return probe. A name with a dot is a part that the compiler split off. A placement form, which
 * has a further pointer parameter ("Pv" or "S_"), allocates nothing.
 */
static void visit_cxx(struct search *search, const char *name, const GElf_Sym *symbol)
{
	bool is_delete = starts_with(name, "_ZdlPv") || starts_with(name, "_ZdaPv");

	if (!is_function(symbol) || !(is_delete || is_new(name)) || strchr(name, '.') ||
	    strstr(name, "S_") || (!is_delete && strstr(name, "Pv")))
		return;
	if (is_delete)
		add_probe(search, symbol, NMT_PROBE_FREE);
	else if (strstr(name, "nothrow_t"))
		add_probe(search, symbol, NMT_PROBE_MALLOC);
	else
		search->allocator->flags |= ALLOCATOR_OWN_NEW;
}

static void visit_table(struct search *search, GElf_Word type, visit_fn visit)
{
	Elf_Scn *section = elf_section_typed(search->elf, type);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!data || !gelf_getshdr(section, &header))
		return;
	for (int i = 0; i < INT_MAX && gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(search->elf, header.sh_link, symbol.st_name);

		/* The length bounds the work on a table whose names are all one long string. */
		if (name && strnlen(name, 64) < 64)
			visit(search, name, &symbol);
	}
}

static void visit_symbols(struct search *search, visit_fn visit)
{
	visit_table(search, SHT_DYNSYM, visit);
	visit_table(search, SHT_SYMTAB, visit);
}

void allocator_search(struct allocator *allocator, Elf *elf)
{
	struct search search = { .allocator = allocator, .elf = elf };

	*allocator = (struct allocator){};
	visit_symbols(&search, visit_c);
	if (search.is_python && !search.has_plain_malloc)
		allocator->flags |= ALLOCATOR_SPARE;
	if (!search.has_malloc || !search.has_free)
		allocator->count = 0;
	else if (search.has_trademark)
		visit_symbols(&search, visit_cxx);
}

static bool write_allocator(int out, const struct child_inputs *inputs __attribute__((unused)),
			    const void *extract)
{
	struct allocator allocator;

	allocator_search(&allocator, extract_elf(extract));
	return child_write(out, &allocator, sizeof(allocator));
}

/* Whether a child's reply has only probes that the module would take for this binary. */
static bool reply_is_allocator(const struct reply *reply, const struct binary *binary)
{
	const struct allocator *found = reply->bytes;

	if (reply->size != sizeof(*found) || found->count > MAX_ENTRY_POINTS)
		return false;
	for (size_t i = 0; i < found->count; i++) {
		const struct nmt_probe *probe = &found->probes[i];

		if (probe->kind < NMT_PROBE_MALLOC || probe->kind > NMT_PROBE_FREE ||
		    probe->offset >= binary->info.file_size ||
		    has_probe(found->probes, i, probe->offset))
			return false;
	}
	return true;
}

void allocator_find(struct allocator *allocator, struct binary *binary)
{
	struct child_job job = { .parse = write_allocator };
	enum child_result result;
	struct reply reply;

	*allocator = (struct allocator){};
	/* A probe at a wrong offset would crash the process, so the cache is not trusted for this. */
	if (binary_read(binary))
		job.context = binary_extract(binary);
	if (!job.context || binary->lost[BINARY_SYMBOLS])
		return;
	result = child_ask(&job, sizeof(*allocator), &reply);
	if (result == CHILD_DONE && !reply_is_allocator(&reply, binary))
		result = CHILD_CRASHED;
	if (result == CHILD_DONE)
		memcpy(allocator, reply.bytes, sizeof(*allocator));
	else
		binary_lose(binary, BINARY_SYMBOLS, result);
	for (size_t i = 0; i < allocator->count; i++)
		allocator->probes[i].object = binary->info.object;
	free(reply.bytes);
}
