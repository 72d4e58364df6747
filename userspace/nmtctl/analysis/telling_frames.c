// SPDX-License-Identifier: GPL-2.0-only
/*
 * Choosing the frames that tell a reader who is responsible. The others are plumbing: the way in
 * which the allocator or the C library gets memory, and the way in which a thread starts.
 */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/derive.h"
#include "profile/frame.h"
#include "util/alloc.h"
#include "util/allocator_names.h"
#include "util/idmap.h"

#define ALLOCATOR_DEPTH 32 /* how far out an allocator's entry point can be */

static const char *const libc_objects[] = { "libc.so*", "libc-2.*", "libpthread*", "ld-musl*" };
static const char *const plumbing_objects[] = { "ld-linux*", "ld-2.*", "libnmt*" };

/* Runtimes' thin covers for the entry points, and the frames that start every thread. */
static const char *const plumbing_functions[] = {
	"os::*_memory*",
	"os::malloc",
	"os::realloc",
	"AllocateHeap",
	"ReservedSpace::*",
	"v8::base::OS::*",
	"__gnu_cxx::new_allocator*",
	"std::__new_allocator*",
	"__rust_*alloc*",
	"__rdl_*alloc*",
	"_start",
	"__libc_start_*",
	"start_thread",
	"clone",
	"clone3",
	"__clone*",
};

struct frame_traits {
	bool is_entry_point; /* the program calls it to map or allocate */
	bool is_plumbing;
	bool is_libc_service; /* a call that is worth naming: pthread_create, dlopen, strdup */
};

/* The traits of each pair of function and object are worked out once. */
struct marker {
	struct idmap seen;
	struct frame_traits *known;
	size_t nr_known;
};

static bool matches_any(const char *name, const char *const *globs, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!fnmatch(globs[i], name, 0))
			return true;
	return false;
}

#define MATCHES(name, globs) matches_any(name, globs, ARRAY_SIZE(globs))

static struct frame_traits work_out_traits(const struct frame *frame)
{
	const char *object = frame->object ? basename(frame->object) : "";
	char *name = frame_brief(frame);
	const struct allocator_function *function = allocator_function(name);
	bool in_libc = MATCHES(object, libc_objects);
	struct frame_traits traits = {
		.is_entry_point = function && function->role != ROLE_RELEASES,
		.is_plumbing = in_libc || MATCHES(object, plumbing_objects) ||
			       allocator_is_library(object) || MATCHES(name, plumbing_functions),
		.is_libc_service = in_libc && frame->function,
	};

	free(name);
	return traits;
}

/* Equal names are one string in a profile, so their addresses can be the key. */
static struct frame_traits traits_of(struct marker *m, const struct frame *frame)
{
	size_t index = idmap_index(&m->seen, ID_KEY((uintptr_t)frame->function, (uintptr_t)frame->object));

	if (index == m->nr_known)
		*APPEND(m->known, m->nr_known) = work_out_traits(frame);
	return m->known[index];
}

static size_t find_first_telling(struct marker *m, const struct site *site)
{
	size_t inner = 0, first;

	for (size_t i = 0; i < site->nr_frames && i < ALLOCATOR_DEPTH; i++)
		if (traits_of(m, &site->frames[i]).is_entry_point)
			inner = i + 1;
	first = inner;
	while (first < site->nr_frames && traits_of(m, &site->frames[first]).is_plumbing)
		first++;
	if (first == site->nr_frames)
		return inner < first || !inner ? inner : inner - 1;
	if (first > inner && traits_of(m, &site->frames[first - 1]).is_libc_service)
		return first - 1;
	return first;
}

/*
 * Returns the next telling frame from @at on, and sets @next to where the search goes on. Stripped
 * libraries name only what they export. So of unnamed frames in a row in one object, none is kept
 * if a named frame of that object follows, and otherwise the first is.
 */
static size_t find_next_telling(const struct site *site, size_t at, size_t end, size_t *next)
{
	const struct frame *frames = site->frames;
	size_t i = at;

	while (i < end && !frames[i].function && same_name(frames[i].object, frames[at].object))
		i++;
	if (i < end && same_name(frames[i].object, frames[at].object)) {
		*next = i + 1;
		return i;
	}
	*next = i;
	return at;
}

static void mark_site(struct marker *m, struct site *site)
{
	size_t at = find_first_telling(m, site), end = site->nr_frames;
	const struct frame *last = NULL;

	site->first_telling = at;
	while (site->complete && end > at + 1 && traits_of(m, &site->frames[end - 1]).is_plumbing)
		end--;
	while (at < end) {
		struct frame *frame = &site->frames[find_next_telling(site, at, end, &at)];

		/* A function that calls itself is shown once. */
		frame->telling = !last || !frame->function || !same_name(frame->function, last->function);
		last = frame;
	}
}

void mark_telling_frames(struct profile *p)
{
	struct marker marker = {};

	for (size_t i = 0; i < p->nr_sites; i++)
		mark_site(&marker, &p->sites[i]);
	idmap_clear(&marker.seen);
	free(marker.known);
}
