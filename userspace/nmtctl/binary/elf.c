// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "binary/elf.h"
#include "util/alloc.h"

#define MAX_FILE (64ULL << 30)
#define MAX_EXTRACT (512ULL << 20)
#define MAX_LINES (64ULL << 20)
#define MAX_INFLATED (256ULL << 20)
#define MAX_SEGMENTS 256
#define FIRST_BYTES 4096

struct copier {
	int out;
	read_fn *reader;
	void *source;
	uint64_t size, budget;
	bool failed;
};

ssize_t read_descriptor(void *fd, void *buffer, size_t size, uint64_t offset)
{
	return pread(*(int *)fd, buffer, size, (off_t)offset);
}

bool copy_range(int out, read_fn *reader, void *source, uint64_t offset, uint64_t size)
{
	static char buffer[256 << 10];

	while (size) {
		ssize_t got = reader(source, buffer, size < sizeof(buffer) ? size : sizeof(buffer),
				     offset);

		if (got <= 0 || pwrite(out, buffer, got, (off_t)offset) != got)
			return false;
		offset += got;
		size -= got;
	}
	return true;
}

/* A range outside the file or past the budget is left out. */
static void take(struct copier *c, uint64_t offset, uint64_t size)
{
	if (c->failed || offset > c->size || size > c->size - offset || size > c->budget)
		return;
	c->budget -= size;
	c->failed = !copy_range(c->out, c->reader, c->source, offset, size);
}

static const char *section_name(Elf *elf, const GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return "";
	return elf_strptr(elf, names, header->sh_name) ?: "";
}

static bool is_used(Elf *elf, const GElf_Shdr *header)
{
	static const char *const names[] = {
		".eh_frame", ".eh_frame_hdr", ".debug_frame", ".debug_line_str", ".gnu_debuglink",
	};
	const char *name = section_name(elf, header);

	switch (header->sh_type) {
	case SHT_NOBITS:
		return false;
	case SHT_SYMTAB:
	case SHT_DYNSYM:
	case SHT_STRTAB:
	case SHT_DYNAMIC:
	case SHT_NOTE:
	case SHT_GNU_versym:
	case SHT_GNU_verdef:
		return true;
	default:
		for (size_t i = 0; i < ARRAY_SIZE(names); i++)
			if (!strcmp(name, names[i]))
				return true;
		return !strcmp(name, ".debug_line") && header->sh_size <= MAX_LINES;
	}
}

static void take_first_bytes(struct copier *c, Elf *elf)
{
	(void)elf;
	take(c, 0, c->size < FIRST_BYTES ? c->size : FIRST_BYTES);
}

static void take_headers(struct copier *c, Elf *elf)
{
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header))
		return;
	take(c, header.e_phoff, (uint64_t)header.e_phnum * header.e_phentsize);
	take(c, header.e_shoff, (uint64_t)header.e_shnum * header.e_shentsize);
}

static void take_section_names(struct copier *c, Elf *elf)
{
	GElf_Shdr header;
	size_t names;

	if (!elf_getshdrstrndx(elf, &names) && gelf_getshdr(elf_getscn(elf, names), &header))
		take(c, header.sh_offset, header.sh_size);
}

/* Without section headers, .eh_frame is somewhere in the segment that holds its index. */
static void take_segments(struct copier *c, Elf *elf)
{
	GElf_Phdr index, segment;
	bool indexed = elf_segment_typed(elf, PT_GNU_EH_FRAME, &index);

	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_NOTE ||
		    (indexed && segment.p_type == PT_LOAD &&
		     index.p_offset - segment.p_offset < segment.p_filesz))
			take(c, segment.p_offset, segment.p_filesz);
}

static void take_contents(struct copier *c, Elf *elf)
{
	GElf_Shdr header;

	if (!elf_nextscn(elf, NULL))
		take_segments(c, elf);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && is_used(elf, &header))
			take(c, header.sh_offset, header.sh_size);
}

bool extract_write(int out, read_fn *reader, void *source, uint64_t size)
{
	/* Each step parses what the ones before it have copied. */
	static void (*const steps[])(struct copier *, Elf *) = {
		take_first_bytes,
		take_headers,
		take_section_names,
		take_contents,
	};
	struct copier c = { out, reader, source, size, MAX_EXTRACT, false };

	if (size > MAX_FILE || ftruncate(out, 0) || ftruncate(out, (off_t)size))
		return false;
	elf_version(EV_CURRENT);
	for (size_t i = 0; i < ARRAY_SIZE(steps) && !c.failed; i++) {
		Elf *elf = elf_begin(out, ELF_C_READ, NULL);

		steps[i](&c, elf);
		elf_end(elf);
	}
	return !c.failed;
}

void extract_open(struct extract *extract, int fd)
{
	void *map = MAP_FAILED;
	struct stat st;

	*extract = (struct extract){};
	if (fd < 0)
		return;
	/* Writable, since libelf updates the header of a section that it inflates. */
	if (!fstat(fd, &st))
		map = mmap(NULL, st.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
			   fd, 0);
	close(fd);
	if (map == MAP_FAILED)
		return;
	elf_version(EV_CURRENT);
	*extract = (struct extract){ elf_memory(map, st.st_size), map, st.st_size };
	if (elf_kind(extract->elf) != ELF_K_ELF)
		extract_close(extract);
}

void extract_close(struct extract *extract)
{
	elf_end(extract->elf);
	if (extract->map)
		munmap(extract->map, extract->size);
	*extract = (struct extract){};
}

Elf_Scn *elf_section_named(Elf *elf, const char *name)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
		    !strcmp(section_name(elf, &header), name))
			return section;
	return NULL;
}

Elf_Scn *elf_section_typed(Elf *elf, GElf_Word type)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == type)
			return section;
	return NULL;
}

bool elf_segment_typed(Elf *elf, GElf_Word type, GElf_Phdr *segment)
{
	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(elf, i, segment); i++)
		if (segment->p_type == type)
			return true;
	return false;
}

static bool translate(Elf *elf, bool to_offset, uint64_t value, uint64_t *result)
{
	GElf_Phdr segment;

	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(elf, i, &segment); i++) {
		uint64_t within = value - (to_offset ? segment.p_vaddr : segment.p_offset);

		if (segment.p_type == PT_LOAD && within < segment.p_filesz) {
			*result = within + (to_offset ? segment.p_offset : segment.p_vaddr);
			return true;
		}
	}
	return false;
}

bool elf_file_offset(Elf *elf, uint64_t address, uint64_t *offset)
{
	return translate(elf, true, address, offset);
}

bool elf_address(Elf *elf, uint64_t offset, uint64_t *address)
{
	return translate(elf, false, offset, address);
}

/* libdw inflates every debug section at once. The obsolete .zdebug kind is not measured here. */
static bool inflates_within_limit(Elf *elf)
{
	uint64_t room = MAX_INFLATED;
	GElf_Chdr packed;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) ||
		    !strncmp(section_name(elf, &header), ".zdebug", 7))
			return false;
		if (!(header.sh_flags & SHF_COMPRESSED) || !gelf_getchdr(section, &packed))
			continue;
		if (packed.ch_size > room)
			return false;
		room -= packed.ch_size;
	}
	return true;
}

Dwarf *elf_dwarf(Elf *elf)
{
	Dwarf *dwarf = inflates_within_limit(elf) ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;

	/* Otherwise libdw would open whatever .gnu_debugaltlink names. */
	if (dwarf)
		dwarf_setalt(dwarf, dwarf);
	return dwarf;
}
