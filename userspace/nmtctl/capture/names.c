// SPDX-License-Identifier: GPL-2.0-only
/* Naming the frames of a profile: each distinct place once, and one binary at a time. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "binary/cache.h"
#include "binary/perfmap.h"
#include "capture/binaries.h"
#include "capture/capture.h"
#include "capture/lines.h"
#include "capture/runtimes.h"
#include "util/alloc.h"
#include "util/progress.h"

/* A report lists this many binaries whose parser failed, and then says that there are more. */
#define MAX_FAILURES_LISTED 8

/* In place of the binary of a Python or Java frame, which comes with its names. */
#define NAMED_BY_MODULE UINT64_MAX

/* One frame of one site. The uses of a place are adjacent once they are sorted. */
struct use {
	uint64_t binary; /* 0 for generated code */
	uint64_t offset; /* of a byte of the call itself */
	size_t order; /* by site, and then by depth */
	struct frame *frame; /* until the inlined frames are added */
	const struct place *place; /* NULL if it has no names */
};

struct namer {
	struct capture *capture;
	struct profile *p;
	const struct nmt_process *process;
	size_t nr_failures;
};

static int compare_uses(const void *a, const void *b)
{
	const struct use *x = a, *y = b;

	return COMPARE(x->binary, y->binary) ?: COMPARE(x->offset, y->offset);
}

static struct use *list_uses(struct profile *p, const struct nmt_image *image, size_t *count)
{
	struct use *uses = NULL;
	size_t order = 0;

	for (size_t i = 0; i < p->nr_sites; i++) {
		const struct nmt_frame *raw = &image->frames[image->sites[i].first_frame];

		for (size_t j = 0; j < p->sites[i].nr_frames; j++, order++)
			*APPEND(uses, *count) = (struct use){
				.binary = raw_frame_is_line(&raw[j]) ? NAMED_BY_MODULE :
								       raw[j].object,
				.offset = raw[j].offset - !(raw[j].flags & NMT_FRAME_EXACT),
				.order = order,
				.frame = &p->sites[i].frames[j],
			};
	}
	if (uses)
		qsort(uses, *count, sizeof(*uses), compare_uses);
	return uses;
}

static bool is_first_use(const struct use *uses, size_t i)
{
	return !i || uses[i].offset != uses[i - 1].offset;
}

static void set_source(struct profile *p, struct frame *frame, const struct source_frame *source)
{
	frame->function = profile_intern(p, source->function);
	frame->file = profile_intern(p, source->file);
	frame->line = source->file ? source->line : UNKNOWN;
}

/* What the binary's frames lack because its parser failed, or NULL. */
static const char *describe_loss(const struct binary *binary)
{
	if (binary->lost[BINARY_TABLE])
		return binary->lost[BINARY_SYMBOLS] ?
			       "its frames have no names and stacks through it may be cut" :
			       "stacks through it may be cut";
	if (binary->lost[BINARY_SYMBOLS])
		return "its frames have no names";
	return binary->lost[BINARY_DEBUG] ? "its frames have no lines and may lack names" : NULL;
}

static void report_loss(struct namer *n, const struct binary *binary)
{
	const char *loss = describe_loss(binary);
	char *text;

	if (!loss || n->nr_failures++ > MAX_FAILURES_LISTED)
		return;
	if (n->nr_failures > MAX_FAILURES_LISTED)
		text = new_string("the parser failed on further binaries too");
	else
		text = new_string("the parser crashed or hung on %s, so %s", binary->path, loss);
	profile_add_degraded(n->p, DEGRADED_PARSER_FAILED, text);
	free(text);
}

static void name_binary_frames(struct namer *n, struct use *uses, size_t count)
{
	struct capture *capture = n->capture;
	const struct naming naming = { n->process->uid, capture->lines, capture->debuginfod };
	struct tracked_binary *tracked =
		binaries_get(&capture->binaries, capture->nmt, uses->binary);
	uint64_t *offsets = NULL;
	size_t nr_offsets = 0;

	if (!tracked)
		return;
	uses->frame->object = profile_intern(n->p, tracked->binary.path);
	uses->frame->build_id = profile_intern(n->p, binary_build_id(&tracked->binary));
	for (size_t i = 0; i < count; i++)
		if (is_first_use(uses, i))
			*APPEND(offsets, nr_offsets) = uses[i].offset;
	progress_step("naming the frames in %s", tracked->binary.path);
	places_name(&tracked->places, &tracked->binary, &naming, offsets, nr_offsets);
	free(offsets);
	for (size_t i = 0; i < count; i++) {
		const struct place *place = places_find(&tracked->places, uses[i].offset);

		uses[i].place = place;
		if (place && is_first_use(uses, i))
			set_source(n->p, uses[i].frame, &place->frames[place->nr_frames - 1]);
	}
	report_loss(n, &tracked->binary);
	runtime_report_unknown(n->p, &tracked->binary);
}

static void name_jit_frames(const struct namer *n, const struct use *uses, size_t count)
{
	int fd = perf_map_open(n->process);
	struct lookups set = {};
	size_t size;
	char *text;

	if (fd < 0)
		return;
	size = lseek(fd, 0, SEEK_END);
	text = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	if (text == MAP_FAILED)
		return;
	for (size_t i = 0; i < count; i++)
		if (is_first_use(uses, i))
			*APPEND(set.all, set.count) = (struct lookup){ .address = uses[i].offset,
								       .context = uses[i].frame };
	perf_map_search(&set, text, size);
	for (size_t i = 0; i < set.count; i++) {
		const struct lookup *found = &set.all[i];
		char *name = found->symbol ? must(strndup(found->symbol, found->length)) : NULL;
		struct frame *frame = found->context;

		frame->function = profile_intern(n->p, name);
		free(name);
	}
	free(set.all);
	munmap(text, size);
}

/* Copy the binary's names from the first use, and each place's from its first, to the others. */
static void spread_names(const struct use *uses, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		const struct frame *last = uses[i - 1].frame;
		struct frame *frame = uses[i].frame;

		frame->object = last->object;
		frame->build_id = last->build_id;
		if (!is_first_use(uses, i)) {
			frame->function = last->function;
			frame->file = last->file;
			frame->line = last->line;
		}
	}
}

/* Undoes the sorting. Each swap puts one use back where it was. */
static void restore_order(struct use *uses, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		while (uses[i].order != i) {
			const struct use use = uses[i];

			uses[i] = uses[use.order];
			uses[use.order] = use;
		}
	}
}

/* Put each inlined call before the frame that holds its code. @uses are the site's, in order. */
static void add_inlined_frames(struct profile *p, struct site *site, const struct use *uses)
{
	struct frame *real = site->frames;
	size_t count = site->nr_frames;

	site->frames = NULL;
	site->nr_frames = 0;
	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; uses[i].place && j + 1 < uses[i].place->nr_frames; j++) {
			struct frame *frame = site_add_frame(site);

			*frame = real[i];
			frame->kind = FRAME_INLINED;
			set_source(p, frame, &uses[i].place->frames[j]);
		}
		if (uses[i].place && uses[i].place->kind != PLACE_NATIVE)
			real[i].kind = FRAME_GO;
		if (!i || !uses[i].place || uses[i].place->kind != PLACE_GO_WRAPPER)
			*site_add_frame(site) = real[i];
	}
	free(real);
}

void name_frames(struct capture *capture, struct profile *p, const struct nmt_image *image)
{
	struct namer namer = { capture, p, image->process, 0 };
	size_t count = 0;
	struct use *uses = list_uses(p, image, &count);

	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && uses[end].binary == uses[first].binary)
			end++;
		if (uses[first].binary == NAMED_BY_MODULE)
			break;
		if (uses[first].binary)
			name_binary_frames(&namer, &uses[first], end - first);
		else
			name_jit_frames(&namer, &uses[first], end - first);
		spread_names(&uses[first], end - first);
	}
	restore_order(uses, count);
	for (size_t i = 0, first = 0; first < count; i++) {
		const struct use *own = &uses[first];

		first += p->sites[i].nr_frames;
		add_inlined_frames(p, &p->sites[i], own);
	}
	free(uses);
	cache_trim();
}
