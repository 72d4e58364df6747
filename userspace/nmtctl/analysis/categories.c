// SPDX-License-Identifier: GPL-2.0-only
/*
 * Categories. Each pass labels only what the ones before it have left: tags, images, Go's heap,
 * thread stacks, what the call stack says, what backs the region, and last the shape of memory that
 * has no stack.
 */
#include <stdlib.h>
#include <string.h>

#include "analysis/derive.h"
#include "analysis/go_heap.h"
#include "analysis/heaps.h"
#include "analysis/merged_stacks.h"
#include "analysis/stack_rules.h"
#include "arch/arch.h"
#include "util/alloc.h"

#define MIB (1ULL << 20)
#define GIB (1ULL << 30)
/* The kernel merges a bss with an anonymous neighbour, so a larger one may be mostly that. */
#define MAX_IMPORTED_BSS (4 * MIB)
#define MAX_GUARD MIB
#define MAX_TEXT_PIECES 8
/* Between two segments. arm64 aligns them to 64 KiB, and its linker may skip one such page more. */
#define MAX_HOLE (128ULL << 10)
#define GLIBC_ARENA (64 * MIB)
/* Above this, the kernel chose the address. Go aligns its own arenas alike, far below. */
#define MMAP_AREA (1ULL << (ARCH_USER_ADDRESS_BITS - 3))

struct labeller {
	struct profile *p;
	struct region *regions;
	size_t count;
	struct rule_match *matches;
	const struct site *last_site;
	bool has_glibc, has_hotspot;
};

static inline const struct rule_match *match_of(struct labeller *m, uint32_t id)
{
	static const struct rule_match none;

	if (id == NO_ID)
		return &none;
	if (!m->last_site || m->last_site->id != id)
		m->last_site = profile_find_site(m->p, id);
	return m->last_site ? &m->matches[m->last_site - m->p->sites] : &none;
}

/* The reserver knows best what a range is for; the committer is all there is for an old one. */
static const struct rule_match *stack_match(struct labeller *m, const struct region *r)
{
	const struct rule_match *match = match_of(m, r->reserve_site);

	return match->category ? match : match_of(m, r->commit_site);
}

static void label_range(struct labeller *m, size_t first, size_t end, const char *category)
{
	for (size_t i = first; i < end; i++)
		m->regions[i].category = m->regions[i].category ?: category;
}

static bool touches_previous(const struct labeller *m, size_t i)
{
	return i && i < m->count && m->regions[i - 1].end == m->regions[i].start;
}

static bool is_anon(const struct labeller *m, size_t i)
{
	return m->regions[i].backing == BACKING_ANON;
}

/* Goroutines have their stacks there, and so may the runtime's threads. */
static bool is_go_heap(const struct region *r)
{
	return same_name(r->category, CATEGORY_GO_HEAP);
}

static bool has_no_stack(struct labeller *m, size_t i)
{
	match_of(m, m->regions[i].reserve_site);
	return !m->last_site || m->last_site->kind != SITE_STACK;
}

static void label_tags(struct labeller *m, bool has_rules)
{
	const struct site *tracker = NULL;

	for (size_t i = 0; i < m->p->nr_sites; i++)
		if (m->p->sites[i].kind == SITE_TRACKER)
			tracker = &m->p->sites[i];
	for (size_t i = 0; i < profile_nr_parts(m->p); i++) {
		struct region *r = profile_part(m->p, i);

		r->category = r->tag;
		if (has_rules) {
			r->category = r->category ?: match_of(m, r->commit_site)->tag;
			r->category = r->category ?: match_of(m, r->reserve_site)->tag;
		}
		if (tracker && r->reserve_site == tracker->id)
			r->category = CATEGORY_TRACKER;
	}
}

static bool is_private_file(const struct region *r)
{
	return r->path && !r->shared && (r->backing == BACKING_FILE || r->backing == BACKING_SHMEM);
}

/* @i follows the segments of an image. The loader's own small allocations count with it. */
static bool is_bss(struct labeller *m, size_t i)
{
	if (!touches_previous(m, i) || !is_anon(m, i) || !(m->regions[i].prot & REGION_WRITE))
		return false;
	if (!has_no_stack(m, i))
		return same_name(stack_match(m, &m->regions[i])->category, CATEGORY_IMAGE);
	return (m->last_site && m->last_site->kind == SITE_EXEC) ||
	       region_size(&m->regions[i]) <= MAX_IMPORTED_BSS ||
	       m->regions[i - 1].path == m->p->process.exe;
}

static bool maps_image(const struct labeller *m, size_t i, const char *path)
{
	return i < m->count && m->regions[i].path == path && is_private_file(&m->regions[i]);
}

/* Code that a program has moved to huge pages is followed by a later part of its file. */
static size_t skip_moved_text(const struct labeller *m, size_t i, const char *path)
{
	size_t end = i;

	while (end < m->count && end - i < MAX_TEXT_PIECES && m->regions[end].prot & REGION_EXEC &&
	       m->regions[end].backing != BACKING_FILE &&
	       m->regions[end].backing != BACKING_KERNEL && m->regions[end].path != path)
		end++;
	return maps_image(m, end, path) && m->regions[end].file_offset ? end : i;
}

/*
 * Whether the regions from @first to @end are segments of an image that has a hole before or after them.
 * The kernel leaves such holes in a loader, and may put other mappings there.
 */
static bool is_beside_hole(const struct labeller *m, size_t first, size_t end, const char *path)
{
	const struct region *r = m->regions;

	for (size_t i = first; i-- && r[first].start - r[i].end <= MAX_HOLE;)
		if (maps_image(m, i, path))
			return r[first].file_offset > r[i].file_offset &&
			       same_name(r[i].category, CATEGORY_IMAGE);
	for (size_t i = end; i < m->count && r[i].start - r[end - 1].end <= MAX_HOLE; i++)
		if (maps_image(m, i, path))
			return r[i].file_offset > r[first].file_offset && r[i].prot & REGION_EXEC;
	return false;
}

static void label_images(struct labeller *m)
{
	for (size_t first = 0, end; first < m->count; first = end) {
		const char *path;
		bool code = false;

		end = first + 1;
		if (!m->regions[first].path && !(m->regions[first].prot & REGION_EXEC))
			continue;
		end = skip_moved_text(m, first, m->p->process.exe);
		path = m->regions[end].path;
		while (maps_image(m, end, path))
			end = skip_moved_text(m, end + 1, path);
		for (size_t i = first; i < end; i++)
			code |= m->regions[i].prot & REGION_EXEC;
		if (code || (end > first && is_beside_hole(m, first, end, path))) {
			label_range(m, first, end + is_bss(m, end), CATEGORY_IMAGE);
			m->has_glibc |= !strncmp(basename(path), "libc.so.6", 9) ||
					!strncmp(basename(path), "libc-2.", 7);
			m->has_hotspot |= !strncmp(basename(path), "libjvm.so", 9);
		}
		end += end == first;
	}
}

/* Folding parts the segments of an image, so there any private mapping of a file with code counts. */
static void label_folded_images(struct labeller *m)
{
	struct strmap has_code = {};

	for (size_t i = 0; i < profile_nr_parts(m->p); i++) {
		const struct region *r = profile_part(m->p, i);

		if (is_private_file(r) && r->prot & REGION_EXEC)
			strmap_get(&has_code, r->path);
	}
	for (size_t i = 0; i < profile_nr_parts(m->p); i++) {
		struct region *r = profile_part(m->p, i);

		if (!r->category && is_private_file(r) && strmap_find(&has_code, r->path))
			r->category = CATEGORY_IMAGE;
	}
	strmap_clear(&has_code);
}

static bool continues_stack(const struct labeller *m, size_t i)
{
	if (!touches_previous(m, i) || m->regions[i].backing != m->regions[i - 1].backing)
		return false;
	return m->regions[i].backing == BACKING_STACK ||
	       m->regions[i].reservation == m->regions[i - 1].reservation;
}

static bool is_guard(const struct labeller *m, size_t i)
{
	return is_anon(m, i) && !m->regions[i].prot && touches_previous(m, i + 1) &&
	       region_size(&m->regions[i]) <= MAX_GUARD && m->regions[i].stack_tid == NO_ID;
}

/* A program can run a thread on any memory, such as a part of its heap, which stays what it is. */
static bool find_stack(struct labeller *m, size_t i, size_t *first, size_t *end)
{
	const char *category = stack_match(m, &m->regions[i])->category;
	bool certain = m->regions[i].backing == BACKING_STACK ||
		       same_name(category, CATEGORY_STACK);

	if (!certain && (category || !is_anon(m, i) || is_go_heap(&m->regions[i])))
		return false;
	*first = i;
	*end = i + 1;
	while (certain && continues_stack(m, *first))
		--*first;
	while (certain && continues_stack(m, *end))
		++*end;
	if (*first && (!certain || has_no_stack(m, i)) && is_guard(m, *first - 1)) {
		--*first;
		return true;
	}
	return certain || region_size(&m->regions[i]) <= MAX_UNGUARDED_STACK ||
	       same_name(m->regions[i].category, CATEGORY_STACK);
}

static void label_stack(struct labeller *m, const struct stack_sighting *thread)
{
	const struct region *top = profile_find_region(m->p, thread->address - 1);
	size_t first, end;

	if (!top || top->stack_tid != NO_ID || top->has_many_stacks)
		return;
	if (!top->before_attach && top->reservation > thread->sequence &&
	    top->backing != BACKING_STACK)
		return;
	if (!find_stack(m, top - m->regions, &first, &end))
		return;
	label_range(m, first, end, CATEGORY_STACK);
	for (struct region *r = &m->regions[first]; r < &m->regions[end]; r++) {
		r->stack_tid = thread->tid;
		r->stack_name = thread->name;
		r->stack_ended = thread->ended;
	}
}

static int compare_claims(const void *a, const void *b)
{
	const struct stack_sighting *x = a, *y = b;

	if (x->ended != y->ended)
		return COMPARE(x->ended, y->ended);
	return COMPARE(y->sequence, x->sequence) ?: COMPARE(y->tid, x->tid);
}

static int compare_addresses(const void *a, const void *b)
{
	const struct stack_sighting *x = a, *y = b;

	return COMPARE(x->address, y->address);
}

/* The kernel's map is all that an attach finds, and there one mapping can hold many stacks. */
static void label_merged_stacks(struct labeller *m)
{
	const struct stack_sighting *end = m->p->sightings + m->p->nr_sightings, *next;

	for (const struct stack_sighting *first = m->p->sightings; first < end; first = next) {
		const struct region *r = profile_find_region(m->p, first->address - 1);
		size_t i = r ? r - m->regions : 0, live = !first->ended;

		for (next = first + 1; r && next < end && next->address <= r->end; next++)
			live += !next->ended;
		if (!r || !r->before_attach || !is_anon(m, i) || is_go_heap(r) ||
		    !holds_only_stacks(r, first, next - first))
			continue;
		label_range(m, i && is_guard(m, i - 1) ? i - 1 : i, i + 1, CATEGORY_STACK);
		m->regions[i].has_many_stacks = live > 1;
	}
}

/* Stacks get reused. A live thread has the first claim to one, and then the latest thread has. */
static void label_stacks(struct labeller *m)
{
	struct profile *p = m->p;

	if (!p->nr_sightings)
		return;
	qsort(p->sightings, p->nr_sightings, sizeof(*p->sightings), compare_addresses);
	label_merged_stacks(m);
	qsort(p->sightings, p->nr_sightings, sizeof(*p->sightings), compare_claims);
	for (size_t i = 0; i < p->nr_sightings; i++)
		label_stack(m, &p->sightings[i]);
}

/* Any other file on a tmpfs, as in /tmp, is a file to the program that maps it. */
static bool names_shared_memory(const char *path)
{
	static const char *const prefixes[] = { "/dev/", "/run/shm/", "/SYSV", "/memfd:", "[" };

	for (size_t i = 0; path && i < ARRAY_SIZE(prefixes); i++)
		if (!strncmp(path, prefixes[i], strlen(prefixes[i])))
			return true;
	return !path;
}

static const char *category_by_origin(struct labeller *m, const struct region *r)
{
	const struct rule_match *match = stack_match(m, r);
	bool code = r->prot & REGION_EXEC;

	switch (r->backing) {
	case BACKING_BRK:
		return CATEGORY_HEAP;
	case BACKING_STACK:
		return CATEGORY_STACK;
	case BACKING_FILE:
		return match->files ? match->category : CATEGORY_FILE;
	case BACKING_SHMEM:
		if (match->files)
			return match->category;
		if (!names_shared_memory(r->path))
			return CATEGORY_FILE;
		return code ? CATEGORY_JIT : CATEGORY_SHARED;
	case BACKING_HUGETLB:
		return match->files ? match->category : CATEGORY_HUGE;
	case BACKING_DEVICE:
		return CATEGORY_DEVICE;
	case BACKING_KERNEL:
		return CATEGORY_KERNEL;
	default:
		if (code && (!match->category || !strcmp(match->category, CATEGORY_HEAP)))
			return CATEGORY_JIT;
		return match->category;
	}
}

/* Whether @i may be part of a heap that was reserved before the attach. */
static bool may_be_old_heap(struct labeller *m, size_t i, const char *category)
{
	const char *current = m->regions[i].category;

	return (!current || !strcmp(current, category)) && has_no_stack(m, i);
}

/*
 * A glibc arena is an aligned 64 MiB, accessible from its start up to some point. Those that are
 * full have merged with the one above.
 */
static void label_glibc_arenas(struct labeller *m)
{
	for (size_t i = 1; i < m->count; i++) {
		const struct region *tail = &m->regions[i];
		size_t first = i;

		if (tail->prot || tail->end % GLIBC_ARENA || region_size(tail) >= GLIBC_ARENA ||
		    tail->start < MMAP_AREA || !is_anon(m, i) ||
		    !may_be_old_heap(m, i, CATEGORY_HEAP))
			continue;
		while (touches_previous(m, first) && is_anon(m, first - 1) &&
		       m->regions[first - 1].prot && may_be_old_heap(m, first - 1, CATEGORY_HEAP)) {
			if (m->regions[--first].start % GLIBC_ARENA == 0) {
				label_range(m, first, i + 1, CATEGORY_HEAP);
				break;
			}
		}
	}
}

/* For compressed pointers, HotSpot puts its heap so that it ends at 4 GiB, or else at 32 GiB. */
static void label_java_heap(struct labeller *m)
{
	const struct region *top = profile_find_region(m->p, 4 * GIB - 1) ?:
					   profile_find_region(m->p, 32 * GIB - 1);
	size_t i;

	if (!top || (top->end != 4 * GIB && top->end != 32 * GIB))
		return;
	for (i = top - m->regions; has_no_stack(m, i); i--) {
		struct region *r = &m->regions[i];

		if (!r->category || !strcmp(r->category, CATEGORY_FILE))
			r->category = CATEGORY_JAVA_HEAP;
		if (!touches_previous(m, i))
			break;
	}
}

void categorize_profile(struct profile *p, const struct tag_rule *tags, size_t nr_tags)
{
	struct labeller m = {
		.p = p,
		.regions = p->regions,
		.count = p->nr_regions,
		.matches = match_stack_rules(p, tags, nr_tags),
	};

	for (size_t i = 0; i < p->nr_sites; i++) {
		p->sites[i].tag = p->sites[i].tag ?: m.matches[i].tag;
		/* The sampler counts Python's small objects as blocks, so their arenas are heap too. */
		if (p->process.malloc_via == VIA_REDIRECT && !m.matches[i].category &&
		    maps_python_arena(&p->sites[i]))
			m.matches[i].category = CATEGORY_HEAP;
	}
	label_tags(&m, nr_tags);
	label_images(&m);
	if (p->nr_folded)
		label_folded_images(&m);
	label_go_heap(p);
	label_stacks(&m);
	for (size_t i = 0; i < profile_nr_parts(p); i++) {
		struct region *r = profile_part(p, i);

		r->category = r->category ?: r->area;
		r->category = r->category ?: category_by_origin(&m, r);
	}
	if (m.has_glibc)
		label_glibc_arenas(&m);
	if (m.has_hotspot)
		label_java_heap(&m);
	free(m.matches);
}
