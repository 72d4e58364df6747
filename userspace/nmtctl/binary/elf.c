// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "binary/elf.h"

#define MAX_INFLATED (512ULL << 20)

const char *elf_section_name(Elf *elf, const GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return "";
	return elf_strptr(elf, names, header->sh_name) ?: "";
}

Elf_Scn *elf_section_named(Elf *elf, const char *name)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
		    !strcmp(elf_section_name(elf, &header), name))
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

static bool elf_translate(Elf *elf, bool to_offset, uint64_t value, uint64_t *result)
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
	return elf_translate(elf, true, address, offset);
}

bool elf_address(Elf *elf, uint64_t offset, uint64_t *address)
{
	return elf_translate(elf, false, offset, address);
}

/*
 * Whether the compressed sections fit in memory, since libdw inflates them all at once. The obsolete
 * .zdebug kind keeps its size elsewhere, and is refused.
 */
static bool inflates_within_limit(Elf *elf)
{
	uint64_t room = MAX_INFLATED;
	GElf_Chdr packed;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) ||
		    !strncmp(elf_section_name(elf, &header), ".zdebug", 7))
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
	return inflates_within_limit(elf) ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
}
