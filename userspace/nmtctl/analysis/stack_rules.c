// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/stack_rules.h"
#include "profile/frame.h"
#include "util/alloc.h"
#include "util/allocator_names.h"
#include "util/glob.h"
#include "util/idmap.h"

#define V8_CODE "JavaScript Code"
#define V8_BUFFERS "JavaScript Buffers"
#define WASM_CODE "WebAssembly Code"

struct rule {
	const char *category;
	const char *function; /* a glob */
	bool files;
};

/*
 * The innermost frame that matches a rule decides, so a rule for a runtime's start-up code does not
 * catch the threads, libraries and malloc blocks that the code asks for. Parsers of the hotspot
 * format need names of at most 25 letters and spaces.
 */
static const struct rule rules[] = {
	{ CATEGORY_STACK, .function = "pthread_create" },
	{ CATEGORY_STACK, .function = "allocate_stack" },
	{ CATEGORY_IMAGE, .function = "_dl_map_segments" },
	{ CATEGORY_IMAGE, .function = "_dl_map_object*" },
	{ CATEGORY_IMAGE, .function = "map_library" },

	/* HotSpot. It maps its class archive, and ZGC its heap, from files. */
	{ CATEGORY_JAVA_HEAP, "Universe::reserve_heap", .files = true },
	{ CATEGORY_JAVA_HEAP, "GenCollectedHeap::allocate", .files = true },
	{ CATEGORY_JAVA_HEAP, "ReservedHeapSpace::*", .files = true },
	{ CATEGORY_JAVA_HEAP, "FileMapInfo::map_heap_*", .files = true },
	{ CATEGORY_JAVA_HEAP, "ZVirtualMemoryManager::*", .files = true },
	{ CATEGORY_JAVA_HEAP, "ZPhysicalMemory*", .files = true },
	{ CATEGORY_JAVA_ARCHIVE, "FileMapInfo::map_*", .files = true },
	{ CATEGORY_JAVA_METASPACE, .function = "MetaspaceShared::*" },
	{ CATEGORY_JAVA_METASPACE, .function = "Metaspace::*" },
	{ CATEGORY_JAVA_METASPACE, .function = "metaspace::*" },
	{ CATEGORY_JAVA_CODE, .function = "CodeCache::*" },
	{ CATEGORY_JAVA_CODE, .function = "CodeHeap::*" },
	{ CATEGORY_JAVA_CODE, .function = "codeCache_init" },
	{ CATEGORY_JAVA_GC, .function = "G1CollectedHeap::create_aux_memory_mapper" },
	{ CATEGORY_JAVA_GC, .function = "G1CMMarkStack::*" },
	{ CATEGORY_JAVA_GC, .function = "G1ConcurrentMark::G1ConcurrentMark" },
	{ CATEGORY_JAVA_GC, .function = "*CardTable*::initialize" },
	{ CATEGORY_JAVA_GC, .function = "*Heap::initialize" },
	{ CATEGORY_JAVA_GC, .function = "ZHeap::ZHeap" },
	{ CATEGORY_JAVA_GC, .function = "ZMarkStack*" },
	{ CATEGORY_JAVA_GC, .function = "ZForwarding*" },

	/* Go. Growing its heap also takes memory for the runtime's own records. */
	{ CATEGORY_GO_RUNTIME, .function = "runtime.sysAlloc*" },
	{ CATEGORY_GO_RUNTIME, .function = "runtime.(?pageAlloc).*" },
	{ CATEGORY_GO_RUNTIME, .function = "runtime.mallocinit" },
	{ CATEGORY_GO_HEAP, .function = "runtime.(?mheap).grow" },

	/* V8. */
	{ WASM_CODE, .function = "v8::internal::wasm::WasmCode[AM]*" },
	{ V8_BUFFERS, .function = "v8::internal::BackingStore::*" },
	{ V8_CODE, .function = "v8::internal::CodeRange::*" },
	{ CATEGORY_V8_HEAP, .function = "v8::internal::MemoryAllocator::*" },
	{ CATEGORY_V8_HEAP, .function = "v8::internal::IsolateAllocator::*" },
	{ CATEGORY_V8_HEAP, .function = "v8::internal::IsolateGroup::*" },
	{ CATEGORY_V8_HEAP, .function = "cppgc::internal::*" },
};

/* What a function in an object matches is worked out once. Equal names have one address. */
struct matcher {
	const struct tag_rule *tags;
	size_t nr_tags;
	struct idmap seen;
	struct rule_match *known;
	size_t nr_known;
};

static bool is_allocator(const char *name)
{
	const struct allocator_function *function = allocator_function(name);

	return function ? function->role != ROLE_MAPS : allocator_is_internal(name);
}

static struct rule_match match_function(const struct matcher *matcher, const char *name)
{
	struct rule_match match = { .category = is_allocator(name) ? CATEGORY_HEAP : NULL };

	for (size_t i = 0; i < matcher->nr_tags && !match.tag; i++)
		if (!fnmatch(matcher->tags[i].glob, name, 0))
			match.tag = matcher->tags[i].name;
	for (size_t i = 0; i < ARRAY_SIZE(rules) && !match.category; i++) {
		if (glob_matches(rules[i].function, name)) {
			match.category = rules[i].category;
			match.files = rules[i].files;
		}
	}
	return match;
}

static struct rule_match match_frame(struct matcher *matcher, const struct frame *frame)
{
	size_t index = idmap_index(&matcher->seen,
				   ID_KEY((uintptr_t)frame->function, (uintptr_t)frame->object));
	struct rule_match match = {};

	if (index < matcher->nr_known)
		return matcher->known[index];
	if (frame->function)
		match = match_function(matcher, frame->function);
	if (!match.category && allocator_is_library(frame->object))
		match.category = CATEGORY_HEAP;
	*APPEND(matcher->known, matcher->nr_known) = match;
	return match;
}

/*
 * Without its debug file, glibc has two callers of mmap that show no name: memalign and its kin,
 * which jump to a static function, and the loader, which exports nothing.
 */
static const char *match_nameless(const struct site *site)
{
	size_t depth = 1;

	if (site->nr_frames && frame_is_in(site->frames, "ld-linux"))
		return CATEGORY_IMAGE;
	for (; depth < site->nr_frames && frame_is_in(&site->frames[depth], "libc.so"); depth++)
		if (site->frames[depth].function)
			return NULL;
	return depth > 2 && depth < site->nr_frames ? CATEGORY_HEAP : NULL;
}

/*
 * musl has two callers of mmap that show no name: its allocator, which malloc jumps to, and its
 * loader, which either runs before the program or is called by dlopen.
 */
static const char *match_musl(const struct site *site)
{
	size_t depth = 1;

	while (depth < site->nr_frames && is_musl(site->frames[depth].object) &&
	       !site->frames[depth].function)
		depth++;
	if (depth == 1)
		return NULL;
	if (depth == site->nr_frames)
		return site->complete ? CATEGORY_IMAGE : NULL;
	if (same_name(site->frames[depth].function, "dlopen") ||
	    same_name(site->frames[depth].function, "__dls3"))
		return CATEGORY_IMAGE;
	return CATEGORY_HEAP;
}

static struct rule_match match_site(struct matcher *matcher, const struct site *site)
{
	const bool in_musl = site->nr_frames && is_musl(site->frames->object);
	struct rule_match match = { .category = in_musl ? match_musl(site) : match_nameless(site) };

	for (size_t i = 0; i < site->nr_frames; i++) {
		struct rule_match found;

		if (match.category && (match.tag || !matcher->nr_tags))
			break;
		found = match_frame(matcher, &site->frames[i]);
		match.tag = match.tag ?: found.tag;
		/* The built-in rules are about native code, and a Python function may have any name. */
		if (!match.category && !frame_is_line(&site->frames[i]))
			match = (struct rule_match){ match.tag, found.category, found.files };
	}
	return match;
}

struct rule_match *match_stack_rules(const struct profile *p, const struct tag_rule *tags,
				     size_t nr_tags)
{
	struct rule_match *matches = new_array(p->nr_sites, sizeof(*matches));
	struct matcher matcher = { .tags = tags, .nr_tags = nr_tags };

	for (size_t i = 0; i < p->nr_sites; i++)
		matches[i] = match_site(&matcher, &p->sites[i]);
	idmap_clear(&matcher.seen);
	free(matcher.known);
	return matches;
}
