/* SPDX-License-Identifier: GPL-2.0-only */
/* Listing the FDEs. libdw splits a section into entries, but leaves their addresses encoded. */
#ifndef NMTCTL_FDE_H
#define NMTCTL_FDE_H

#include <elfutils/libdw.h>

#include "binary/cfi_cursor.h"

#define CACHED_CIES 31
/* Letters after this many are ignored. */
#define MAX_AUGMENTATION 16

/* What many FDEs have in common. */
struct cie {
	Dwarf_Off offset; /* in its section */
	Dwarf_CIE raw; /* its augmentation is NULL if this is no CIE */
	uint8_t encoding; /* of addresses */
};

/* .eh_frame or .debug_frame: bytes that are loaded at @address. */
struct cfi_section {
	Elf_Data *data;
	uint64_t address;
	const unsigned char *ident;
	bool eh_frame;
	struct cie cies[CACHED_CIES];
};

/* The code that one FDE describes. */
struct fde {
	uint64_t address, size;
	uint64_t offset; /* of that code in the file */
	struct cfi_section *section;
	Dwarf_Off cie;
	const uint8_t *instructions, *end;
};

struct fde_list {
	struct fde *fdes;
	size_t count;
};

/* Find .eh_frame if @eh_frame is set, and otherwise .debug_frame, which elf_dwarf() inflates. */
bool cfi_section_find(struct cfi_section *section, Elf *elf, bool eh_frame);

/* The CIE at @offset, or NULL. It lasts until the next call for this section. */
const struct cie *cfi_section_cie(struct cfi_section *section, Dwarf_Off offset);

/* Read an address, which @c has in @encoding. */
uint64_t cfi_section_pointer(const struct cfi_section *section, struct cfi_cursor *c,
			     uint8_t encoding);

/* Append the FDEs of @section, which must last as long as they are used. */
void fde_collect(struct fde_list *list, Elf *elf, struct cfi_section *section);

#endif
