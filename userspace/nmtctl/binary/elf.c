// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <string.h>
#include <sys/param.h>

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

Elf_Scn *elf_symbol_table(Elf *elf)
{
	return elf_section_typed(elf, SHT_SYMTAB) ?: elf_section_typed(elf, SHT_DYNSYM);
}

int elf_word(Elf *elf)
{
	return gelf_getclass(elf) == ELFCLASS32 ? 4 : 8;
}

const uint8_t *elf_file_bytes(Elf *elf, uint64_t offset, uint64_t size)
{
	const Elf_Data *data = elf_getdata_rawchunk(elf, (int64_t)offset, size, ELF_T_BYTE);

	return data ? data->d_buf : NULL;
}

static bool table_find_symbol(Elf *elf, GElf_Word type, const char *name, GElf_Sym *symbol)
{
	Elf_Scn *section = elf_section_typed(elf, type);
	const size_t size = strlen(name) + 1;
	const size_t stride = elf_word(elf) == 4 ? sizeof(Elf32_Sym) : sizeof(Elf64_Sym);
	Elf_Data *names, *symbols;
	GElf_Shdr header;

	if (!section || !gelf_getshdr(section, &header))
		return false;
	names = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
	symbols = elf_getdata(section, NULL);
	if (!names || !names->d_buf || names->d_size < size || !symbols || !symbols->d_buf)
		return false;
	/* Most files lack the name. A symbol of either class starts with its name's offset. */
	for (size_t i = 0, count = MIN(symbols->d_size / stride, INT_MAX); i < count; i++) {
		const char *strings = names->d_buf;
		GElf_Word at;

		memcpy(&at, (const char *)symbols->d_buf + i * stride, sizeof(at));
		if (at <= names->d_size - size && strings[at] == *name &&
		    !memcmp(strings + at, name, size) && gelf_getsym(symbols, (int)i, symbol) &&
		    symbol->st_shndx != SHN_UNDEF)
			return true;
	}
	return false;
}

bool elf_symbol_named(Elf *elf, const char *name, GElf_Sym *symbol)
{
	return table_find_symbol(elf, SHT_DYNSYM, name, symbol) ||
	       table_find_symbol(elf, SHT_SYMTAB, name, symbol);
}

bool elf_segment_at(Elf *elf, uint64_t address, GElf_Phdr *segment)
{
	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(elf, i, segment); i++)
		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			return true;
	return false;
}

bool elf_file_offset(Elf *elf, uint64_t address, uint64_t *offset)
{
	GElf_Phdr segment;

	if (!elf_segment_at(elf, address, &segment))
		return false;
	*offset = address - segment.p_vaddr + segment.p_offset;
	return true;
}

bool elf_address(Elf *elf, uint64_t offset, uint64_t *address)
{
	GElf_Phdr segment;

	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz) {
			*address = offset - segment.p_offset + segment.p_vaddr;
			return true;
		}
	}
	return false;
}

static bool elf_lacks_code(Elf *elf)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
			return header.sh_type == SHT_NOBITS;
	return false;
}

/*
 * A debug file keeps the addresses and sizes of the segments, but not their places in the binary.
 * Linkers put each at the first place after the one before it that its alignment allows.
 */
bool elf_code_address(Elf *elf, uint64_t offset, uint64_t *address)
{
	GElf_Phdr segment;
	uint64_t start = 0;

	if (!elf_lacks_code(elf))
		return elf_address(elf, offset, address);
	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		start += segment.p_align ? (segment.p_vaddr - start) % segment.p_align : 0;
		if (segment.p_flags & PF_X && offset - start < segment.p_memsz) {
			*address = segment.p_vaddr + (offset - start);
			return true;
		}
		start += segment.p_memsz;
	}
	return false;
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
