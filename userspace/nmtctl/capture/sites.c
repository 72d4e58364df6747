// SPDX-License-Identifier: GPL-2.0-only
/* The module's sites as a profile's. */
#include "capture/capture.h"
#include "capture/lines.h"
#include "profile/frame.h"
#include "util/alloc.h"

const char *tag_name(struct profile *p, const struct nmt_image *snapshot, unsigned int tag)
{
	if (!tag || tag >= snapshot->head->counts[NMT_SECTION_TAGS])
		return NULL;
	return profile_intern(p, NAME_OF(snapshot->tags[tag].name));
}

static enum site_kind kind_of(const struct nmt_site_info *raw)
{
	switch (raw->kind) {
	case NMT_SITE_STACK:
		return SITE_STACK;
	case NMT_SITE_BEFORE_ATTACH:
		return SITE_BEFORE_ATTACH;
	case NMT_SITE_EXEC:
		return SITE_EXEC;
	case NMT_SITE_KHUGEPAGED:
		return SITE_KHUGEPAGED;
	default:
		return SITE_NO_STACK;
	}
}

static enum cut_code cut_code_of(const struct nmt_site_info *raw)
{
	if (raw->kind == NMT_SITE_SUMMARY)
		return CUT_SUMMARY_LEVEL;
	if (raw->kind == NMT_SITE_UNKNOWN)
		return CUT_NOT_RECORDED;
	if (raw->kind != NMT_SITE_STACK)
		return CUT_NONE;
	switch (raw->end) {
	case NMT_END_COMPLETE:
		return CUT_NONE;
	case NMT_END_DEPTH:
		return CUT_TOO_DEEP;
	case NMT_END_UNREADABLE:
		return CUT_UNREADABLE;
	case NMT_END_NO_TABLE:
		return CUT_NO_TABLE;
	case NMT_END_NO_RULE:
		return CUT_NO_RULE;
	default:
		return CUT_OTHER;
	}
}

static void add_site(struct profile *p, const struct nmt_image *snapshot,
		     const struct nmt_site_info *raw)
{
	struct site *site = profile_add_site(p, raw->id);

	site->kind = kind_of(raw);
	site->complete = raw->kind == NMT_SITE_STACK && raw->end == NMT_END_COMPLETE;
	site->frame_pointer = raw->flags & NMT_SITE_FRAME_POINTER;
	site->cut_code = cut_code_of(raw);
	site->cut = cut_reasons[site->cut_code].text;
	site->tag = tag_name(p, snapshot, raw->tag);
	site->last_backing = backing_of_kind(raw->last_kind);
	site->usage.peak_reserved = raw->peak_reserved;
	site->usage.peak_committed = raw->peak_committed;
	if (snapshot->process->malloc_source != NMT_MALLOC_OFF) {
		site->usage.malloc = raw->malloc;
		site->usage.malloc_blocks = raw->blocks;
		site->usage.peak_malloc = raw->peak_malloc;
	}
	for (size_t i = 0; i < raw->frames; i++) {
		const struct nmt_frame *raw_frame = &snapshot->frames[raw->first_frame + i];
		struct frame *frame = site_add_frame(site);

		frame->kind = raw_frame->object ? FRAME_NATIVE : FRAME_JIT;
		frame->offset = raw_frame->offset;
	}
}

static bool is_tracker(const struct site *site, size_t i)
{
	return i < site->nr_frames && (frame_is_in(&site->frames[i], "libnmt-malloc.so") ||
				       frame_is_in(&site->frames[i], "libnmt.so"));
}

/* Of the tracker's own frames, keep the one that the program called, such as malloc. */
static bool is_clutter(const struct site *site, size_t i)
{
	const char *function = site->frames[i].function;

	if (!is_tracker(site, i + 1))
		return false;
	return is_tracker(site, i) || (!i && same_name(function, "ioctl")) ||
	       (!i && same_name(function, "syscall"));
}

/* What the program thought it was calling, when it reached this function of the sampler. */
static const char *called_name(const char *handler)
{
	static const char *const names[][2] = {
		{ "sampler_calloc", "calloc" },
		{ "sampler_realloc", "realloc" },
		{ "sampler_new", "operator new" },
		{ "sampler_python_malloc", "PyObject_Malloc" },
		{ "sampler_python_calloc", "PyObject_Calloc" },
		{ "sampler_python_realloc", "PyObject_Realloc" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (same_name(handler, names[i][0]))
			return names[i][1];
	return "malloc";
}

/* A block's stack starts in the sampler, and keeps one frame there. Other stacks only pass through. */
static void hide_sampler(struct profile *p, struct site *site)
{
	size_t kept = 0;

	for (size_t i = 0; i < site->nr_frames; i++) {
		struct frame *frame = &site->frames[i];

		if (!is_sampler(frame->object)) {
			site->frames[kept++] = *frame;
		} else if (!kept && (i + 1 == site->nr_frames || !is_sampler(frame[1].object))) {
			frame->function = profile_intern(p, called_name(frame->function));
			site->frames[kept++] = *frame;
		}
	}
	site->nr_frames = kept;
}

static void hide_tracker(struct profile *p, struct site *site)
{
	size_t kept = 0;

	/* The first release's interposer jumps from malloc to its slow path, and so leaves no frame of its own. */
	for (size_t i = 0; i < site->nr_frames; i++)
		if (same_name(site->frames[i].function, "malloc_closely") && is_tracker(site, i))
			site->frames[i].function = profile_intern(p, "malloc");
	for (size_t i = 0; i < site->nr_frames; i++) {
		const char *function = site->frames[i].function;
		/* The interposer's malloc, where it has called the real one. */
		bool repeat = kept && function && function == site->frames[kept - 1].function &&
			      is_tracker(site, i);

		if (!repeat && !is_clutter(site, i))
			site->frames[kept++] = site->frames[i];
	}
	site->nr_frames = kept;
}

void add_sites(struct capture *capture, struct profile *p, const struct nmt_image *snapshot)
{
	for (size_t i = 0; i < snapshot->head->counts[NMT_SECTION_SITES]; i++)
		add_site(p, snapshot, &snapshot->sites[i]);
	name_lines(p, snapshot);
	name_frames(capture, p, snapshot);
	for (size_t i = 0; i < p->nr_sites; i++) {
		place_lines(&p->sites[i]);
		hide_sampler(p, &p->sites[i]);
		if (snapshot->process->malloc_source != NMT_MALLOC_OFF)
			hide_tracker(p, &p->sites[i]);
	}
}
