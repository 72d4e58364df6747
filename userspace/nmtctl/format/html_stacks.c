// SPDX-License-Identifier: GPL-2.0-only
/* A page's stacks. With each frame in full, as JSON has them, 10,000 sites would take 40 MB. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "format/html.h"
#include "profile/frame.h"
#include "util/alloc.h"

static const char *const origin_names[] = {
	[ORIGIN_LIBRARY] = "library",
	[ORIGIN_BUNDLED] = "bundled",
	[ORIGIN_PROGRAM] = "program",
};

void page_stacks_begin(struct page_stacks *stacks, struct page *page)
{
	*stacks = (struct page_stacks){ .e.out = page_part(page, PAGE_STACKS) };
	emit_object(&stacks->e, NULL);
}

/* The lengths keep one name from passing for the end of another. */
static char *frame_key(const struct frame *frame)
{
	const char *function = frame->function ?: "", *object = frame->object ?: "";

	return new_string("%d %d %d %" PRIx64 " %" PRIu64 " %zu %zu %s%s%s", frame->kind,
			  frame->telling, frame->origin, *function ? 0 : frame->offset, frame->line,
			  strlen(function), strlen(object), function, object, frame->file ?: "");
}

static size_t frame_position(struct page_stacks *stacks, const struct frame *frame)
{
	size_t count = stacks->positions.count;
	char *key = frame_key(frame);
	size_t position = strmap_get(&stacks->positions, key)->value;

	if (position == count) {
		stacks->frames = array_make_room(stacks->frames, count, sizeof(struct frame *));
		stacks->frames[count] = frame;
	}
	free(key);
	return position;
}

void page_stacks_add(struct page_stacks *stacks, const struct site *site)
{
	struct emitter *e = &stacks->e;

	emit_array(e, "frames");
	for (size_t i = 0; i < site->nr_frames; i++)
		emit_number(e, NULL, frame_position(stacks, &site->frames[i]));
	emit_array_end(e);
	if (!site->nr_frames)
		emit_string(e, "origin", site_origin(site));
	else if (site_is_cut(site))
		emit_string(e, "cut", site->cut ?: "the walk ended early");
}

static void emit_frame(struct emitter *e, const struct frame *frame)
{
	struct frame any_line = *frame;
	char *name, *full = frame_name(frame);

	/* The flame graph has one box for all the lines of a function. */
	any_line.shows_line = false;
	name = frame_short_name(&any_line);
	emit_object(e, NULL);
	emit_string(e, "name", name);
	if (strcmp(name, full) != 0)
		emit_string(e, "full", full);
	emit_string(e, "kind", frame_kind_names[frame->kind]);
	emit_string(e, "object", frame->object);
	emit_string(e, "file", frame->file);
	emit_number(e, "line", frame->line);
	emit_bool(e, "telling", frame->telling);
	emit_string(e, "origin", frame->telling ? origin_names[frame->origin] : NULL);
	emit_object_end(e);
	free(name);
	free(full);
}

void page_stacks_end(struct page_stacks *stacks)
{
	struct emitter *e = &stacks->e;

	emit_array(e, "frames");
	for (size_t i = 0; i < stacks->positions.count; i++)
		emit_frame(e, stacks->frames[i]);
	emit_array_end(e);
	emit_object_end(e);
	strmap_clear(&stacks->positions);
	free(stacks->frames);
}
