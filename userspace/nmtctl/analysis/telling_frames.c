// SPDX-License-Identifier: GPL-2.0-only
/*
 * Choosing the frames that tell a reader who is responsible. The others are plumbing: the way in
 * which the allocator or the C library gets memory, the containers of the language's standard
 * library, the way in which a thread starts, and the native code that runs Python or Java frames.
 */
#include <stdlib.h>
#include <string.h>

#include "analysis/derive.h"
#include "analysis/line_origins.h"
#include "profile/frame.h"
#include "util/alloc.h"
#include "util/allocator_names.h"
#include "util/glob.h"
#include "util/idmap.h"

#define ALLOCATOR_DEPTH 32 /* how far out an allocator's entry point can be */

static const char *const libc_objects[] = { "libc.so*", "libc-2.*", "libpthread*", "ld-musl*" };
static const char *const plumbing_objects[] = { "ld-linux*", "ld-2.*", "libnmt*" };

/* Runtimes' thin covers for the entry points, and the frames that start every thread. */
static const char *const plumbing_functions[] = {
	"PyObject_@(M|C|Re)alloc",
	"os::*_memory*",
	"os::malloc",
	"os::realloc",
	"AllocateHeap",
	"ReservedSpace::*",
	"v8::base::OS::*",
	"__rust_*alloc*",
	"__rdl_*alloc*",
	"_start",
	"__libc_start_*",
	"start_thread",
	"clone",
	"clone3",
	"__clone*",
	"libc_start_main_stage2",
};

/* These touch most pages, and say nothing about whose they are. */
static const char *const copying_functions[] = {
	"*(_)?(w)mem@(set|cpy|move|pcpy)?(_*)",
	"*(_)@(bzero|bcopy|explicit_bzero|st[rp]?(n)cpy|str?(n)cat)?(_*)",
	"runtime.@(memclr*|memmove|duff*)",
};

/*
 * The standard libraries of C++ and Rust are mostly compiled into the program, so only names tell.
 * A C++ program may well have a namespace called core or alloc, so Rust's modules are spelt out.
 */
static const char *const standard_objects[] = { "libstdc++.so*", "libc++.so*" };
static const char *const standard_functions[] = {
	"?(<)@(std|__gnu_cxx|hashbrown)::*",
	"?(<)alloc::@(alloc|borrow|boxed|collections|fmt|raw_vec|rc|slice|str|string|sync|vec)::*",
	"?(<)core::@(array|clone|convert|fmt|future|iter|mem|ops|option|panic|ptr|result|slice|str)::*",
	"<* as alloc::*",
	"__gthread_*",
};

/* With only line tables, an inlined function has no namespace in its name, but it has a file. */
static const char *const standard_files[] = { "*/include/c++/*", "/rustc/*" };

static const char *const system_objects[] = { "/lib*", "/usr/lib*", "/usr/local/lib*" };

/* These say how memory was got, but not who wanted it: runtimes, and covers such as xmalloc. */
static const char *const library_functions[] = {
	"@(java|javax|jdk|sun|runtime).*",  "Interpreter",    "StubRoutines*", "Builtin[s:]*",
	"*@([mMc]alloc|[rR]ealloc|strdup)", "[a-z]alloc?(0)",
};

/* Go's runtime and its ways to the kernel and to C; then the rest of its standard library. */
static const char *const go_plumbing[] = {
	"@(runtime|syscall|internal)[./]*",
	"golang.org/x/sys/unix.*",
	"*._Cfunc_*",
	"?(*.)_cgo@(_|exp_)*",
	"x_cgo_*",
	"crosscall*",
	"threadentry",
};
static const char *const go_standard[] = {
	"@(archive|bufio|bytes|compress|container|context|crypto|database|encoding|errors)[./]*",
	"@(fmt|hash|html|image|io|iter|log|maps|math|mime|net|os|path|reflect|regexp)[./]*",
	"@(slices|sort|strconv|strings|sync|text|time|unicode|unique|vendor)[./]*",
};

struct frame_traits {
	bool is_entry_point; /* the program calls it to map or allocate */
	bool is_plumbing;
	bool is_standard; /* it is in the standard library of C++ or Rust, or only copies */
	bool in_libc;
	enum frame_origin origin;
	const struct site *shown_in; /* the last site whose short stack has this function */
};

/* The traits of each function are worked out once. */
struct marker {
	const char *exe;
	struct idmap seen;
	struct frame_traits *known;
	size_t nr_known;
};

static bool matches_any(const char *name, const char *const *globs, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (glob_matches(globs[i], name))
			return true;
	return false;
}

#define MATCHES(name, globs) matches_any(name, globs, ARRAY_SIZE(globs))

/* A file that is replaced gets " (deleted)" after its path, perhaps in only one of the two. */
static bool is_same_file(const char *a, const char *b)
{
	while (*a && *a == *b) {
		a++;
		b++;
	}
	return (!*a || !*b) && (*a == *b || !strcmp(*a ? a : b, " (deleted)"));
}

static bool is_go(const struct frame *frame)
{
	return frame->kind == FRAME_GO ||
	       (frame->kind == FRAME_INLINED && frame->file && glob_matches("*.go", frame->file));
}

static enum frame_origin origin_of(const struct marker *m, const struct frame *frame,
				   const char *name)
{
	if (MATCHES(name, library_functions))
		return ORIGIN_LIBRARY;
	/* A Go program holds all its libraries. The path of another module's file has a version. */
	if (is_go(frame) && MATCHES(name, go_standard))
		return ORIGIN_LIBRARY;
	if (is_go(frame) && frame->file && strstr(frame->file, "@v"))
		return ORIGIN_BUNDLED;
	if (!frame->object)
		return frame->function ? ORIGIN_PROGRAM : ORIGIN_LIBRARY;
	if (m->exe && is_same_file(frame->object, m->exe))
		return ORIGIN_PROGRAM;
	return MATCHES(frame->object, system_objects) ? ORIGIN_LIBRARY : ORIGIN_BUNDLED;
}

/* Other frames have a file only in some reports, and must read the same in all. */
static const char *constant_file(const struct frame *frame)
{
	return frame->kind == FRAME_INLINED || frame_is_line(frame) ? frame->file : NULL;
}

static struct frame_traits work_out_traits(const struct marker *m, const struct frame *frame)
{
	const char *object = frame->object ? basename(frame->object) : "";
	char *name = frame_brief(frame);
	const struct allocator_function *function = allocator_function(name);
	struct frame_traits traits = {
		.is_entry_point = function && function->role != ROLE_RELEASES,
		.is_standard = MATCHES(object, standard_objects) ||
			       MATCHES(name, standard_functions) ||
			       (frame->object && MATCHES(name, copying_functions)) ||
			       MATCHES(constant_file(frame) ?: "", standard_files),
		.in_libc = MATCHES(object, libc_objects),
		.origin = origin_of(m, frame, name),
	};

	traits.is_plumbing = traits.in_libc || traits.is_standard ||
			     MATCHES(object, plumbing_objects) || allocator_is_library(object) ||
			     MATCHES(name, plumbing_functions) || MATCHES(name, go_plumbing);
	if (traits.is_plumbing)
		traits.origin = ORIGIN_LIBRARY;
	free(name);
	return traits;
}

/* Equal names are one string in a profile, so their addresses can be the key. */
static struct frame_traits *traits_of(struct marker *m, const struct frame *frame)
{
	size_t index =
		idmap_index(&m->seen, ID_KEY((uintptr_t)frame->function, (uintptr_t)frame->object,
					     (uintptr_t)constant_file(frame)));

	if (index == m->nr_known && frame_is_line(frame))
		*APPEND(m->known, m->nr_known) =
			(struct frame_traits){ .origin = line_origin(frame) };
	else if (index == m->nr_known)
		*APPEND(m->known, m->nr_known) = work_out_traits(m, frame);
	return &m->known[index];
}

/* The frame after the outermost entry point, or 0. */
static size_t find_entry_caller(struct marker *m, const struct site *site)
{
	size_t caller = 0;

	for (size_t i = 0, depth = 0; i < site->nr_frames && depth < ALLOCATOR_DEPTH; i++) {
		if (traits_of(m, &site->frames[i])->is_entry_point)
			caller = i + 1;
		depth += site->frames[i].kind != FRAME_INLINED;
	}
	return caller;
}

static size_t find_first_telling(struct marker *m, const struct site *site)
{
	size_t inner = find_entry_caller(m, site), first = inner, service;

	while (first < site->nr_frames && traits_of(m, &site->frames[first])->is_plumbing)
		first++;
	if (first == site->nr_frames)
		return inner < first || !inner ? inner : inner - 1;
	/* The call into the C library is worth naming: pthread_create, dlopen, strdup. */
	service = first;
	while (service > inner && traits_of(m, &site->frames[service - 1])->is_standard)
		service--;
	if (service > inner && site->frames[service - 1].function &&
	    traits_of(m, &site->frames[service - 1])->in_libc)
		return service - 1;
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

/* The native frames that only run a stack's Python or Java frames, and so say nothing beside them. */
struct machinery {
	const char *interpreter; /* the object of Python's */
	const struct frame *first_java;
};

static struct machinery find_machinery(const struct site *site)
{
	struct machinery machinery = {};
	bool has_python = false;

	for (size_t i = site->nr_frames; i--;) {
		const struct frame *frame = &site->frames[i];

		if (frame->kind == FRAME_JAVA)
			machinery.first_java = frame;
		else if (frame->kind == FRAME_PYTHON)
			has_python = true;
		else if (has_python && !machinery.interpreter && frame_runs_python(frame))
			machinery.interpreter = frame->object;
	}
	return machinery;
}

static bool is_machinery(const struct machinery *machinery, const struct frame *frame)
{
	if (machinery->interpreter && frame->object == machinery->interpreter)
		return true;
	return machinery->first_java && frame > machinery->first_java &&
	       (frame_is_in(frame, "libjvm.so") || frame_is_in(frame, "libjli.so"));
}

/* A Python function is often long and its name short, so the one nearest the program gets its line. */
static void choose_shown_line(struct site *site)
{
	struct frame *best = NULL;

	for (size_t i = 0; i < site->nr_frames; i++) {
		struct frame *frame = &site->frames[i];

		frame->shows_line = false;
		if (frame->kind == FRAME_PYTHON && frame->telling &&
		    (!best || frame->origin > best->origin))
			best = frame;
	}
	if (best)
		best->shows_line = true;
}

static void mark_site(struct marker *m, struct site *site)
{
	const struct machinery machinery = find_machinery(site);
	size_t at = find_first_telling(m, site), end = site->nr_frames;
	bool is_first = true;

	while (at + 1 < end && is_machinery(&machinery, &site->frames[at]))
		at++;
	site->first_telling = at;
	/* The program's entry point calls the C library, and often has no name. */
	if (site->complete && end > at + 2 && !site->frames[end - 1].function &&
	    traits_of(m, &site->frames[end - 2])->is_plumbing)
		end--;
	while (site->complete && end > at + 1 &&
	       (traits_of(m, &site->frames[end - 1])->is_plumbing ||
		is_machinery(&machinery, &site->frames[end - 1])))
		end--;
	for (; at < end; is_first = false) {
		struct frame *frame = &site->frames[find_next_telling(site, at, end, &at)];
		struct frame_traits *traits = traits_of(m, frame);

		/* A function that calls itself, also by way of others, is shown once. */
		frame->telling = is_first || (!traits->is_standard && traits->shown_in != site &&
					      !is_machinery(&machinery, frame));
		frame->origin = traits->origin;
		if (frame->function)
			traits->shown_in = site;
	}
	choose_shown_line(site);
}

void mark_telling_frames(struct profile *p)
{
	struct marker marker = { .exe = p->process.exe };

	for (size_t i = 0; i < p->nr_sites; i++)
		mark_site(&marker, &p->sites[i]);
	idmap_clear(&marker.seen);
	free(marker.known);
}
