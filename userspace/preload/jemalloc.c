// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * jemalloc's own interface, whose blocks programs mix freely with malloc's. They detect jemalloc by
 * these names, so the interposer must not export them. Where jemalloc is the allocator, it rebinds
 * the references of the binaries that the program starts with.
 */
#include <dlfcn.h>
#include <errno.h>

#include "next.h"
#include "rebind.h"
#include "track.h"

static struct {
	void *(*mallocx)(size_t size, int flags);
	void *(*rallocx)(void *block, size_t size, int flags);
	size_t (*xallocx)(void *block, size_t size, size_t extra, int flags);
	void (*dallocx)(void *block, int flags);
	void (*sdallocx)(void *block, size_t size, int flags);
} jemalloc;

static void *mallocx(size_t size, int flags)
{
	size_t mark = track_begin();

	return track_allocated(mark, jemalloc.mallocx(size, flags), size);
}

static void *rallocx(void *old, size_t size, int flags)
{
	bool known = track_may_know(old) && track_resize_begin(old);
	size_t mark = track_begin();
	void *block = jemalloc.rallocx(old, size, flags);

	return known ? track_resized(mark, old, block, size) : track_allocated(mark, block, size);
}

/* Resizes in place, to between @size and @size + @extra if it can, and returns the usable size. */
static size_t xallocx(void *block, size_t size, size_t extra, int flags)
{
	size_t usable = jemalloc.xallocx(block, size, extra, flags);

	if (usable >= size) {
		track_free_begin(block);
		track_free_end();
		track_allocated(track_begin(), block,
				usable - size < extra ? usable : size + extra);
	}
	return usable;
}

static void dallocx(void *block, int flags)
{
	if (track_may_know(block))
		track_free_begin(block);
	jemalloc.dallocx(block, flags);
	track_free_end();
}

static void sdallocx(void *block, size_t size, int flags)
{
	if (track_may_know(block))
		track_free_begin(block);
	jemalloc.sdallocx(block, size, flags);
	track_free_end();
}

#define FIND(name) \
	(jemalloc.name = dlsym(RTLD_NEXT, #name), same_object(jemalloc.name, next.malloc))

static __attribute__((constructor)) void wrap_jemalloc(void)
{
	static const struct binding bindings[] = {
		{ "mallocx", mallocx }, { "rallocx", rallocx },	  { "xallocx", xallocx },
		{ "dallocx", dallocx }, { "sdallocx", sdallocx },
	};
	int saved_errno = errno;

	if (next_ready() && FIND(mallocx) && FIND(rallocx) && FIND(xallocx) && FIND(dallocx) &&
	    FIND(sdallocx) && !rebind(bindings, sizeof(bindings) / sizeof(bindings[0])))
		track_missed();
	/* A look-up that succeeds drops the error of one that failed. */
	(void)!dlsym(RTLD_DEFAULT, "malloc");
	errno = saved_errno;
}
