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

static size_t form_size(const struct cfi_section *section, uint8_t encoding)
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

uint64_t cfi_section_pointer(const struct cfi_section *section, struct cfi_cursor *c,
			     uint8_t encoding)
{
	const uint64_t here = section->address + (c->at - (const uint8_t *)section->data->d_buf);
	const size_t size = form_size(section, encoding);
	const unsigned int spare = 64 - 8 * size, base = encoding & BASE_MASK;
	uint64_t value;

	if (!size || (base && base != DW_EH_PE_pcrel))
		return cursor_fail(c);
	/* The usual size is spelt out, so that its copy is inlined. */
	value = size == 4 ? cursor_fixed(c, 4) : cursor_fixed(c, size);
	if (encoding & DW_EH_PE_signed)
		value = (int64_t)(value << spare) >> spare;
	if (base)
		value += here;
	return section->ident[EI_CLASS] == ELFCLASS32 ? (uint32_t)value : value;
}

/* Each letter after the z has its operands in the augmentation data, and R's is the encoding. */
static uint8_t address_encoding(const struct cfi_section *section, const Dwarf_CIE *cie)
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

const struct cie *cfi_section_cie(struct cfi_section *section, Dwarf_Off offset)
{
	struct cie *cie = &section->cies[offset % CACHED_CIES];
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	if (cie->raw.augmentation && cie->offset == offset)
		return cie;
	if (dwarf_next_cfi(section->ident, section->data, section->eh_frame, offset, &next,
			   &entry) ||
	    !dwarf_cfi_cie_p(&entry))
		return NULL;
	*cie = (struct cie){ offset, entry.cie, address_encoding(section, &entry.cie) };
	return cie;
}

static bool read_fde(struct cfi_section *section, const Dwarf_FDE *raw, struct fde *fde)
{
	const struct cie *cie = cfi_section_cie(section, raw->CIE_pointer);
	struct cfi_cursor c = { raw->start, raw->end, false };

	if (!cie || raw->end < raw->start)
		return false;
	fde->address = cfi_section_pointer(section, &c, cie->encoding);
	fde->size = cfi_section_pointer(section, &c, cie->encoding & FORM_MASK);
	cursor_take(&c, cie->raw.augmentation[0] == 'z' ? cursor_unsigned(&c) :
							  cie->raw.fde_augmentation_data_size);
	fde->section = section;
	fde->cie = raw->CIE_pointer;
	fde->instructions = c.at;
	fde->end = c.end;
	return !c.failed && fde->size;
}

static bool locate_by_name(struct cfi_section *section, Elf *elf, const char *name)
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
static bool locate_by_index(struct cfi_section *section, Elf *elf)
{
	const uint8_t *bytes;
	uint64_t offset;
	struct cfi_cursor c;
	GElf_Phdr index, load;

	if (!elf_segment_typed(elf, PT_GNU_EH_FRAME, &index) || index.p_filesz < 4)
		return false;
	section->address = index.p_vaddr;
	section->data =
		elf_getdata_rawchunk(elf, (int64_t)index.p_offset, index.p_filesz, ELF_T_BYTE);
	if (!section->data)
		return false;
	bytes = section->data->d_buf;
	c = (struct cfi_cursor){ bytes + 4, bytes + index.p_filesz, false };
	section->address = cfi_section_pointer(section, &c, bytes[1]);
	if (c.failed || !elf_segment_at(elf, section->address, &load))
		return false;
	offset = section->address - load.p_vaddr;
	section->data = elf_getdata_rawchunk(elf, (int64_t)(load.p_offset + offset),
					     load.p_filesz - offset, ELF_T_BYTE);
	return section->data;
}

bool cfi_section_find(struct cfi_section *section, Elf *elf, bool eh_frame)
{
	*section = (struct cfi_section){
		.ident = (const unsigned char *)elf_getident(elf, NULL),
		.eh_frame = eh_frame,
	};
	return locate_by_name(section, elf, eh_frame ? ".eh_frame" : ".debug_frame") ||
	       (eh_frame && locate_by_index(section, elf));
}

void fde_collect(struct fde_list *list, Elf *elf, struct cfi_section *section)
{
	GElf_Phdr segment = {};
	Dwarf_CFI_Entry entry;

	for (Dwarf_Off at = 0, next; list->count < NMT_MAX_ROWS; at = next) {
		struct fde fde;

		if (dwarf_next_cfi(section->ident, section->data, section->eh_frame, at, &next,
				   &entry) ||
		    next <= at)
			break;
		if (dwarf_cfi_cie_p(&entry) || !read_fde(section, &entry.fde, &fde))
			continue;
		/* Nearly every FDE is in the same segment as the last. */
		if (fde.address - segment.p_vaddr >= segment.p_filesz &&
		    !elf_segment_at(elf, fde.address, &segment)) {
			segment.p_filesz = 0;
			continue;
		}
		fde.offset = fde.address - segment.p_vaddr + segment.p_offset;
		*APPEND(list->fdes, list->count) = fde;
	}
}
