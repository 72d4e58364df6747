// SPDX-License-Identifier: GPL-2.0-only
/* Building a profile, and finding things in it. */
#include <stdlib.h>
#include <string.h>

#include "profile/profile.h"
#include "util/alloc.h"

const char *const state_names[] = { "live", "exited", "oom-killed", NULL };
const char *const level_names[] = { "detail", "summary", NULL };
const char *const malloc_mode_names[] = { "off", "sampled", "exact", NULL };
const char *const malloc_source_names[] = { "none", "preload", "attach", NULL };
const char *const malloc_via_names[] = { "none", "redirect", "probes", NULL };
const char *const site_kind_names[] = { "stack",   "before-attach", "no-stack", "exec",
					"tracker", "khugepaged",    NULL };
const char *const frame_kind_names[] = { "native", "inlined", "go", "python", "java", "jit", NULL };

/* For structs of nothing but uint64_t. */
#define SET_UNKNOWN(object) memset(object, 0xff, sizeof(*(object)))

struct profile *profile_new(void)
{
	struct profile *p = new_array(1, sizeof(*p));

	p->process = (struct process){
		.id = UNKNOWN,
		.pid = UNKNOWN,
		.parent_id = UNKNOWN,
		.exec_count = UNKNOWN,
		.exit_code = UNKNOWN,
		.exit_signal = UNKNOWN,
		.started_at = UNKNOWN,
		.started_uptime_ms = UNKNOWN,
		.taken_at = UNKNOWN,
		.ended_at = UNKNOWN,
		.sequence = UNKNOWN,
		.sample_interval = UNKNOWN,
		.touch_interval = UNKNOWN,
		.count_age_ms = UNKNOWN,
	};
	p->health = (struct health){ UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, NULL, 0 };
	SET_UNKNOWN(&p->total);
	SET_UNKNOWN(&p->extras);
	SET_UNKNOWN(&p->peak_at);
	SET_UNKNOWN(&p->limits);
	charges_init(&p->charged);
	p->has_detail = true;
	return p;
}

void profile_free(struct profile *p)
{
	if (!p)
		return;
	for (size_t i = 0; i < p->nr_sites; i++)
		free(p->sites[i].frames);
	free(p->sites);
	free(p->regions);
	free(p->folded);
	free(p->touches);
	free(p->children);
	free(p->descendants);
	free(p->threads);
	free(p->sightings);
	free(p->categories);
	free(p->health.degraded);
	strmap_clear(&p->strings);
	free(p);
}

const char *profile_intern(struct profile *p, const char *s)
{
	return s ? strmap_get(&p->strings, s)->key : NULL;
}

static struct region *region_init(struct region *r)
{
	static const struct region unknown = {
		.reservation_start = UNKNOWN,
		.reservation_end = UNKNOWN,
		.file_offset = UNKNOWN,
		.resident = UNKNOWN,
		.swapped = UNKNOWN,
		.private_bytes = UNKNOWN,
		.sequence = UNKNOWN,
		.age_ms = UNKNOWN,
		.tid = NO_ID,
		.stack_tid = NO_ID,
		.reserve_site = NO_ID,
		.commit_site = NO_ID,
		.uncommit_site = NO_ID,
		.count = 1,
	};

	*r = unknown;
	return r;
}

struct region *profile_add_region(struct profile *p)
{
	return region_init(APPEND(p->regions, p->nr_regions));
}

struct region *profile_add_folded(struct profile *p)
{
	return region_init(APPEND(p->folded, p->nr_folded));
}

struct site *profile_add_site(struct profile *p, uint32_t id)
{
	struct site *site = APPEND(p->sites, p->nr_sites);

	*site = (struct site){ .id = id, .address = UNKNOWN };
	usage_init(&site->usage);
	return site;
}

struct frame *site_add_frame(struct site *site)
{
	struct frame *frame = APPEND(site->frames, site->nr_frames);

	*frame = (struct frame){ .offset = UNKNOWN, .line = UNKNOWN };
	return frame;
}

struct touch *profile_add_touch(struct profile *p)
{
	struct touch *touch = APPEND(p->touches, p->nr_touches);

	*touch = (struct touch){ .site = NO_ID };
	return touch;
}

struct child *profile_add_child(struct profile *p)
{
	struct child *child = APPEND(p->children, p->nr_children);

	*child = (struct child){ .id = UNKNOWN, .pid = UNKNOWN };
	usage_init(&child->usage);
	return child;
}

struct category *profile_add_category(struct profile *p, const char *name)
{
	struct category *category = APPEND(p->categories, p->nr_categories);

	category->name = profile_intern(p, name);
	usage_init(&category->usage);
	return category;
}

struct thread *profile_add_thread(struct profile *p, uint32_t tid, const char *name, bool alive)
{
	struct thread *thread = APPEND(p->threads, p->nr_threads);

	*thread = (struct thread){ .tid = tid, .alive = alive, .name = profile_intern(p, name) };
	usage_init(&thread->usage);
	return thread;
}

void profile_add_degraded(struct profile *p, enum degraded_code code, const char *text)
{
	*APPEND(p->health.degraded, p->health.nr_degraded) =
		(struct degraded){ code, profile_intern(p, text) ?: degraded_reasons[code].text };
}

bool profile_is_degraded_by(const struct profile *p, enum degraded_code code)
{
	for (size_t i = 0; i < p->health.nr_degraded; i++)
		if (p->health.degraded[i].code == code)
			return true;
	return false;
}

bool profile_is_degraded(const struct profile *p)
{
	for (size_t i = 0; i < p->health.nr_degraded; i++)
		if (degraded_is_fault(p->health.degraded[i].code))
			return true;
	return false;
}

static int compare_regions(const void *a, const void *b)
{
	const struct region *x = a, *y = b;

	return COMPARE(x->start, y->start);
}

static int compare_sites(const void *a, const void *b)
{
	const struct site *x = a, *y = b;

	return COMPARE(x->id, y->id);
}

void profile_sort_sites(struct profile *p)
{
	if (p->nr_sites)
		qsort(p->sites, p->nr_sites, sizeof(*p->sites), compare_sites);
}

void profile_sort(struct profile *p)
{
	bool sorted = true;

	for (size_t i = 0; i < p->nr_regions; i++) {
		struct region *r = &p->regions[i];

		if (i && r[-1].start > r->start)
			sorted = false;
		if (!r->category)
			r->category = r->tag ?: CATEGORY_ANON;
		if (r->reservation_start > r->start || r->reservation_end == UNKNOWN ||
		    r->reservation_end < r->end) {
			r->reservation_start = r->start;
			r->reservation_end = r->end;
		}
	}
	if (!sorted)
		qsort(p->regions, p->nr_regions, sizeof(*p->regions), compare_regions);
	for (size_t i = 0; i < p->nr_folded; i++)
		p->folded[i].category = p->folded[i].category ?: CATEGORY_ANON;
	profile_sort_sites(p);
}

static int match_site(const void *key, const void *element)
{
	const struct site *site = element;

	return COMPARE(*(const uint32_t *)key, site->id);
}

struct site *profile_find_site(const struct profile *p, uint32_t id)
{
	size_t guess;

	if (!p->nr_sites || id == NO_ID)
		return NULL;
	/* Ids mostly run without a gap. */
	guess = id - p->sites[0].id;
	if (guess < p->nr_sites && p->sites[guess].id == id)
		return &p->sites[guess];
	return bsearch(&id, p->sites, p->nr_sites, sizeof(*p->sites), match_site);
}

static int match_region(const void *key, const void *element)
{
	uint64_t address = *(const uint64_t *)key;
	const struct region *r = element;

	return (address >= r->end) - (address < r->start);
}

const struct region *profile_find_region(const struct profile *p, uint64_t address)
{
	if (!p->nr_regions)
		return NULL;
	return bsearch(&address, p->regions, p->nr_regions, sizeof(*p->regions), match_region);
}

const struct category *profile_find_category(const struct profile *p, const char *name)
{
	for (size_t i = 0; i < p->nr_categories; i++)
		if (!strcmp(p->categories[i].name, name))
			return &p->categories[i];
	return NULL;
}

uint64_t *profile_touched_by_region(const struct profile *p)
{
	uint64_t *touched;

	if (p->process.touch_interval == UNKNOWN)
		return NULL;
	touched = new_array(p->nr_regions, sizeof(*touched));
	for (size_t i = 0; i < p->nr_touches; i++) {
		const struct region *r = profile_find_region(p, p->touches[i].address);

		if (r)
			touched[r - p->regions] += p->touches[i].bytes;
	}
	return touched;
}

bool region_is_immovable(const struct region *r)
{
	return !strcmp(r->category, CATEGORY_IMAGE) || !strcmp(r->category, CATEGORY_STACK) ||
	       !strcmp(r->category, CATEGORY_KERNEL) || !strcmp(r->category, CATEGORY_TRACKER);
}
