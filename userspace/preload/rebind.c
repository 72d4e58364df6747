// SPDX-License-Identifier: LGPL-2.1-or-later
/* Interposition without exporting a symbol: rewrites the slots that the loader has filled. */
#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "arch/arch.h"
#include "rebind.h"

struct binary {
	uintptr_t base;
	const Elf64_Dyn *dynamic;
	uintptr_t sealed_start, sealed_end; /* the pages made read-only after relocation */
};

/* Where a binary keeps the address of a function that it calls. */
struct slot {
	const struct binary *binary;
	uintptr_t address;
	const char *name;
	bool imported; /* the binary does not define the function itself */
};

struct walk {
	void (*visit)(const struct slot *slot, void *context);
	void *context;
};

struct job {
	const struct binding *bindings;
	size_t count;
	bool failed;
};

struct search {
	bool (*matches)(const char *name);
	bool found;
};

static uintptr_t page_of(uintptr_t address)
{
	return address & -(uintptr_t)getpagesize();
}

static uint64_t dynamic_value(const struct binary *binary, int64_t tag)
{
	for (const Elf64_Dyn *entry = binary->dynamic; entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	return 0;
}

/* The loader has relocated these entries, unless the section is read-only. */
static const void *dynamic_table(const struct binary *binary, int64_t tag)
{
	uintptr_t address = dynamic_value(binary, tag);

	return (const void *)(address < binary->base ? binary->base + address : address);
}

static bool write_slot(const struct binary *binary, uintptr_t slot, void *function)
{
	bool sealed = slot >= binary->sealed_start && slot < binary->sealed_end;
	void *page = (void *)page_of(slot);

	if (sealed && mprotect(page, getpagesize(), PROT_READ | PROT_WRITE))
		return false;
	*(void **)slot = function;
	if (sealed)
		mprotect(page, getpagesize(), PROT_READ);
	return true;
}

static void walk_table(const struct walk *walk, const struct binary *binary, int64_t tag,
		       int64_t size_tag)
{
	const Elf64_Rela *relocations = dynamic_table(binary, tag);
	const Elf64_Sym *symbols = dynamic_table(binary, DT_SYMTAB);
	const char *names = dynamic_table(binary, DT_STRTAB);
	size_t count = dynamic_value(binary, size_tag) / sizeof(*relocations);

	for (const Elf64_Rela *r = relocations; r < relocations + count; r++) {
		const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(r->r_info)];

		if (arch_is_function_slot(ELF64_R_TYPE(r->r_info)))
			walk->visit(&(struct slot){ binary, binary->base + r->r_offset,
						    names + symbol->st_name,
						    symbol->st_shndx == SHN_UNDEF },
				    walk->context);
	}
}

static int walk_object(struct dl_phdr_info *info, size_t size __attribute__((unused)), void *walk)
{
	struct binary binary = { .base = info->dlpi_addr };

	for (const Elf64_Phdr *h = info->dlpi_phdr; h < info->dlpi_phdr + info->dlpi_phnum; h++) {
		if (h->p_type == PT_DYNAMIC)
			binary.dynamic = (const void *)(binary.base + h->p_vaddr);
		if (h->p_type == PT_GNU_RELRO) {
			binary.sealed_start = page_of(binary.base + h->p_vaddr);
			binary.sealed_end = page_of(binary.base + h->p_vaddr + h->p_memsz);
		}
	}
	if (binary.dynamic) {
		walk_table(walk, &binary, DT_RELA, DT_RELASZ);
		walk_table(walk, &binary, DT_JMPREL, DT_PLTRELSZ);
	}
	return 0;
}

static void rebind_slot(const struct slot *slot, void *context)
{
	struct job *job = context;

	for (const struct binding *b = job->bindings; b < job->bindings + job->count; b++)
		if (!strcmp(b->name, slot->name) &&
		    !write_slot(slot->binary, slot->address, b->function))
			job->failed = true;
}

bool rebind(const struct binding *bindings, size_t count)
{
	struct job job = { .bindings = bindings, .count = count };

	dl_iterate_phdr(walk_object, &(struct walk){ rebind_slot, &job });
	return !job.failed;
}

static void search_slot(const struct slot *slot, void *context)
{
	struct search *search = context;

	search->found |= slot->imported && search->matches(slot->name);
}

bool is_imported(bool (*matches)(const char *name))
{
	struct search search = { .matches = matches };

	dl_iterate_phdr(walk_object, &(struct walk){ search_slot, &search });
	return search.found;
}
