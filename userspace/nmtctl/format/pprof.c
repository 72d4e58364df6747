// SPDX-License-Identifier: GPL-2.0-only
/* pprof's gzipped protocol buffer: a sample for each site, and a sample type for each figure. */
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "profile/frame.h"
#include "format/writers.h"
#include "pprof.pb-c.h"
#include "util/alloc.h"
#include "util/allocator_names.h"
#include "util/idmap.h"
#include "util/message.h"
#include "util/name.h"

/* Frames hold offsets, not addresses, so each object is given a range of this size. */
#define OBJECT_SPAN (1ULL << 40)
#define GZIP_WINDOW (MAX_WBITS + 16)

struct builder {
	Pprof__Profile message;
	struct strmap strings;
	struct idmap mappings, locations, functions, chains;
	enum figure figures[NR_FIGURES];
	void **owned;
	size_t nr_owned;
};

static void *own(struct builder *b, size_t count, size_t size)
{
	return *APPEND(b->owned, b->nr_owned) = new_array(count, size);
}

static void *new_message(struct builder *b, const ProtobufCMessageDescriptor *type)
{
	void *message = own(b, 1, type->sizeof_message);

	protobuf_c_message_init(type, message);
	return message;
}

/* pprof prints these on terminals as they are. */
static int64_t string_index(struct builder *b, const char *text)
{
	const struct strmap_entry *entry = strmap_get(&b->strings, SAFE(text ?: ""));

	if (entry->value == b->message.n_strings)
		*APPEND(b->message.strings, b->message.n_strings) =
			(ProtobufCBinaryData){ strlen(entry->key), (uint8_t *)entry->key };
	return (int64_t)entry->value;
}

/* Ids count from 1, in the order in which keys are first seen. */
static uint64_t id_of(struct idmap *map, uint64_t a, uint64_t b, uint64_t c)
{
	return idmap_index(map, ID_KEY(a, b, c)) + 1;
}

static uint64_t mapping_id(struct builder *b, const struct frame *frame)
{
	int64_t filename = string_index(b, frame->object);
	int64_t build_id = string_index(b, frame->build_id);
	uint64_t id = id_of(&b->mappings, filename, build_id, 0);
	Pprof__Mapping *mapping;

	if (id <= b->message.n_mappings)
		return id;
	mapping = new_message(b, &pprof__mapping__descriptor);
	mapping->id = id;
	mapping->start = id * OBJECT_SPAN;
	mapping->limit = mapping->start + OBJECT_SPAN;
	mapping->filename = filename;
	mapping->build_id = build_id;
	mapping->has_functions = true;
	*APPEND(b->message.mappings, b->message.n_mappings) = mapping;
	return id;
}

static uint64_t function_id(struct builder *b, const struct frame *frame)
{
	char *text = frame_name(frame);
	int64_t name = string_index(b, text), filename = string_index(b, frame->file);
	uint64_t id = id_of(&b->functions, name, filename, 0);
	Pprof__Function *function;

	free(text);
	if (id <= b->message.n_functions)
		return id;
	function = new_message(b, &pprof__function__descriptor);
	function->id = id;
	function->name = name;
	function->filename = filename;
	*APPEND(b->message.functions, b->message.n_functions) = function;
	return id;
}

/* A number for the functions and lines of @count frames. */
static uint64_t chain_id(struct builder *b, const struct frame *frames, size_t count)
{
	uint64_t id = 0;

	for (size_t i = 0; i < count; i++)
		id = id_of(&b->chains, id, function_id(b, &frames[i]), frames[i].line);
	return id;
}

/* One location holds a frame and, before it, the calls that were inlined into it. */
static uint64_t location_id(struct builder *b, const struct frame *frames, size_t count)
{
	const struct frame *outer = &frames[count - 1];
	uint64_t mapping = outer->object ? mapping_id(b, outer) : 0;
	uint64_t id = id_of(&b->locations, mapping, outer->offset, chain_id(b, frames, count));
	Pprof__Location *location;

	if (id <= b->message.n_locations)
		return id;
	location = new_message(b, &pprof__location__descriptor);
	location->id = id;
	location->mapping_id = mapping;
	location->address = mapping * OBJECT_SPAN + known_or_zero(outer->offset);
	location->n_lines = count;
	location->lines = own(b, count, sizeof(Pprof__Line *));
	for (size_t i = 0; i < count; i++) {
		location->lines[i] = new_message(b, &pprof__line__descriptor);
		location->lines[i]->function_id = function_id(b, &frames[i]);
		location->lines[i]->number = (int64_t)known_or_zero(frames[i].line);
	}
	*APPEND(b->message.locations, b->message.n_locations) = location;
	return id;
}

static void add_stack(struct builder *b, Pprof__Sample *sample, const struct site *site)
{
	sample->location_ids = own(b, site->nr_frames + 1, sizeof(uint64_t));
	for (size_t first = 0, end; first < site->nr_frames; first = end) {
		end = first + 1;
		while (end < site->nr_frames && site->frames[end - 1].kind == FRAME_INLINED)
			end++;
		sample->location_ids[sample->n_location_ids++] =
			location_id(b, &site->frames[first], end - first);
	}
	if (!site->nr_frames || site_is_cut(site)) {
		char *name = new_string("[%s]", site->nr_frames ? "cut" : site_origin(site));

		sample->location_ids[sample->n_location_ids++] =
			location_id(b, &(struct frame){ .function = name }, 1);
		free(name);
	}
}

static void add_sample(struct builder *b, const struct site *site, struct delta values)
{
	Pprof__Sample *sample = new_message(b, &pprof__sample__descriptor);

	sample->n_values = b->message.n_sample_types;
	sample->values = own(b, sample->n_values, sizeof(int64_t));
	for (size_t i = 0; i < sample->n_values; i++)
		sample->values[i] = change_or_zero(values.of[b->figures[i]]);
	add_stack(b, sample, site);
	if (site->category) {
		sample->label = new_message(b, &pprof__label__descriptor);
		sample->label->key = string_index(b, "category");
		sample->label->text = string_index(b, site->category);
	}
	*APPEND(b->message.samples, b->message.n_samples) = sample;
}

static void add_sample_types(struct builder *b, const struct profile *p, enum figure usual)
{
	for_each_figure(f, FIGURE_ANY) {
		Pprof__ValueType *type;

		if (!figure_has(figure_base(f), FIGURE_ADDS_UP))
			continue;
		if (f != usual && (!p->nr_sites || p->sites[0].usage.of[f] == UNKNOWN))
			continue;
		type = new_message(b, &pprof__value_type__descriptor);
		type->type = string_index(b, figures[f].name);
		type->unit = string_index(b, figure_has(f, FIGURE_IS_COUNT) ? "count" : "bytes");
		b->figures[b->message.n_sample_types] = f;
		*APPEND(b->message.sample_types, b->message.n_sample_types) = type;
	}
	b->message.default_sample_type = string_index(b, figures[usual].name);
}

/* pprof takes the first mapping for the program. */
static void add_program(struct builder *b, const struct profile *p)
{
	struct frame program = { .object = p->process.exe ?: p->process.comm };

	for (size_t i = 0; i < p->nr_sites && !program.build_id; i++)
		for (size_t j = 0; j < p->sites[i].nr_frames; j++)
			if (same_name(p->sites[i].frames[j].object, program.object))
				program.build_id = p->sites[i].frames[j].build_id;
	mapping_id(b, &program);
}

static void add_header(struct builder *b, const struct profile *p)
{
	char *pattern = allocator_entry_pattern();

	/* The viewer then charges the caller of malloc or mmap; the file keeps every frame. */
	b->message.drop_frames = string_index(b, pattern);
	b->message.time_nanos = (int64_t)(known_or_zero(p->process.taken_at) * 1000000000);
	if (p->process.malloc_mode == MALLOC_SAMPLED)
		*APPEND(b->message.comments, b->message.n_comments) =
			string_index(b, "malloc figures are estimates from a sample");
	if (p->process.touch_interval != UNKNOWN)
		*APPEND(b->message.comments, b->message.n_comments) =
			string_index(b, "touched figures are estimates from a sample");
	for (size_t i = 0; i < p->health.nr_degraded; i++)
		*APPEND(b->message.comments, b->message.n_comments) =
			string_index(b, p->health.degraded[i].text);
	free(pattern);
}

static int write_gzip(FILE *out, struct builder *b)
{
	size_t size = pprof__profile__get_packed_size(&b->message);
	z_stream z = { .next_in = own(b, size, 1), .avail_in = size };
	uint8_t chunk[16384];
	int status = size > UINT_MAX ? Z_BUF_ERROR :
				       deflateInit2(&z, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
						    GZIP_WINDOW, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);

	pprof__profile__pack(&b->message, z.next_in);
	while (status == Z_OK) {
		z.next_out = chunk;
		z.avail_out = sizeof(chunk);
		status = deflate(&z, Z_FINISH);
		fwrite(chunk, 1, sizeof(chunk) - z.avail_out, out);
	}
	deflateEnd(&z);
	if (status != Z_STREAM_END)
		return fail("cannot compress the profile: %s; try fewer sites with --top",
			    zError(status));
	return 0;
}

static void free_builder(struct builder *b)
{
	for (size_t i = 0; i < b->nr_owned; i++)
		free(b->owned[i]);
	free(b->owned);
	free(b->message.sample_types);
	free(b->message.samples);
	free(b->message.mappings);
	free(b->message.locations);
	free(b->message.functions);
	free(b->message.strings);
	free(b->message.comments);
	strmap_clear(&b->strings);
	idmap_clear(&b->mappings);
	idmap_clear(&b->locations);
	idmap_clear(&b->functions);
	idmap_clear(&b->chains);
}

static void add_samples(struct builder *b, const struct report *report, const struct style *style)
{
	const struct diff *d = report->diff;

	for (size_t i = 0; d && i < style_rows(style, d->nr_sites, SIZE_MAX); i++)
		add_sample(b, &d->sites[i].site, d->sites[i].delta);
	for (size_t i = 0; !d && i < style_rows(style, report->profile->nr_sites, SIZE_MAX); i++)
		add_sample(b, report->sites[i], delta_from_nothing(&report->sites[i]->usage));
}

int pprof_write(FILE *out, const struct report *const *list, size_t count,
		const struct style *style)
{
	const struct profile *p = list[0]->profile;
	struct builder b = { .message = PPROF__PROFILE__INIT };
	int status;

	string_index(&b, "");
	add_header(&b, p);
	add_program(&b, p);
	add_sample_types(&b, p, list[0]->figure);
	for (size_t i = 0; i < count; i++)
		add_samples(&b, list[i], style);
	status = write_gzip(out, &b);
	free_builder(&b);
	return status;
}
