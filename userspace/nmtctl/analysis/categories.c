// SPDX-License-Identifier: GPL-2.0-only
/*
 * Categories. Each pass labels only what the ones before it have left: tags, images, thread stacks,
 * what the call stack says, what backs the region, and last the shape of memory that has no stack.
 */
#include <stdlib.h>

#include "analysis/stack_rules.h"
#include "util/alloc.h"

#define MIB (1ULL << 20)
#define GIB (1ULL << 30)
/* The kernel merges a bss with an anonymous neighbour, so a larger one may be mostly that. */
#define MAX_IMPORTED_BSS (4 * MIB)
#define MAX_GUARD MIB
#define MAX_UNGUARDED_STACK (16 * MIB)
#define GLIBC_ARENA (64 * MIB)
/* Above this, the kernel chose the address. Go aligns its own arenas alike, far below. */
#define MMAP_AREA (1ULL << 44)

/* The profile's regions are those of the snapshot, in the same order. */
struct map {
	struct profile *p;
	struct region *regions;
	const struct nmt_region_info *raw;
	size_t count;
	struct verdict *verdicts;
	const struct site *last_site;
	bool has_glibc, has_hotspot;
};

static const struct verdict *verdict_of(struct map *m, uint32_t id)
{
	static const struct verdict none;

	if (id == NO_ID)
		return &none;
	if (!m->last_site || m->last_site->id != id)
		m->last_site = profile_find_site(m->p, id);
	return m->last_site ? &m->verdicts[m->last_site - m->p->sites] : &none;
}

/* The reserver knows best what a range is for; the committer is all there is for an old one. */
static const struct verdict *stack_verdict(struct map *m, size_t i)
{
	const struct verdict *verdict = verdict_of(m, m->regions[i].reserve_site);

	return verdict->category ? verdict : verdict_of(m, m->regions[i].commit_site);
}

static void label(struct map *m, size_t first, size_t end, const char *category)
{
	for (size_t i = first; i < end; i++)
		m->regions[i].category = m->regions[i].category ?: category;
}

static bool touches_last(const struct map *m, size_t i)
{
	return i && i < m->count && m->raw[i - 1].end == m->raw[i].start;
}

static bool is_anon(const struct map *m, size_t i)
{
	return m->raw[i].kind == NMT_KIND_ANON;
}

static bool has_no_stack(struct map *m, size_t i)
{
	verdict_of(m, m->regions[i].reserve_site);
	return !m->last_site || m->last_site->kind != SITE_STACK;
}

static void label_tags(struct map *m)
{
	for (size_t i = 0; i < m->count; i++) {
		struct region *r = &m->regions[i];

		r->category = r->tag ?: verdict_of(m, r->commit_site)->tag;
		r->category = r->category ?: verdict_of(m, r->reserve_site)->tag;
	}
}

static bool is_private_file(const struct map *m, size_t i)
{
	return m->regions[i].path && !m->regions[i].shared &&
	       (m->raw[i].kind == NMT_KIND_FILE || m->raw[i].kind == NMT_KIND_SHMEM);
}

/* @i follows the segments of an image. The loader's own small allocations count with it. */
static bool is_bss(struct map *m, size_t i)
{
	if (!touches_last(m, i) || !is_anon(m, i) || !(m->raw[i].prot & NMT_PROT_WRITE))
		return false;
	if (!has_no_stack(m, i))
		return same_name(stack_verdict(m, i)->category, CATEGORY_IMAGE);
	return (m->last_site && m->last_site->kind == SITE_EXEC) ||
	       region_size(&m->regions[i]) <= MAX_IMPORTED_BSS ||
	       m->regions[i - 1].path == m->p->process.exe;
}

static void label_images(struct map *m)
{
	for (size_t first = 0, end; first < m->count; first = end) {
		const char *path = m->regions[first].path;
		bool code = false;

		for (end = first;
		     end < m->count && m->regions[end].path == path && is_private_file(m, end);
		     end++)
			code |= m->raw[end].prot & NMT_PROT_EXEC;
		if (code) {
			label(m, first, end + is_bss(m, end), CATEGORY_IMAGE);
			m->has_glibc |= !strncmp(basename(path), "libc.so.6", 9) ||
					!strncmp(basename(path), "libc-2.", 7);
			m->has_hotspot |= !strncmp(basename(path), "libjvm.so", 9);
		}
		end += end == first;
	}
}

static bool continues_stack(const struct map *m, size_t i)
{
	if (!touches_last(m, i) || m->raw[i].kind != m->raw[i - 1].kind)
		return false;
	return m->raw[i].kind == NMT_KIND_STACK ||
	       m->raw[i].reservation == m->raw[i - 1].reservation;
}

static bool is_guard(const struct map *m, size_t i)
{
	return is_anon(m, i) && !m->regions[i].prot && touches_last(m, i + 1) &&
	       region_size(&m->regions[i]) <= MAX_GUARD && m->regions[i].stack_tid == NO_ID;
}

/* A program can run a thread on any memory, such as a part of its heap, which stays what it is. */
static bool find_stack(struct map *m, size_t i, size_t *first, size_t *end)
{
	const char *category = stack_verdict(m, i)->category;
	bool certain = m->raw[i].kind == NMT_KIND_STACK || same_name(category, CATEGORY_STACK);

	if (!certain && (category || !is_anon(m, i)))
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
	return certain || region_size(&m->regions[i]) <= MAX_UNGUARDED_STACK;
}

static void label_stack(struct map *m, const struct nmt_thread_info *thread)
{
	const struct region *top = profile_find_region(m->p, thread->stack - 1);
	const char *name = profile_intern(m->p, NAME_OF(thread->name));
	uint64_t reservation;
	size_t first, end;

	if (!thread->stack || !top || top->stack_tid != NO_ID)
		return;
	reservation = m->raw[top - m->regions].reservation;
	if (!(reservation & NMT_RESERVATION_IMPORTED) && reservation > thread->sequence &&
	    m->raw[top - m->regions].kind != NMT_KIND_STACK)
		return;
	if (!find_stack(m, top - m->regions, &first, &end))
		return;
	label(m, first, end, CATEGORY_STACK);
	for (struct region *r = &m->regions[first]; r < &m->regions[end]; r++) {
		r->stack_tid = thread->tid;
		r->stack_name = name;
		r->stack_ended = thread->flags & NMT_THREAD_ENDED;
	}
}

static int by_claim(const void *a, const void *b)
{
	const struct nmt_thread_info *x = a, *y = b;

	return COMPARE(x->flags & NMT_THREAD_ENDED, y->flags & NMT_THREAD_ENDED) ?:
		       COMPARE(y->sequence, x->sequence)			 ?:
		       COMPARE(y->tid, x->tid);
}

/* Stacks get reused: a live thread has the first claim, then the latest. */
static void label_stacks(struct map *m, const struct nmt_image *image)
{
	size_t count = image->head->counts[NMT_SECTION_THREADS];
	struct nmt_thread_info *threads = new_array(count, sizeof(*threads));

	memcpy(threads, image->threads, count * sizeof(*threads));
	qsort(threads, count, sizeof(*threads), by_claim);
	for (size_t i = 0; i < count; i++)
		label_stack(m, &threads[i]);
	free(threads);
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

static const char *by_origin(struct map *m, size_t i)
{
	const struct verdict *verdict = stack_verdict(m, i);
	bool code = m->raw[i].prot & NMT_PROT_EXEC;

	switch (m->raw[i].kind) {
	case NMT_KIND_BRK:
		return CATEGORY_HEAP;
	case NMT_KIND_STACK:
		return CATEGORY_STACK;
	case NMT_KIND_FILE:
		return verdict->files ? verdict->category : CATEGORY_FILE;
	case NMT_KIND_SHMEM:
		if (verdict->files)
			return verdict->category;
		if (!names_shared_memory(m->regions[i].path))
			return CATEGORY_FILE;
		return code ? CATEGORY_JIT : CATEGORY_SHARED;
	case NMT_KIND_HUGETLB:
		return verdict->files ? verdict->category : CATEGORY_HUGE;
	case NMT_KIND_DEVICE:
		return CATEGORY_DEVICE;
	case NMT_KIND_KERNEL:
		return CATEGORY_KERNEL;
	default:
		if (code && (!verdict->category || !strcmp(verdict->category, CATEGORY_HEAP)))
			return CATEGORY_JIT;
		return verdict->category;
	}
}

/* Whether @i may be part of a heap that was reserved before the attach. */
static bool is_open(struct map *m, size_t i, const char *category)
{
	const char *current = m->regions[i].category;

	return (!current || !strcmp(current, category)) && has_no_stack(m, i);
}

/*
 * A glibc arena is an aligned 64 MiB, accessible from its start up to some point. Those that are
 * full have merged with the one above.
 */
static void label_glibc_arenas(struct map *m)
{
	for (size_t i = 1; i < m->count; i++) {
		const struct region *tail = &m->regions[i];
		size_t first = i;

		if (tail->prot || tail->end % GLIBC_ARENA || region_size(tail) >= GLIBC_ARENA ||
		    tail->start < MMAP_AREA || !is_anon(m, i) || !is_open(m, i, CATEGORY_HEAP))
			continue;
		while (touches_last(m, first) && is_anon(m, first - 1) &&
		       m->regions[first - 1].prot && is_open(m, first - 1, CATEGORY_HEAP)) {
			if (m->regions[--first].start % GLIBC_ARENA == 0) {
				label(m, first, i + 1, CATEGORY_HEAP);
				break;
			}
		}
	}
}

/* For compressed pointers, HotSpot puts its heap so that it ends at 4 GiB, or else at 32 GiB. */
static void label_java_heap(struct map *m)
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
		if (!touches_last(m, i))
			break;
	}
}

void categorize(const struct capture *capture, struct profile *p, const struct nmt_image *image)
{
	struct map m = {
		.p = p,
		.regions = p->regions,
		.raw = image->regions,
		.count = p->nr_regions,
		.verdicts = judge_sites(capture, p),
	};

	for (size_t i = 0; i < p->nr_sites; i++)
		p->sites[i].tag = p->sites[i].tag ?: m.verdicts[i].tag;
	label_tags(&m);
	label_images(&m);
	label_stacks(&m, image);
	for (size_t i = 0; i < m.count; i++)
		m.regions[i].category = m.regions[i].category ?: by_origin(&m, i);
	if (m.has_glibc)
		label_glibc_arenas(&m);
	if (m.has_hotspot)
		label_java_heap(&m);
	free(m.verdicts);
}
