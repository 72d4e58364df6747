/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The names by which nmtctl knows allocators: their functions and their libraries. Probes,
 * categories and short stacks all use these tables.
 */
#ifndef NMTCTL_ALLOCATOR_NAMES_H
#define NMTCTL_ALLOCATOR_NAMES_H

#include <linux/nmt.h>
#include <stdbool.h>

enum allocator_role {
	ROLE_MAPS, /* it asks the kernel for memory, as mmap does */
	ROLE_ALLOCATES,
	ROLE_RELEASES,
};

struct allocator_function {
	const char *name;
	enum allocator_role role;
	enum nmt_probe_kind probe; /* its signature, or 0 if it is not probed by this name */
};

struct allocator_export {
	enum nmt_probe_kind probe; /* 0 if the symbol is not to be probed */
	const char *plain; /* the symbol without its allocator's prefix, such as "malloc" */
	bool trademark; /* only an allocator other than glibc's exports it */
};

/* What a symbol of a binary is to an allocator. The name must match exactly. */
struct allocator_export allocator_export(const char *symbol);

/* The function that a frame's name stands for, with aliases such as __GI___libc_malloc, or NULL. */
const struct allocator_function *allocator_function(const char *name);

/* Whether @name is one of the functions through which an allocator gets its own memory. */
bool allocator_is_internal(const char *name);
/* The same, but only for jemalloc, tcmalloc and mimalloc. */
bool allocator_is_replacement(const char *name);

/* Whether @path is the library of an allocator that replaces the C library's. */
bool allocator_is_library(const char *path);

/* Whether @path, which may be NULL, is that of musl: the C library, its allocator and its loader. */
bool is_musl(const char *path);

/* A regular expression for the functions that map or allocate. The caller frees it. */
char *allocator_entry_pattern(void);

#endif
