/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * HotSpot describes its own structures in three tables, for debuggers. It fills most of them in as it
 * is loaded, so they must come from a running process. This parses, and so is only for the sandbox.
 */
#ifndef NMTCTL_VM_TABLES_H
#define NMTCTL_VM_TABLES_H

#include <gelf.h>

#include "binary/copy.h"
#include "util/strmap.h"

#define VM_ABSENT UINT64_MAX

struct vm_tables {
	const struct source *memory; /* the process's, by address */
	uint64_t origin; /* where offset 0 of the file would lie, going by the mapping of its code */
	struct strmap names;
	uint64_t *values;
	size_t nr_values;
};

/* @elf is the JVM's library with its .rodata. Returns false if the tables cannot be read. */
bool vm_tables_read(struct vm_tables *tables, Elf *elf, const struct source *memory,
		    uint64_t origin);
void vm_tables_clear(struct vm_tables *tables);

/*
 * The value of the first of some @names that the tables have, or VM_ABSENT. Spaces part the names.
 * "Type::field" gives an offset, or the address of a static; "Type" a size; any other a constant.
 */
uint64_t vm_value(const struct vm_tables *tables, const char *names);

/* A number of @size bytes in the process, at @base plus the field with one of @names. 0 on failure. */
uint64_t vm_read(const struct vm_tables *tables, uint64_t base, const char *names, size_t size);

/* The same for a pointer. A NULL @base is for a static, so this one passes a failure on. */
static inline uint64_t vm_follow(const struct vm_tables *tables, uint64_t object, const char *names)
{
	return object ? vm_read(tables, object, names, sizeof(uint64_t)) : 0;
}

#endif
