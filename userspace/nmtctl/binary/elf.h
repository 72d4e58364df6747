/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An extract is a sparse copy of an ELF file with only what nmtctl uses: headers, notes, unwind
 * information, symbols and line tables. The rest reads as zeros. So a large program costs little,
 * and its owner cannot change it under the parser.
 */
#ifndef NMTCTL_ELF_H
#define NMTCTL_ELF_H

#include <elfutils/libdw.h>
#include <gelf.h>
#include <stdbool.h>

/* Like pread(). */
typedef ssize_t read_fn(void *source, void *buffer, size_t size, uint64_t offset);

/* A read_fn for a pointer to a descriptor. */
ssize_t read_descriptor(void *fd, void *buffer, size_t size, uint64_t offset);

/* Copy a range to the same place in @out. */
bool copy_range(int out, read_fn *reader, void *source, uint64_t offset, uint64_t size);

/* False if the source cannot be read. One that is not ELF gives an extract that is not, either. */
bool extract_write(int out, read_fn *reader, void *source, uint64_t size);

struct extract {
	Elf *elf; /* NULL if it is not ELF */
	void *map;
	size_t size;
};

/* Closes @fd, which may be -1. */
void extract_open(struct extract *extract, int fd);
void extract_close(struct extract *extract);

/* The first section of that name, or of that type, with contents. These accept a NULL @elf. */
Elf_Scn *elf_section_named(Elf *elf, const char *name);
Elf_Scn *elf_section_typed(Elf *elf, GElf_Word type);
bool elf_segment_typed(Elf *elf, GElf_Word type, GElf_Phdr *segment);

/* Between an ELF address, such as a symbol's value, and its place in the file. */
bool elf_file_offset(Elf *elf, uint64_t address, uint64_t *offset);
bool elf_address(Elf *elf, uint64_t offset, uint64_t *address);

/* dwarf_begin_elf(), within a limit on memory, and never opening the files that @elf names. */
Dwarf *elf_dwarf(Elf *elf);

#endif
