// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "capture/lines.h"
#include "profile/frame.h"
#include "util/alloc.h"
#include "util/idmap.h"

/* Each of the snapshot's strings is copied once for each way in which it is used. */
struct line_names {
	struct profile *p;
	const struct nmt_image *snapshot;
	struct idmap seen;
	const char **names;
	size_t count;
};

/* The JVM has slashes where Java has dots, and in a hidden class a plus where Java has a slash. */
static void spell_as_java(char *name)
{
	for (; *name; name++) {
		if (*name == '/')
			*name = '.';
		else if (!strncmp(name, "+0x", strlen("+0x")))
			*name = '/';
	}
}

static const char *name_at(struct line_names *n, uint32_t offset, bool is_java_function)
{
	const size_t index = idmap_index(&n->seen, ID_KEY(offset, is_java_function));

	if (index == n->count) {
		const char *raw = nmt_image_string(n->snapshot, offset);
		char *name = raw ? must(strdup(raw)) : NULL;

		if (name && is_java_function)
			spell_as_java(name);
		*APPEND(n->names, n->count) = profile_intern(n->p, name);
		free(name);
	}
	return n->names[index];
}

void name_lines(struct profile *p, const struct nmt_image *snapshot)
{
	struct line_names n = { .p = p, .snapshot = snapshot };

	for (size_t i = 0; i < p->nr_sites; i++) {
		const struct nmt_frame *raw = &snapshot->frames[snapshot->sites[i].first_frame];

		for (size_t j = 0; j < p->sites[i].nr_frames; j++, raw++) {
			struct frame *frame = &p->sites[i].frames[j];

			if (!raw_frame_is_line(raw))
				continue;
			frame->kind = raw->flags & NMT_FRAME_JAVA ? FRAME_JAVA : FRAME_PYTHON;
			frame->offset = UNKNOWN;
			frame->function = name_at(&n, raw->function, frame->kind == FRAME_JAVA);
			frame->file = name_at(&n, raw->file, false);
			frame->line = raw->flags >> NMT_FRAME_LINE_SHIFT ?: UNKNOWN;
		}
	}
	idmap_clear(&n.seen);
	free(n.names);
}

/*
 * Up to 3.9 each call of the evaluation loop runs one frame, so the two are paired by counting. A call
 * in a part of the loop that has no name shifts the pairs, and the outermost one takes what is left.
 */
void place_lines(struct site *site)
{
	size_t natives = site->nr_frames, last_loop = 0, count = 0, next;
	struct frame *placed;

	while (natives && site->frames[natives - 1].kind == FRAME_PYTHON)
		natives--;
	if (natives == site->nr_frames)
		return;
	for (size_t i = 0; i < natives; i++) {
		if (site->frames[i].kind == FRAME_PYTHON)
			return;
		if (frame_runs_python(&site->frames[i]))
			last_loop = i;
	}
	placed = new_array(site->nr_frames, sizeof(*placed));
	next = natives;
	for (size_t i = 0; i < natives; i++) {
		size_t lines = frame_runs_python(&site->frames[i]);

		if (lines && i == last_loop && site->complete)
			lines = site->nr_frames;
		placed[count++] = site->frames[i];
		for (; lines && next < site->nr_frames; lines--)
			placed[count++] = site->frames[next++];
	}
	memcpy(site->frames, placed, count * sizeof(*placed));
	free(placed);
}
