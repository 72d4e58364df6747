// SPDX-License-Identifier: LGPL-2.1-or-later
#include "objects.h"
#include "text.h"

#define MAX_OBJECTS 8192
#define MAX_HEADERS 256
#define MAX_DYNAMIC 4096
#define MAX_SYMBOLS (1U << 20)
#define MAX_RELOCATIONS (1U << 24)
/* A binary whose tables start below this has its ELF header at its base. */
#define FIRST_SEGMENT 0x10000

/* The heads of glibc's r_debug and link_map, which musl has too. */
struct list {
	int32_t version;
	uintptr_t first, breakpoint, state, loader;
};

struct link {
	uintptr_t base, name, dynamic, next;
};

struct gnu_hash {
	uint32_t nr_buckets, first_symbol, nr_filters, shift;
};

struct program program_of(const __u64 *vector, size_t nr_words)
{
	struct program program = {};

	for (size_t i = 0; i + 1 < nr_words && vector[i] != AT_NULL; i += 2) {
		const uintptr_t value = vector[i + 1];

		if (vector[i] == AT_PHDR)
			program.headers = value;
		else if (vector[i] == AT_PHNUM)
			program.nr_headers = value < MAX_HEADERS ? value : MAX_HEADERS;
		else if (vector[i] == AT_BASE)
			program.loader = value;
	}
	return program;
}

static bool program_header(struct memory *memory, const struct program *program, uint32_t type,
			   Elf64_Phdr *header)
{
	for (size_t i = 0; program->headers && i < program->nr_headers; i++)
		if (READ(memory, program->headers + i * sizeof(*header), header) &&
		    header->p_type == type)
			return true;
	return false;
}

bool program_is_dynamic(struct memory *memory, const struct program *program)
{
	Elf64_Phdr header;

	return program_header(memory, program, PT_DYNAMIC, &header);
}

static void object_note(struct object *object, const Elf64_Dyn *entry, size_t *nr_relative)
{
	const uintptr_t value = entry->d_un.d_val;
	/* glibc relocates these entries in place, and musl does not. */
	const uintptr_t address = value < object->base ? object->base + value : value;
	const size_t count = value / sizeof(Elf64_Rela) % MAX_RELOCATIONS;

	switch (entry->d_tag) {
	case DT_SYMTAB:
		object->symbols = address;
		break;
	case DT_STRTAB:
		object->names = address;
		break;
	case DT_GNU_HASH:
		object->gnu_hash = address;
		break;
	case DT_HASH:
		object->hash = address;
		break;
	case DT_RELA:
		object->relocations = address;
		break;
	case DT_RELASZ:
		object->nr_relocations = count;
		break;
	case DT_RELACOUNT:
		*nr_relative = value;
		break;
	case DT_JMPREL:
		object->lazy_relocations = address;
		break;
	case DT_PLTRELSZ:
		object->nr_lazy_relocations = count;
		break;
	case DT_SONAME:
		object->soname = value;
		break;
	case DT_DEBUG:
		object->debug = value;
		break;
	default:
		break;
	}
}

static void object_read(struct memory *memory, struct object *object, uintptr_t base,
			uintptr_t dynamic)
{
	size_t nr_relative = 0;
	Elf64_Dyn entry;

	*object = (struct object){ .base = base };
	for (size_t i = 0; dynamic && i < MAX_DYNAMIC; i++) {
		if (!READ(memory, dynamic + i * sizeof(entry), &entry) || entry.d_tag == DT_NULL)
			break;
		object_note(object, &entry, &nr_relative);
	}
	/* The relative relocations come first, are most of them, and name no symbol. */
	if (nr_relative <= object->nr_relocations) {
		object->relocations += nr_relative * sizeof(Elf64_Rela);
		object->nr_relocations -= nr_relative;
	}
}

static void object_find_headers(struct memory *memory, struct object *object)
{
	const uintptr_t base = object->base;
	Elf64_Ehdr file;

	if (base &&
	    (object->symbols - base < FIRST_SEGMENT || object->gnu_hash - base < FIRST_SEGMENT) &&
	    READ(memory, base, &file) && file.e_ident[EI_MAG0] == ELFMAG0 &&
	    file.e_phoff + file.e_phnum * sizeof(Elf64_Phdr) <= 4096) {
		object->headers = base + file.e_phoff;
		object->nr_headers = file.e_phnum;
	}
}

static void objects_enter_list(struct objects *walk, uintptr_t address)
{
	struct list list;

	walk->list = 0;
	walk->link = 0;
	if (!address || !READ(walk->memory, address, &list))
		return;
	walk->link = list.first;
	/* From version 2, the list of the next namespace follows. */
	if (list.version >= 2)
		READ(walk->memory, address + sizeof(list), &walk->list);
}

bool objects_begin(struct objects *walk, struct memory *memory, const struct program *program)
{
	/* A loader that was run as a command has no header for its headers, which follow the file's. */
	Elf64_Phdr dynamic, headers = { .p_vaddr = sizeof(Elf64_Ehdr) }, found;
	struct object *object = &walk->object;
	uintptr_t base;

	*walk = (struct objects){ .memory = memory, .program = program };
	if (!program_header(memory, program, PT_DYNAMIC, &dynamic))
		return false;
	if (program_header(memory, program, PT_PHDR, &found))
		headers = found;
	base = program->headers - headers.p_vaddr;
	object_read(memory, object, base, base + dynamic.p_vaddr);
	objects_enter_list(walk, object->debug ?: object_find(memory, object, "_r_debug"));
	return walk->link;
}

bool objects_next(struct objects *walk)
{
	struct link link;

	if (!walk->link)
		objects_enter_list(walk, walk->list);
	if (!walk->link || walk->count++ == MAX_OBJECTS || !READ(walk->memory, walk->link, &link))
		return false;
	walk->link = link.next;
	object_read(walk->memory, &walk->object, link.base, link.dynamic);
	if (walk->count == 1 && walk->program->loader) {
		walk->object.headers = walk->program->headers;
		walk->object.nr_headers = walk->program->nr_headers;
	} else {
		object_find_headers(walk->memory, &walk->object);
	}
	return true;
}

bool object_segment(struct memory *memory, const struct object *object, size_t *index,
		    uint32_t flag, uintptr_t *start, uintptr_t *end)
{
	Elf64_Phdr header;

	while (*index < object->nr_headers) {
		if (READ(memory, object->headers + (*index)++ * sizeof(header), &header) &&
		    header.p_type == PT_LOAD && header.p_flags & flag) {
			*start = object->base + header.p_vaddr;
			*end = *start + header.p_filesz;
			return true;
		}
	}
	return false;
}

bool object_name(struct memory *memory, const struct object *object, size_t place,
		 char name[NAME_SIZE])
{
	for (size_t i = 0; object->names && i < NAME_SIZE; i++) {
		if (!READ(memory, object->names + place + i, &name[i]))
			break;
		if (!name[i])
			return true;
	}
	return false;
}

bool object_symbol(struct memory *memory, const struct object *object, uint32_t index,
		   Elf64_Sym *symbol, char name[NAME_SIZE])
{
	return object->symbols && READ(memory, object->symbols + index * sizeof(*symbol), symbol) &&
	       object_name(memory, object, symbol->st_name, name);
}

static uint32_t word_at(struct memory *memory, uintptr_t table, size_t index)
{
	uint32_t word = 0;

	READ(memory, table + index * sizeof(word), &word);
	return word;
}

/* Returns where the buckets are, or 0. The chain follows them, from the first symbol that is hashed. */
static uintptr_t gnu_buckets(struct memory *memory, const struct object *object,
			     struct gnu_hash *head)
{
	if (!object->gnu_hash || !READ(memory, object->gnu_hash, head) ||
	    head->nr_buckets - 1 >= MAX_SYMBOLS)
		return 0;
	return object->gnu_hash + sizeof(*head) + head->nr_filters * sizeof(uint64_t);
}

static bool gnu_chain_ends(struct memory *memory, uintptr_t buckets, const struct gnu_hash *head,
			   uint32_t index)
{
	return index < head->first_symbol || index >= MAX_SYMBOLS ||
	       word_at(memory, buckets, (size_t)head->nr_buckets + index - head->first_symbol) & 1;
}

uint32_t object_nr_symbols(struct memory *memory, const struct object *object)
{
	struct gnu_hash head;
	const uintptr_t buckets = gnu_buckets(memory, object, &head);
	uint32_t last = 0;

	if (!buckets)
		return object->hash ? word_at(memory, object->hash, 1) % MAX_SYMBOLS : 0;
	for (uint32_t i = head.nr_buckets; i-- && !last;)
		last = word_at(memory, buckets, i);
	while (!gnu_chain_ends(memory, buckets, &head, last))
		last++;
	return (last + 1) % (MAX_SYMBOLS + 2);
}

static uintptr_t symbol_if_named(struct memory *memory, const struct object *object, uint32_t index,
				 const char *wanted)
{
	char name[NAME_SIZE];
	Elf64_Sym symbol;

	if (!object_symbol(memory, object, index, &symbol, name) || symbol.st_shndx == SHN_UNDEF ||
	    !text_equals(name, wanted))
		return 0;
	return object->base + symbol.st_value;
}

static uintptr_t find_by_old_hash(struct memory *memory, const struct object *object,
				  const char *name)
{
	const uint32_t nr_buckets = object->hash ? word_at(memory, object->hash, 0) : 0;
	uint32_t hash = 0, index;
	uintptr_t found = 0;

	for (const char *c = name; *c; c++) {
		hash = (hash << 4) + (uint8_t)*c;
		hash = (hash ^ (hash & 0xf0000000) >> 24) & 0x0fffffff;
	}
	index = nr_buckets ? word_at(memory, object->hash, 2 + hash % nr_buckets) : 0;
	for (uint32_t steps = 0; index && !found && steps < MAX_SYMBOLS; steps++) {
		found = symbol_if_named(memory, object, index, name);
		index = word_at(memory, object->hash, (size_t)2 + nr_buckets + index);
	}
	return found;
}

uintptr_t object_find(struct memory *memory, const struct object *object, const char *name)
{
	struct gnu_hash head;
	const uintptr_t buckets = gnu_buckets(memory, object, &head);
	uint32_t hash = 5381;

	if (!buckets)
		return find_by_old_hash(memory, object, name);
	for (const char *c = name; *c; c++)
		hash = hash * 33 + (uint8_t)*c;
	for (uint32_t index = word_at(memory, buckets, hash % head.nr_buckets); index; index++) {
		const uintptr_t found = symbol_if_named(memory, object, index, name);

		if (found || gnu_chain_ends(memory, buckets, &head, index))
			return found;
	}
	return 0;
}
