// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <unistd.h>

#include "binary/places.h"
#include "capture/late_names.h"
#include "util/alloc.h"
#include "util/message.h"

#define MAX_BINARIES 4096

struct saved_binary {
	const char *path, *build_id;
	uint64_t *offsets;
	size_t nr_offsets;
	struct places places;
	bool lacks_names;
};

struct saved_binaries {
	struct saved_binary *all;
	size_t count;
	struct strmap by_build_id;
};

/* The binary of a frame that could have better names, or NULL. */
static struct saved_binary *binary_of(struct saved_binaries *binaries, const struct frame *frame)
{
	size_t index;

	if (frame->kind != FRAME_NATIVE || !frame->object || !frame->build_id || !frame->offset ||
	    frame->offset == UNKNOWN)
		return NULL;
	index = strmap_get(&binaries->by_build_id, frame->build_id)->value;
	if (index >= MAX_BINARIES)
		return NULL;
	if (index == binaries->count)
		*APPEND(binaries->all, binaries->count) =
			(struct saved_binary){ .path = frame->object, .build_id = frame->build_id };
	return &binaries->all[index];
}

/* The innermost frame is where the thread stood. Each other one is the address after its call. */
static uint64_t code_offset(const struct frame *frame, bool is_innermost)
{
	return frame->offset - !is_innermost;
}

static void list_offsets(struct saved_binaries *binaries, const struct site *site)
{
	bool is_innermost = true;

	for (size_t i = 0; i < site->nr_frames; i++) {
		const struct frame *f = &site->frames[i];
		struct saved_binary *binary = binary_of(binaries, f);

		if (binary)
			*APPEND(binary->offsets, binary->nr_offsets) = code_offset(f, is_innermost);
		is_innermost &= f->kind == FRAME_INLINED;
	}
}

static int compare_offsets(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void find_places(struct saved_binary *saved, bool debuginfod)
{
	const struct naming naming = { .uid = geteuid(), .lines = true, .debuginfod = debuginfod };
	struct binary binary;
	size_t count = 0;

	qsort(saved->offsets, saved->nr_offsets, sizeof(*saved->offsets), compare_offsets);
	for (size_t i = 0; i < saved->nr_offsets; i++)
		if (!count || saved->offsets[i] != saved->offsets[count - 1])
			saved->offsets[count++] = saved->offsets[i];
	binary_init_saved(&binary, saved->path, saved->build_id, debuginfod);
	places_name(&saved->places, &binary, &naming, saved->offsets, count);
	binary_release(&binary);
}

/* What the snapshot has stays, unless @place has a function for it, or a line. */
static bool is_better(const struct place *place, const struct frame *frame)
{
	const struct source_frame *holder = &place->frames[place->nr_frames - 1];

	return holder->function && (!frame->function || (holder->file && !frame->file));
}

static void add_frames_of(struct profile *p, struct site *site, const struct frame *old,
			  const struct place *place)
{
	while (site->nr_frames && site->frames[site->nr_frames - 1].kind == FRAME_INLINED)
		site->nr_frames--;
	for (size_t i = 0; i < place->nr_frames; i++) {
		const struct source_frame *source = &place->frames[i];
		struct frame *frame = site_add_frame(site);

		*frame = *old;
		frame->kind = i + 1 < place->nr_frames ? FRAME_INLINED : old->kind;
		frame->function = profile_intern(p, source->function);
		frame->file = profile_intern(p, source->file);
		frame->line = source->file ? source->line : UNKNOWN;
	}
}

static void rename_frames(struct saved_binaries *binaries, struct profile *p, struct site *site)
{
	struct frame *old = site->frames;
	const size_t count = site->nr_frames;
	bool is_innermost = true;

	site->frames = NULL;
	site->nr_frames = 0;
	for (size_t i = 0; i < count; i++) {
		const struct frame *f = &old[i];
		struct saved_binary *binary = binary_of(binaries, f);
		const struct place *place =
			binary ? places_find(&binary->places, code_offset(f, is_innermost)) : NULL;

		if (place && is_better(place, f)) {
			add_frames_of(p, site, f, place);
		} else {
			*site_add_frame(site) = *f;
			if (binary && !f->function && !binary->places.dwarf &&
			    !binary->places.debug.separate)
				binary->lacks_names = true;
		}
		is_innermost &= f->kind == FRAME_INLINED;
	}
	free(old);
}

void add_late_names(struct profile *p, bool debuginfod)
{
	struct saved_binaries binaries = {};

	for (size_t i = 0; i < p->nr_sites; i++)
		list_offsets(&binaries, &p->sites[i]);
	for (size_t i = 0; i < binaries.count; i++)
		find_places(&binaries.all[i], debuginfod);
	for (size_t i = 0; i < p->nr_sites; i++)
		rename_frames(&binaries, p, &p->sites[i]);
	for (size_t i = 0; i < binaries.count; i++) {
		struct saved_binary *b = &binaries.all[i];

		if (b->lacks_names)
			note("no debug file for %s, with build id %s; install one%s", b->path,
			     b->build_id, debuginfod ? "" : ", or add --debuginfod");
		places_clear(&b->places);
		free(b->offsets);
	}
	strmap_clear(&binaries.by_build_id);
	free(binaries.all);
}
