// SPDX-License-Identifier: GPL-2.0-only
/* Naming the frames of a profile: each distinct place once, and one object at a time. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "binary/cache.h"
#include "capture/capture.h"
#include "binary/object.h"
#include "binary/symbols.h"
#include "util/alloc.h"
#include "util/boot.h"

#define MAX_PERF_MAP (64L << 20)

/* One frame of one site. The uses of a place are adjacent once they are sorted. */
struct use {
	uint32_t object;
	uint64_t offset; /* of a byte of the call itself */
	struct frame *frame;
};

struct namer {
	struct capture *capture;
	struct profile *p;
	const struct nmt_process *process;
};

static int compare_uses(const void *a, const void *b)
{
	const struct use *x = a, *y = b;

	return COMPARE(x->object, y->object) ?: COMPARE(x->offset, y->offset);
}

static struct use *list_uses(struct profile *p, const struct nmt_image *image, size_t *count)
{
	struct use *uses = NULL;

	for (size_t i = 0; i < p->nr_sites; i++) {
		const struct nmt_frame *raw = &image->frames[image->sites[i].first_frame];

		for (size_t j = 0; j < p->sites[i].nr_frames; j++)
			*APPEND(uses, *count) = (struct use){
				raw[j].object,
				raw[j].offset - !(raw[j].flags & NMT_FRAME_EXACT),
				&p->sites[i].frames[j],
			};
	}
	if (uses)
		qsort(uses, *count, sizeof(*uses), compare_uses);
	return uses;
}

/* A lookup for the first use of each place. Without @elf, offsets are addresses. */
static struct lookups plan_lookups(const struct use *uses, size_t count, Elf *elf)
{
	struct lookups set = {};

	for (size_t i = 0; i < count; i++) {
		struct lookup lookup = { .address = uses[i].offset, .context = uses[i].frame };

		if ((!i || uses[i].offset != uses[i - 1].offset) &&
		    (!elf || elf_address(elf, uses[i].offset, &lookup.address)))
			*APPEND(set.all, set.count) = lookup;
	}
	lookups_sort(&set);
	return set;
}

static struct object *find_object(struct capture *capture, uint32_t id)
{
	struct object *object;

	for (size_t i = 0; i < capture->nr_objects; i++)
		if (capture->objects[i]->info.object == id)
			return capture->objects[i];
	object = object_open(capture->nmt, id);
	if (object) {
		capture->objects = must(reallocarray(capture->objects, capture->nr_objects + 1,
						     sizeof(struct object *)));
		capture->objects[capture->nr_objects++] = object;
	}
	return object;
}

static void search_object(const struct namer *n, struct object *object, struct lookups *set)
{
	Elf *elf = object_elf(object), *debug = NULL;

	if (!elf_section_typed(elf, SHT_SYMTAB))
		debug = object_debug_elf(object, n->process->uid, n->capture->debuginfod);
	find_symbols(set, elf_section_typed(debug, SHT_SYMTAB) ? debug : elf);
	if (n->capture->lines)
		find_lines(set, object_dwarf(object, n->process->uid, n->capture->debuginfod));
}

static void name_object_frames(const struct namer *n, const struct use *uses, size_t count)
{
	struct object *object = find_object(n->capture, uses->object);
	char name[MAX_SYMBOL], *id;
	struct lookups set;

	if (!object)
		return;
	id = object_build_id(object);
	uses->frame->object = profile_intern(n->p, object->path);
	uses->frame->build_id = profile_intern(n->p, id);
	free(id);
	if (!object_elf(object))
		return;
	set = plan_lookups(uses, count, object_elf(object));
	search_object(n, object, &set);
	for (size_t i = 0; i < set.count; i++) {
		const struct lookup *found = &set.all[i];
		struct frame *frame = found->context;

		if (found->symbol) {
			symbol_name(name, found->symbol, found->length);
			frame->function = profile_intern(n->p, name);
		}
		frame->file = profile_intern(n->p, found->file);
		frame->line = found->file ? (uint64_t)found->line : UNKNOWN;
	}
	free(set.all);
}

struct perf_map_tail {
	int fd;
	off_t start;
};

static ssize_t read_tail(void *source, void *buffer, size_t size, uint64_t offset)
{
	const struct perf_map_tail *tail = source;

	return pread(tail->fd, buffer, size, tail->start + (off_t)offset);
}

/* Of a map past the limit, the newest part. Anyone can create files in /tmp: check whose it is. */
static bool fetch_perf_map(int out, void *context)
{
	const struct nmt_process *process = context;
	struct perf_map_tail tail;
	struct stat st;
	char path[32];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", process->inner_pid);
	tail.fd = fetch_open(process->state == NMT_STATE_LIVE ? ROOT_OWNER : ROOT_HOST, path, &st);
	if (tail.fd < 0 || (st.st_uid && st.st_uid != process->uid))
		return false;
	tail.start = st.st_size > MAX_PERF_MAP ? st.st_size - MAX_PERF_MAP : 0;
	return copy_range(out, read_tail, &tail, 0, st.st_size - tail.start);
}

static int open_perf_map(const struct nmt_process *process)
{
	bool live = process->state == NMT_STATE_LIVE;
	struct owner owner = { live ? process->pid : 0, process->uid };
	char *key = new_string("%s-%llx-%llx-%x.map", this_boot(), process->id, process->started_at,
			       process->execs);
	int fd = -1;

	/* The /tmp of an ended process can be this one only if it shared this pid namespace. */
	if (live || process->pid == process->inner_pid)
		fd = fetch(&owner, fetch_perf_map, (void *)process);
	if (fd >= 0)
		cache_replace(key, fd);
	else
		fd = cache_open(key);
	free(key);
	return fd;
}

static void name_jit_frames(const struct namer *n, const struct use *uses, size_t count)
{
	int fd = open_perf_map(n->process);
	struct lookups set;
	size_t size;
	char *text;

	if (fd < 0)
		return;
	size = lseek(fd, 0, SEEK_END);
	text = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	if (text == MAP_FAILED)
		return;
	set = plan_lookups(uses, count, NULL);
	find_in_perf_map(&set, text, size);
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

/* The first use has the object's names, and the first of each place has the place's. */
static void spread_names(const struct use *uses, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		const struct frame *last = uses[i - 1].frame;
		struct frame *frame = uses[i].frame;

		frame->object = last->object;
		frame->build_id = last->build_id;
		if (uses[i].offset == uses[i - 1].offset) {
			frame->function = last->function;
			frame->file = last->file;
			frame->line = last->line;
		}
	}
}

void name_frames(struct capture *capture, struct profile *p, const struct nmt_image *image)
{
	const struct namer namer = { capture, p, image->process };
	size_t count = 0;
	struct use *uses = list_uses(p, image, &count);

	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && uses[end].object == uses[first].object)
			end++;
		if (uses[first].object)
			name_object_frames(&namer, &uses[first], end - first);
		else
			name_jit_frames(&namer, &uses[first], end - first);
		spread_names(&uses[first], end - first);
	}
	free(uses);
	cache_trim();
}
