/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Names for code addresses. There are far fewer addresses to name than symbols or lines, so the
 * addresses are sorted, and each table is read once from end to end.
 */
#ifndef NMTCTL_SYMBOLS_H
#define NMTCTL_SYMBOLS_H

#include <elfutils/libdw.h>
#include <stdbool.h>

#define MAX_SYMBOL 1024
#define MAX_MANGLED (4UL * MAX_SYMBOL)

/* The strings point into what was searched. */
struct lookup {
	uint64_t address;
	const char *symbol; /* as it is spelt there: @length bytes, or NULL */
	size_t length;
	uint64_t start; /* of the symbol, and then of the line */
	bool local;
	const char *file;
	int line;
	Dwarf_Die *scopes; /* see scopes.h; the caller frees them */
	size_t nr_scopes;
	void *context; /* the caller's */
};

struct lookups {
	struct lookup *all;
	size_t count;
	uint64_t visits; /* bounds the work on a table whose entries all overlap */
};

/* Sort by address, which every search needs. */
void lookups_sort(struct lookups *set);

/* How many lie in a range; @first gets the first of them. */
size_t lookups_within(struct lookups *set, uint64_t start, uint64_t size, struct lookup **first);

/* Search .symtab, or else .dynsym. */
void find_symbols(struct lookups *set, Elf *elf);
/* After find_symbols(): search every line table of @dwarf, which may be NULL, or just one. */
void find_lines(struct lookups *set, Dwarf *dwarf);
void search_lines(struct lookups *set, Dwarf_Lines *lines, size_t nr_lines);

/* An ELF symbol as a person would write it: demangled, without parameters or compiler suffixes. */
void symbol_name(char name[MAX_SYMBOL], const char *symbol, size_t length);

#endif
