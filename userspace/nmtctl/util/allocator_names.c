// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "util/alloc.h"
#include "util/allocator_names.h"
#include "util/glob.h"

/* What jemalloc, Rust's build of it, tcmalloc, mimalloc and glibc put before the usual names. */
static const char *const prefixes[] = { "je_", "_rjem_", "tc_", "mi_", "__libc_", "__GI_" };

static const struct allocator_function functions[] = {
	{ "mmap", ROLE_MAPS, 0 },
	{ "mmap64", ROLE_MAPS, 0 },
	{ "mremap", ROLE_MAPS, 0 },
	{ "mprotect", ROLE_MAPS, 0 },
	{ "pkey_mprotect", ROLE_MAPS, 0 },
	{ "brk", ROLE_MAPS, 0 },
	{ "sbrk", ROLE_MAPS, 0 },
	{ "shmat", ROLE_MAPS, 0 },
	{ "syscall", ROLE_MAPS, 0 },
	{ "malloc", ROLE_ALLOCATES, NMT_PROBE_MALLOC },
	{ "valloc", ROLE_ALLOCATES, NMT_PROBE_MALLOC },
	{ "pvalloc", ROLE_ALLOCATES, NMT_PROBE_MALLOC },
	{ "mallocx", ROLE_ALLOCATES, NMT_PROBE_MALLOC },
	{ "calloc", ROLE_ALLOCATES, NMT_PROBE_CALLOC },
	{ "realloc", ROLE_ALLOCATES, NMT_PROBE_REALLOC },
	{ "rallocx", ROLE_ALLOCATES, NMT_PROBE_REALLOC },
	{ "reallocarray", ROLE_ALLOCATES, NMT_PROBE_REALLOCARRAY },
	{ "memalign", ROLE_ALLOCATES, NMT_PROBE_MEMALIGN },
	{ "aligned_alloc", ROLE_ALLOCATES, NMT_PROBE_MEMALIGN },
	{ "posix_memalign", ROLE_ALLOCATES, NMT_PROBE_POSIX_MEMALIGN },
	{ "mi_zalloc", ROLE_ALLOCATES, NMT_PROBE_MALLOC },
	{ "mi_malloc_aligned", ROLE_ALLOCATES, NMT_PROBE_MALLOC },
	{ "mi_zalloc_aligned", ROLE_ALLOCATES, NMT_PROBE_MALLOC },
	{ "mi_realloc_aligned", ROLE_ALLOCATES, NMT_PROBE_REALLOC },
	{ "malloc_impl", ROLE_ALLOCATES, 0 },
	{ "operator new", ROLE_ALLOCATES, 0 },
	{ "operator new[]", ROLE_ALLOCATES, 0 },
	{ "free", ROLE_RELEASES, NMT_PROBE_FREE },
	{ "free_sized", ROLE_RELEASES, NMT_PROBE_FREE },
	{ "free_aligned_sized", ROLE_RELEASES, NMT_PROBE_FREE },
	{ "dallocx", ROLE_RELEASES, NMT_PROBE_FREE },
	{ "sdallocx", ROLE_RELEASES, NMT_PROBE_FREE },
	{ "cfree", ROLE_RELEASES, 0 },
	{ "malloc_trim", ROLE_RELEASES, 0 },
};

static const char *const trademarks[] = { "mallocx", "je_mallocx", "tc_malloc", "mi_malloc" };

/* These globs find an allocator that is linked into a program, or whose entry point was inlined. */
static const char *const c_internals[] = {
	"sysmalloc*",
	"alloc_new_heap",
	"operator new*",
	"__malloc_alloc_meta",
};
static const char *const replacement_internals[] = {
	"je_*", "_rjem_*", "tcmalloc::*", "TCMalloc_SystemAlloc", "_mi_os_*", "_mi_malloc_generic",
};

/* Distributions strip these libraries, which leaves only the entry points and the file names. */
static const char *const libraries[] = { "libjemalloc", "libtcmalloc", "libmimalloc" };

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static const char *skip_one_prefix(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(name, prefixes[i]))
			return name + strlen(prefixes[i]);
	return name;
}

static const struct allocator_function *find_function(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		if (*name == *functions[i].name && !strcmp(name, functions[i].name))
			return &functions[i];
	return NULL;
}

struct allocator_export allocator_export(const char *symbol)
{
	struct allocator_export export = { .plain = skip_one_prefix(symbol) };
	const struct allocator_function *function = find_function(export.plain) ?:
							    find_function(symbol);

	if (function)
		export.probe = function->probe;
	for (size_t i = 0; function && i < ARRAY_SIZE(trademarks); i++)
		export.trademark |= !strcmp(symbol, trademarks[i]);
	return export;
}

const struct allocator_function *allocator_function(const char *name)
{
	for (;;) {
		const struct allocator_function *function = find_function(name);
		const char *rest = skip_one_prefix(name);

		if (function || (rest == name && *name != '_'))
			return function;
		name = rest == name ? name + 1 : rest;
	}
}

static bool matches_any(const char *name, const char *const *globs, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (glob_matches(globs[i], name))
			return true;
	return false;
}

bool allocator_is_replacement(const char *name)
{
	return matches_any(name, replacement_internals, ARRAY_SIZE(replacement_internals));
}

bool allocator_is_internal(const char *name)
{
	return matches_any(name, c_internals, ARRAY_SIZE(c_internals)) ||
	       allocator_is_replacement(name);
}

bool allocator_is_library(const char *path)
{
	for (size_t i = 0; path && i < ARRAY_SIZE(libraries); i++)
		if (starts_with(basename(path), libraries[i]))
			return true;
	return false;
}

/* glibc's libc.so is a script for the linker, and is never mapped. */
bool is_musl(const char *path)
{
	return path &&
	       (starts_with(basename(path), "ld-musl-") ||
		starts_with(basename(path), "libc.musl-") || !strcmp(basename(path), "libc.so") ||
		!strcmp(basename(path), "libc.so (deleted)"));
}

char *allocator_entry_pattern(void)
{
	const char *separator = ")*(";
	char *pattern = NULL;
	size_t size;
	FILE *out = must(open_memstream(&pattern, &size));

	fputs("(_", out);
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		fprintf(out, "|%s", prefixes[i]);
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		if (functions[i].role == ROLE_RELEASES)
			continue;
		fprintf(out, "%s\\Q%s\\E", separator, functions[i].name);
		separator = "|";
	}
	fputc(')', out);
	return must(fclose(out) ? NULL : pattern);
}
