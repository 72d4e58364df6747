// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>
#include <stdlib.h>

#include "analysis/stack_rules.h"
#include "util/alloc.h"

#define JAVA_CODE "Java Code Cache"
#define JAVA_METASPACE "Java Metaspace"
#define JAVA_ARCHIVE "Java Class Archive"
#define JAVA_GC "Java GC"
#define V8_HEAP "JavaScript Heap"
#define V8_CODE "JavaScript Code"
#define V8_BUFFERS "JavaScript Buffers"
#define WASM_CODE "WebAssembly Code"

struct rule {
	const char *category;
	const char *function; /* a glob, or else */
	const char *object; /* the start of a file name */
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

	/* Distributions strip these libraries, which leaves the entry points and the file names. */
	{ CATEGORY_HEAP, .function = "[cmv]alloc" },
	{ CATEGORY_HEAP, .function = "realloc" },
	{ CATEGORY_HEAP, .function = "reallocarray" },
	{ CATEGORY_HEAP, .function = "pvalloc" },
	{ CATEGORY_HEAP, .function = "memalign" },
	{ CATEGORY_HEAP, .function = "posix_memalign" },
	{ CATEGORY_HEAP, .function = "aligned_alloc" },
	{ CATEGORY_HEAP, .function = "free" },
	{ CATEGORY_HEAP, .function = "cfree" },
	{ CATEGORY_HEAP, .function = "malloc_trim" },
	{ CATEGORY_HEAP, .function = "sysmalloc*" },
	{ CATEGORY_HEAP, .function = "alloc_new_heap" },
	{ CATEGORY_HEAP, .function = "operator new*" },
	{ CATEGORY_HEAP, .object = "libjemalloc" },
	{ CATEGORY_HEAP, .object = "libtcmalloc" },
	{ CATEGORY_HEAP, .object = "libmimalloc" },
	/* The same three, linked into a program. */
	{ CATEGORY_HEAP, .function = "je_*" },
	{ CATEGORY_HEAP, .function = "_rjem_*" },
	{ CATEGORY_HEAP, .function = "tcmalloc::*" },
	{ CATEGORY_HEAP, .function = "TCMalloc_SystemAlloc" },
	{ CATEGORY_HEAP, .function = "_mi_os_*" },
	{ CATEGORY_HEAP, .function = "_mi_malloc_generic" },

	/* HotSpot. It maps its class archive, and ZGC its heap, from files. */
	{ CATEGORY_JAVA_HEAP, "Universe::reserve_heap", .files = true },
	{ CATEGORY_JAVA_HEAP, "GenCollectedHeap::allocate", .files = true },
	{ CATEGORY_JAVA_HEAP, "ReservedHeapSpace::*", .files = true },
	{ CATEGORY_JAVA_HEAP, "FileMapInfo::map_heap_*", .files = true },
	{ CATEGORY_JAVA_HEAP, "ZVirtualMemoryManager::*", .files = true },
	{ CATEGORY_JAVA_HEAP, "ZPhysicalMemory*", .files = true },
	{ JAVA_ARCHIVE, "FileMapInfo::map_*", .files = true },
	{ JAVA_METASPACE, .function = "MetaspaceShared::*" },
	{ JAVA_METASPACE, .function = "Metaspace::*" },
	{ JAVA_METASPACE, .function = "metaspace::*" },
	{ JAVA_CODE, .function = "CodeCache::*" },
	{ JAVA_CODE, .function = "CodeHeap::*" },
	{ JAVA_CODE, .function = "codeCache_init" },
	{ JAVA_GC, .function = "G1CollectedHeap::create_aux_memory_mapper" },
	{ JAVA_GC, .function = "G1CMMarkStack::*" },
	{ JAVA_GC, .function = "G1ConcurrentMark::G1ConcurrentMark" },
	{ JAVA_GC, .function = "*CardTable*::initialize" },
	{ JAVA_GC, .function = "*Heap::initialize" },
	{ JAVA_GC, .function = "ZHeap::ZHeap" },
	{ JAVA_GC, .function = "ZMarkStack*" },
	{ JAVA_GC, .function = "ZForwarding*" },

	/* V8. */
	{ WASM_CODE, .function = "v8::internal::wasm::WasmCode[AM]*" },
	{ V8_BUFFERS, .function = "v8::internal::BackingStore::*" },
	{ V8_CODE, .function = "v8::internal::CodeRange::*" },
	{ V8_HEAP, .function = "v8::internal::MemoryAllocator::*" },
	{ V8_HEAP, .function = "v8::internal::IsolateAllocator::*" },
	{ V8_HEAP, .function = "v8::internal::IsolateGroup::*" },
	{ V8_HEAP, .function = "cppgc::internal::*" },
};

/* What each function name matches is worked out once. */
struct judge {
	const struct capture *capture;
	struct strmap seen;
	struct verdict *by_name;
	size_t nr_names;
};

bool frame_is_in(const struct frame *frame, const char *prefix)
{
	return frame->object && !strncmp(basename(frame->object), prefix, strlen(prefix));
}

static struct verdict match_function(const struct capture *capture, const char *name)
{
	struct verdict verdict = {};

	for (size_t i = 0; i < capture->nr_tags && !verdict.tag; i++)
		if (!fnmatch(capture->tags[i].glob, name, 0))
			verdict.tag = capture->tags[i].name;
	for (size_t i = 0; i < ARRAY_SIZE(rules) && !verdict.category; i++) {
		const char *glob = rules[i].function;

		/* Most names fail on their first letter, and fnmatch() is slow to start. */
		if (glob && (*glob == *name || strchr("*[", *glob)) && !fnmatch(glob, name, 0)) {
			verdict.category = rules[i].category;
			verdict.files = rules[i].files;
		}
	}
	return verdict;
}

static struct verdict judge_frame(struct judge *judge, const struct frame *frame, bool undecided)
{
	struct verdict verdict = {};

	if (frame->function) {
		size_t index = strmap_get(&judge->seen, frame->function)->value;

		if (index == judge->nr_names)
			*APPEND(judge->by_name, judge->nr_names) =
				match_function(judge->capture, frame->function);
		verdict = judge->by_name[index];
	}
	for (size_t i = 0; i < ARRAY_SIZE(rules) && undecided && !verdict.category; i++)
		if (rules[i].object && frame_is_in(frame, rules[i].object))
			verdict.category = rules[i].category;
	return verdict;
}

/*
 * Without its debug file, glibc has two callers of mmap that show no name: memalign and its kin,
 * which jump to a static function, and the loader, which exports nothing.
 */
static const char *judge_nameless(const struct site *site)
{
	size_t depth = 1;

	if (site->nr_frames && frame_is_in(site->frames, "ld-linux"))
		return CATEGORY_IMAGE;
	for (; depth < site->nr_frames && frame_is_in(&site->frames[depth], "libc.so"); depth++)
		if (site->frames[depth].function)
			return NULL;
	return depth > 2 && depth < site->nr_frames ? CATEGORY_HEAP : NULL;
}

static struct verdict judge_site(struct judge *judge, const struct site *site)
{
	struct verdict verdict = { .category = judge_nameless(site) };

	for (size_t i = 0; i < site->nr_frames; i++) {
		struct verdict found;

		if (verdict.category && (verdict.tag || !judge->capture->nr_tags))
			break;
		found = judge_frame(judge, &site->frames[i], !verdict.category);
		verdict.tag = verdict.tag ?: found.tag;
		if (!verdict.category)
			verdict = (struct verdict){ verdict.tag, found.category, found.files };
	}
	return verdict;
}

struct verdict *judge_sites(const struct capture *capture, const struct profile *p)
{
	struct verdict *verdicts = new_array(p->nr_sites, sizeof(*verdicts));
	struct judge judge = { .capture = capture };

	for (size_t i = 0; i < p->nr_sites; i++)
		verdicts[i] = judge_site(&judge, &p->sites[i]);
	strmap_clear(&judge.seen);
	free(judge.by_name);
	return verdicts;
}
