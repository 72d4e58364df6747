// SPDX-License-Identifier: GPL-2.0-only
/* `analyze` as JSON. The lists and histograms are always there; maps and names come on request. */
#include <stdlib.h>

#include "format/schema.h"
#include "format/shade.h"
#include "format/writers.h"

/* Leaves the object open. */
static void begin_range(struct emitter *e, const char *key, uint64_t start, uint64_t end)
{
	emit_object(e, key);
	emit_address(e, "start", start);
	emit_address(e, "end", end);
	emit_number(e, "size", end - start);
}

static void emit_owner(struct emitter *e, const struct region *r)
{
	emit_string(e, "category", r->category);
	emit_string(e, "path", r->path);
	emit_string(e, "tag", r->tag);
	emit_id(e, "site", region_owner(r));
}

static void emit_largest(struct emitter *e, const struct layout *l, const struct style *style)
{
	uint64_t *touched = profile_touched_by_region(l->profile);

	emit_array(e, "largest");
	for (size_t i = 0; i < style_rows(style, l->profile->nr_regions, SIZE_MAX); i++) {
		const struct region *r = l->largest[i];

		begin_range(e, NULL, r->start, r->end);
		emit_string(e, "prot", prot_names[r->prot]);
		emit_number(e, "resident", r->resident);
		emit_number(e, "private", r->private_bytes);
		emit_number(e, "touched", touched ? touched[r - l->profile->regions] : UNKNOWN);
		emit_owner(e, r);
		emit_object_end(e);
	}
	emit_array_end(e);
	free(touched);
}

static void emit_spans(struct emitter *e, const char *key, const struct free_space *space)
{
	emit_array(e, key);
	for (size_t i = 0; i < space->nr_spans; i++) {
		begin_range(e, NULL, space->spans[i].start, space->spans[i].end);
		emit_object_end(e);
	}
	emit_array_end(e);
}

static void emit_triples(struct emitter *e, const char *key, const struct free_space *space,
			 const struct style *style)
{
	emit_array(e, key);
	for (size_t i = 0; i < style_rows(style, space->nr_triples, SIZE_MAX); i++) {
		const struct triple *triple = &space->triples[i];

		begin_range(e, NULL, triple->start, triple->end);
		emit_bool(e, "immovable", triple->immovable);
		begin_range(e, "used", triple->middle.start, triple->middle.end);
		emit_number(e, "count", triple->nr_regions);
		emit_owner(e, triple->middle.region);
		emit_object_end(e);
		emit_object_end(e);
	}
	emit_array_end(e);
}

static void emit_histogram(struct emitter *e, const char *key, const struct histogram *h)
{
	emit_array(e, key);
	for (int i = 0; i < NR_BUCKETS; i++) {
		if (!h->count[i])
			continue;
		emit_object(e, NULL);
		emit_number(e, "from", 1ULL << i);
		emit_number(e, "below", 2ULL << i);
		emit_number(e, "count", h->count[i]);
		emit_number(e, "bytes", h->bytes[i]);
		emit_object_end(e);
	}
	emit_array_end(e);
}

static void emit_map(struct emitter *e, const struct grid *grid, const struct shading *shading)
{
	struct granule granules[MAP_WIDTH];
	struct grid_row row = {};

	emit_object(e, NULL);
	emit_string(e, "name", shading->key);
	emit_number(e, "granularity", grid->granule);
	emit_array(e, "legend");
	for (int shade = 0; shade < NR_SHADES; shade++)
		emit_string(e, NULL, shading->labels[shade]);
	emit_array_end(e);
	emit_array(e, "rows");
	while (grid_next(grid, &row)) {
		char cells[MAP_WIDTH + 1] = "";

		grid_fill(grid, &row, granules);
		for (int i = 0; i < MAP_WIDTH; i++)
			cells[i] = (char)(granules[i].count ? '0' + shading->grade(&granules[i],
										   grid->granule) :
							      ' ');
		begin_range(e, NULL, row.start, row.end);
		emit_string(e, "cells", cells);
		emit_object_end(e);
	}
	emit_array_end(e);
	emit_object_end(e);
}

static void emit_names(struct emitter *e, const struct layout *l)
{
	emit_array(e, "names");
	for (size_t i = 0; i < l->nr_runs; i++) {
		const struct region *r = l->runs[i].region;

		begin_range(e, NULL, l->runs[i].start, l->runs[i].end);
		emit_owner(e, r);
		emit_id(e, "tid", r->tid);
		emit_string(e, "thread_name", r->thread_name);
		emit_number(e, "age_ms", r->before_attach ? UNKNOWN : r->age_ms);
		emit_object_end(e);
	}
	emit_array_end(e);
}

void json_layout(FILE *out, const struct layout *l, unsigned int views, const struct style *style)
{
	const struct grid grid = grid_fit(l->profile, style->granularity, MAP_WIDTH, MAP_LINES);
	struct emitter e = { .out = out };

	emit_object(&e, NULL);
	emit_number(&e, "schema", SCHEMA_VERSION);
	emit_fields(&e, process_fields, &l->profile->process);
	emit_largest(&e, l, style);
	emit_histogram(&e, "region_sizes", &l->sizes);
	emit_spans(&e, "holes", &l->holes);
	emit_histogram(&e, "hole_sizes", &l->holes.sizes);
	emit_triples(&e, "hole_triples", &l->holes, style);
	emit_spans(&e, "gaps", &l->gaps);
	emit_histogram(&e, "gap_sizes", &l->gaps.sizes);
	emit_triples(&e, "gap_triples", &l->gaps, style);
	emit_array(&e, "maps");
	for (size_t i = 0; i < nr_shadings; i++)
		if (shading_wanted(&shadings[i], l->profile, views, style))
			emit_map(&e, &grid, &shadings[i]);
	emit_array_end(&e);
	if (views & VIEW_NAMES)
		emit_names(&e, l);
	emit_object_end(&e);
}
