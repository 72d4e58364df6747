// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include <linux/nmt.h>

#include "binary/elf.h"
#include "binary/fde.h"
#include "util/alloc.h"

#define FORM_MASK 0x0f
#define BASE_MASK 0xf0
#define MAX_AUGMENTATION 16

/* Bytes that are loaded at @address. */
struct section {
	Elf_Data *data;
	uint64_t address;
	const unsigned char *ident;
	bool eh_frame;
};

struct cursor {
	const struct section *section;
	const uint8_t *at, *end;
};

static size_t form_size(const struct section *section, uint8_t encoding)
{
	switch (encoding & FORM_MASK & ~DW_EH_PE_signed) {
	case DW_EH_PE_absptr:
		return section->ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
	case DW_EH_PE_udata2:
		return 2;
	case DW_EH_PE_udata4:
		return 4;
	case DW_EH_PE_udata8:
		return 8;
	default:
		return 0;
	}
}

static bool read_pointer(struct cursor *c, uint8_t encoding, uint64_t *value)
{
	size_t size = form_size(c->section, encoding);
	unsigned int spare = 64 - 8 * size;

	if (!size || c->end - c->at < (ptrdiff_t)size)
		return false;
	*value = 0;
	memcpy(value, c->at, size);
	if (encoding & DW_EH_PE_signed)
		*value = (int64_t)(*value << spare) >> spare;
	if ((encoding & BASE_MASK) == DW_EH_PE_pcrel)
		*value += c->section->address + (c->at - (const uint8_t *)c->section->data->d_buf);
	else if (encoding & BASE_MASK)
		return false;
	if (c->section->ident[EI_CLASS] == ELFCLASS32)
		*value = (uint32_t)*value;
	c->at += size;
	return true;
}

/* Each letter after the z has its operands in the augmentation data, and R's is the encoding. */
static uint8_t address_encoding(const struct section *section, const Dwarf_CIE *cie)
{
	size_t at = 0;

	if (cie->augmentation[0] != 'z')
		return DW_EH_PE_absptr;
	for (int i = 1; i < MAX_AUGMENTATION && cie->augmentation[i]; i++) {
		if (at >= cie->augmentation_data_size)
			break;
		if (cie->augmentation[i] == 'R')
			return cie->augmentation_data[at];
		if (cie->augmentation[i] == 'P')
			at += 1 + form_size(section, cie->augmentation_data[at]);
		else if (cie->augmentation[i] == 'L')
			at++;
	}
	return DW_EH_PE_absptr;
}

static bool read_fde(const struct section *section, const Dwarf_FDE *raw, struct fde *fde)
{
	struct cursor c = { section, raw->start, raw->end };
	Dwarf_CFI_Entry entry;
	uint8_t encoding;
	Dwarf_Off next;

	if (dwarf_next_cfi(section->ident, section->data, section->eh_frame, raw->CIE_pointer,
			   &next, &entry) ||
	    !dwarf_cfi_cie_p(&entry))
		return false;
	encoding = address_encoding(section, &entry.cie);
	fde->cost = (raw->end - raw->start) +
		    (entry.cie.initial_instructions_end - entry.cie.initial_instructions);
	return read_pointer(&c, encoding, &fde->address) &&
	       read_pointer(&c, encoding & FORM_MASK, &fde->size) && fde->size;
}

static bool locate_by_name(struct section *section, Elf *elf, const char *name)
{
	Elf_Scn *found = elf_section_named(elf, name);
	GElf_Shdr header;

	if (!found || !gelf_getshdr(found, &header))
		return false;
	section->address = header.sh_addr;
	section->data = elf_getdata(found, NULL);
	return section->data && section->data->d_buf;
}

/* Without section headers: the index has a version, three encodings, then .eh_frame's address. */
static bool locate_by_index(struct section *section, Elf *elf)
{
	const uint8_t *bytes;
	uint64_t offset;
	struct cursor c;
	GElf_Phdr index, load;

	if (!elf_segment_typed(elf, PT_GNU_EH_FRAME, &index) || index.p_filesz < 4)
		return false;
	section->address = index.p_vaddr;
	section->data =
		elf_getdata_rawchunk(elf, (int64_t)index.p_offset, index.p_filesz, ELF_T_BYTE);
	if (!section->data)
		return false;
	bytes = section->data->d_buf;
	c = (struct cursor){ section, bytes + 4, bytes + index.p_filesz };
	if (!read_pointer(&c, bytes[1], &offset))
		return false;
	section->address = offset;
	if (!elf_segment_at(elf, section->address, &load))
		return false;
	offset = section->address - load.p_vaddr;
	section->data = elf_getdata_rawchunk(elf, (int64_t)(load.p_offset + offset),
					     load.p_filesz - offset, ELF_T_BYTE);
	return section->data;
}

void fde_collect(struct fde_list *list, Elf *elf, Dwarf_CFI *cfi, bool eh_frame)
{
	struct section section = {
		.ident = (const unsigned char *)elf_getident(elf, NULL),
		.eh_frame = eh_frame,
	};
	Dwarf_Off at = 0, next;
	Dwarf_CFI_Entry entry;

	if (!locate_by_name(&section, elf, eh_frame ? ".eh_frame" : ".debug_frame") &&
	    !(eh_frame && locate_by_index(&section, elf)))
		return;
	for (; list->count < NMT_MAX_ROWS; at = next) {
		struct fde fde = { .cfi = cfi };

		if (dwarf_next_cfi(section.ident, section.data, eh_frame, at, &next, &entry) ||
		    next <= at)
			break;
		if (!dwarf_cfi_cie_p(&entry) && read_fde(&section, &entry.fde, &fde) &&
		    elf_file_offset(elf, fde.address, &fde.offset))
			*APPEND(list->fdes, list->count) = fde;
	}
}
