// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <string.h>

#include "binary/allocator.h"
#include "util/alloc.h"

/* What jemalloc, Rust's build of it, tcmalloc, mimalloc and glibc put before the usual names. */
static const char *const prefixes[] = { "je_", "_rjem_", "tc_", "mi_", "__libc_" };

static const struct {
	const char *name;
	enum nmt_probe_kind kind;
} functions[] = {
	{ "malloc", NMT_PROBE_MALLOC },
	{ "valloc", NMT_PROBE_MALLOC },
	{ "pvalloc", NMT_PROBE_MALLOC },
	{ "mallocx", NMT_PROBE_MALLOC },
	{ "calloc", NMT_PROBE_CALLOC },
	{ "realloc", NMT_PROBE_REALLOC },
	{ "rallocx", NMT_PROBE_REALLOC },
	{ "reallocarray", NMT_PROBE_REALLOCARRAY },
	{ "memalign", NMT_PROBE_MEMALIGN },
	{ "aligned_alloc", NMT_PROBE_MEMALIGN },
	{ "posix_memalign", NMT_PROBE_POSIX_MEMALIGN },
	{ "free", NMT_PROBE_FREE },
	{ "free_sized", NMT_PROBE_FREE },
	{ "free_aligned_sized", NMT_PROBE_FREE },
	{ "dallocx", NMT_PROBE_FREE },
	{ "sdallocx", NMT_PROBE_FREE },
	{ "mi_zalloc", NMT_PROBE_MALLOC },
	{ "mi_malloc_aligned", NMT_PROBE_MALLOC },
	{ "mi_zalloc_aligned", NMT_PROBE_MALLOC },
	{ "mi_realloc_aligned", NMT_PROBE_REALLOC },
};

/* Only allocators other than glibc's have these. Theirs is a C++ interface of its own. */
static const char *const trademarks[] = { "mallocx", "je_mallocx", "tc_malloc", "mi_malloc" };

struct search {
	struct allocator *allocator;
	uint32_t object;
	Elf *elf;
	bool has_malloc, has_free, has_trademark;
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

static const char *without_prefix(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(name, prefixes[i]))
			return name + strlen(prefixes[i]);
	return name;
}

static void add_probe(struct search *search, const GElf_Sym *symbol, enum nmt_probe_kind kind)
{
	struct allocator *allocator = search->allocator;
	uint64_t offset;

	if (!elf_file_offset(search->elf, symbol->st_value, &offset))
		return;
	for (size_t i = 0; i < allocator->count; i++)
		if (allocator->probes[i].offset == offset)
			return;
	if (allocator->count == MAX_ENTRY_POINTS)
		allocator->incomplete = true;
	else
		allocator->probes[allocator->count++] = (struct nmt_probe){
			.offset = offset, .object = search->object, .kind = kind
		};
}

static void visit_c(struct search *search, const char *name, const GElf_Sym *symbol)
{
	const char *plain = without_prefix(name);

	if (symbol->st_shndx == SHN_UNDEF && is_new(name))
		search->allocator->needs_new = true;
	if (!is_function(symbol) ||
	    !(strstr(plain, "alloc") || strstr(plain, "memalign") || starts_with(plain, "free")))
		return;
	search->has_malloc |= !strcmp(plain, "malloc");
	search->has_free |= !strcmp(plain, "free");
	for (size_t i = 0; i < ARRAY_SIZE(trademarks); i++)
		search->has_trademark |= !strcmp(name, trademarks[i]);
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		if (!strcmp(plain, functions[i].name) || !strcmp(name, functions[i].name))
			add_probe(search, symbol, functions[i].kind);
}

/*
 * An exception cannot pass a return probe, so the forms of new that throw go unprobed. A name with
 * a dot is a part that the compiler split off, and "Pv" or "S_" after the first is placement.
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
		search->allocator->own_new = true;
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

void allocator_find(struct allocator *allocator, struct object *object)
{
	struct search search = { allocator, object->info.object, .elf = object_elf(object) };

	*allocator = (struct allocator){};
	visit_symbols(&search, visit_c);
	if (!search.has_malloc || !search.has_free)
		allocator->count = 0;
	else if (search.has_trademark)
		visit_symbols(&search, visit_cxx);
}
