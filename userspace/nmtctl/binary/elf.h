/* SPDX-License-Identifier: GPL-2.0-only */
/* Small additions to libelf and libdw. They parse, and so are only for the sandbox. */
#ifndef NMTCTL_ELF_H
#define NMTCTL_ELF_H

#include <elfutils/libdw.h>
#include <gelf.h>
#include <stdbool.h>

/* Program headers after this many are ignored. */
#define MAX_SEGMENTS 256

/* "" if the section has no name. */
const char *elf_section_name(Elf *elf, const GElf_Shdr *header);

/* The first section of that name, or of that type, with contents. These accept a NULL @elf. */
Elf_Scn *elf_section_named(Elf *elf, const char *name);
Elf_Scn *elf_section_typed(Elf *elf, GElf_Word type);
bool elf_segment_typed(Elf *elf, GElf_Word type, GElf_Phdr *segment);
/* The loaded segment whose bytes in the file include those for @address. */
bool elf_segment_at(Elf *elf, uint64_t address, GElf_Phdr *segment);

/* .symtab, or else .dynsym. */
Elf_Scn *elf_symbol_table(Elf *elf);

/* The size of a pointer. */
int elf_word(Elf *elf);

/* Bytes of the file, which last as long as @elf does. NULL unless it has them all. */
const uint8_t *elf_file_bytes(Elf *elf, uint64_t offset, uint64_t size);

/* The symbol that this file defines with that name, in .dynsym or else in .symtab. */
bool elf_symbol_named(Elf *elf, const char *name, GElf_Sym *symbol);

/* Between an ELF address, such as a symbol's value, and its place in the file. */
bool elf_file_offset(Elf *elf, uint64_t address, uint64_t *offset);
bool elf_address(Elf *elf, uint64_t offset, uint64_t *address);

/* The address of the code at @offset in a binary, from the binary or from its debug file. */
bool elf_code_address(Elf *elf, uint64_t offset, uint64_t *address);

/* dwarf_begin_elf(), within a limit on memory. */
Dwarf *elf_dwarf(Elf *elf);

#endif
