/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An extract is a sparse copy of an ELF file with only what nmtctl uses: headers, notes, unwind
 * information and the code that has none, symbols, line tables, Go's table and the DWARF that
 * describes inlined calls. The rest reads as zeros. So a large program costs less, and its owner
 * cannot change it under the parser.
 *
 * A summary follows the last byte of the copy. It is the only part that nmtctl reads outside the
 * sandbox.
 */
#ifndef NMTCTL_EXTRACT_H
#define NMTCTL_EXTRACT_H

#include <gelf.h>
#include <limits.h>

#include <linux/nmt.h>

#include "binary/copy.h"
#include "binary/runtime.h"

/* Rises whenever the same file would get a different extract. The cache's keys include it. */
#define EXTRACT_VERSION 5

#define SUMMARY_ELF (1U << 0)
#define SUMMARY_SYMTAB (1U << 1)
#define SUMMARY_LINES (1U << 2)
#define SUMMARY_UNITS (1U << 3) /* .debug_info and all that it refers to in this file */

struct build_id {
	uint32_t size; /* 0 if there is none, or a longer one */
	uint8_t bytes[NMT_BUILD_ID_SIZE];
};

struct elf_summary {
	uint32_t flags;
	struct build_id build_id;
	uint32_t debug_link_crc;
	char debug_link[NAME_MAX + 1]; /* the name of its debug file, with no slash; or "" */
	char interpreter[NAME_MAX + 1]; /* the path of its dynamic loader, or "" */
	/* dwz moves the DWARF that several files have in common to a shared file. */
	struct build_id shared_id;
	char shared_link[NAME_MAX + 1]; /* its path, or "" */
	struct runtime_id runtime;
};

struct extract {
	struct elf_summary summary;
	void *map; /* NULL unless it is of an ELF file */
	size_t size;
};

#define BUILD_ID_TEXT_SIZE (2 * NMT_BUILD_ID_SIZE + 1)

/* Write @id in hexadecimal and return @text. An id too short to name a file gives NULL. */
const char *build_id_text(char text[BUILD_ID_TEXT_SIZE], const struct build_id *id);

/* The reverse. Its size is 0 if @text is no build id. */
struct build_id build_id_parse(const char *text);

/* Map the extract in @fd, which can then be closed. Returns false if its summary is not valid. */
bool extract_open(struct extract *extract, int fd);
void extract_close(struct extract *extract);

/* The rest parses, and so is only for the sandbox. */

/* Returns false if @source, of @size bytes, cannot be read. It need not be an ELF file. */
bool extract_write(int out, const struct source *source, uint64_t size);

/* NULL if @extract is NULL or not of an ELF file. */
Elf *extract_elf(const struct extract *extract);

#endif
