// SPDX-License-Identifier: GPL-2.0-only
/*
 * Whoever happens to reach a heap's high-water mark extends it, and that is mostly innocent code. So
 * the stack of such a mapping says nothing of who holds the memory. The exception is a block so large
 * that the C library gives it a mapping of its own.
 */
#include <stdlib.h>

#include "analysis/heaps.h"
#include "analysis/stack_rules.h"
#include "profile/frame.h"
#include "util/alloc.h"
#include "util/allocator_names.h"
#include "util/glob.h"

#define RUNTIME_DEPTH 6 /* how far from the system call a runtime's own frames are looked for */

static enum heap heap_of_category(const char *category)
{
	static const char *const categories[NR_HEAPS] = {
		[HEAP_MALLOC] = CATEGORY_HEAP,
		[HEAP_GO] = CATEGORY_GO_HEAP,
		[HEAP_GO_RECORDS] = CATEGORY_GO_RUNTIME,
		[HEAP_JAVA] = CATEGORY_JAVA_HEAP,
		[HEAP_JAVA_CLASSES] = CATEGORY_JAVA_METASPACE,
		[HEAP_JAVASCRIPT] = CATEGORY_V8_HEAP,
	};

	for (enum heap heap = HEAP_MALLOC; category && heap < NR_HEAPS; heap++)
		if (same_name(category, categories[heap]))
			return heap;
	return HEAP_NONE;
}

static enum loaded_malloc find_loaded_malloc(const struct profile *p)
{
	enum loaded_malloc found = LOADED_GLIBC;
	const char *last = NULL;

	for (size_t i = 0; i < profile_nr_parts(p); i++) {
		const char *path = profile_part(p, i)->path;

		if (path != last && allocator_is_library(path))
			return LOADED_SIZE_CLASSES;
		if (path != last && is_musl(path))
			found = LOADED_MUSL;
		last = path;
	}
	return found;
}

enum heap heap_of_region(const struct region *r, bool other_allocator)
{
	/* Unlike glibc's, the heaps of these allocators have no shape to know them by. */
	if (other_allocator && same_name(r->category, CATEGORY_ANON))
		return HEAP_MALLOC;
	return heap_of_category(r->category);
}

static bool function_matches(const struct frame *frame, const char *glob)
{
	return frame->function && glob_matches(glob, frame->function);
}

/* The frame of the system call itself, past any that were inlined into it. */
static size_t find_system_call(const struct site *site)
{
	size_t i = 0;

	while (i + 1 < site->nr_frames && site->frames[i].kind == FRAME_INLINED)
		i++;
	return i;
}

/* glibc extends its heaps with brk and mprotect, and reserves a new one without access. */
static bool maps_glibc_blocks(const struct site *site)
{
	size_t call = find_system_call(site);

	if (!function_matches(&site->frames[call], "*(_|GI_)@(mmap|mmap64|mremap)") ||
	    site->usage.committed < site->usage.reserved)
		return false;
	for (size_t i = call + 1; i < site->nr_frames; i++) {
		if (function_matches(&site->frames[i], "?(alloc_)new_heap"))
			return false;
		if (function_matches(&site->frames[i], "@(sysmalloc*|mremap_chunk)"))
			return true;
		if (site->frames[i].kind != FRAME_INLINED)
			return frame_is_in(&site->frames[i], "libc.so.6") ||
			       frame_is_in(&site->frames[i], "libc-2.");
	}
	return false;
}

/* musl's malloc and realloc map a large block themselves, and leave groups of slots to a helper. */
static bool maps_musl_blocks(const struct site *site)
{
	const size_t call = find_system_call(site);
	const struct frame *caller = &site->frames[call + 1];

	if (call + 2 >= site->nr_frames)
		return false;
	if (function_matches(caller, "__libc_@(malloc_impl|realloc)"))
		return true;
	if (!is_musl(site->frames[call].object) || !function_matches(caller - 1, "m@(map|remap)*"))
		return false;
	return !caller->function && (!is_musl(caller[1].object) || caller[1].function);
}

bool maps_python_arena(const struct site *site)
{
	const size_t call = site->nr_frames ? find_system_call(site) : 0;

	return call + 1 < site->nr_frames &&
	       (frame_is_in(&site->frames[call + 1], "python3") ||
		frame_is_in(&site->frames[call + 1], "libpython3")) &&
	       !function_matches(&site->frames[call + 1], "*mmap_*");
}

/* These runtimes map anonymous memory for their heaps, and for little else. */
static enum heap heap_of_runtime(const struct site *site)
{
	size_t call = find_system_call(site);

	if (site->path || site->tag ||
	    (site->category && !same_name(site->category, CATEGORY_ANON)))
		return HEAP_NONE;
	if (maps_python_arena(site))
		return HEAP_PYTHON;
	/* In a file from before Go's memory had categories, and for a stack that is cut. */
	for (size_t i = call; i < site->nr_frames && i < call + RUNTIME_DEPTH; i++)
		if (function_matches(&site->frames[i],
				     "runtime.@(mmap|sysM|sysAlloc|callCgoMmap)*"))
			return HEAP_GO;
	return HEAP_NONE;
}

void mark_heap_sites(struct profile *p)
{
	struct rule_match *matches = match_stack_rules(p, NULL, 0);

	p->loaded_malloc = find_loaded_malloc(p);
	for (size_t i = 0; i < p->nr_sites; i++) {
		struct site *site = &p->sites[i];

		if (site->kind != SITE_STACK || !site->nr_frames)
			continue;
		/* The stack comes second, for a site that a tag has taken out of its heap's category. */
		site->extends = heap_of_category(site->category) ?:
					heap_of_category(matches[i].category);
		site->maps_blocks = site->extends == HEAP_MALLOC &&
				    (maps_glibc_blocks(site) || maps_musl_blocks(site));
		if (site->maps_blocks)
			site->extends = HEAP_NONE;
		else if (!site->extends)
			site->extends = heap_of_runtime(site);
	}
	free(matches);
}
