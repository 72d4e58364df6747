/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading the loader's list and its binaries' symbols. The process can change all of it at any time. */
#ifndef NMT_SAMPLER_OBJECTS_H
#define NMT_SAMPLER_OBJECTS_H

#include <elf.h>

#include "plan.h"

#define NAME_SIZE 48 /* no name of an allocator's function is longer */

/* Copies a value out of the process. False if it cannot be read. */
#define READ(memory, address, to)                                                       \
	({                                                                              \
		const typeof(*(to)) *from_ = memory_at(memory, address, sizeof(*(to))); \
                                                                                        \
		if (from_)                                                              \
			*(to) = *from_;                                                 \
		from_ != NULL;                                                          \
	})

/* A walk over the binaries of every namespace, in the order in which the loader searches them. */
struct objects {
	struct memory *memory;
	const struct program *program;
	uintptr_t list, link;
	unsigned int count;
	struct object object; /* the current one; the first is the program */
};

/* False if the process has no loader, or the loader has yet to make its list. */
bool objects_begin(struct objects *walk, struct memory *memory, const struct program *program);
bool objects_next(struct objects *walk);

uint32_t object_nr_symbols(struct memory *memory, const struct object *object);
/* False if the name cannot be read, or is too long. */
bool object_name(struct memory *memory, const struct object *object, size_t place,
		 char name[NAME_SIZE]);
/* Reads symbol @index and its name. */
bool object_symbol(struct memory *memory, const struct object *object, uint32_t index,
		   Elf64_Sym *symbol, char name[NAME_SIZE]);
/* The address that the loader would give for a symbol that @object defines, or 0. */
uintptr_t object_find(struct memory *memory, const struct object *object, const char *name);
/* Finds its next segment from header *@index on that has @flag, and what of it is from the file. */
bool object_segment(struct memory *memory, const struct object *object, size_t *index,
		    uint32_t flag, uintptr_t *start, uintptr_t *end);

#endif
