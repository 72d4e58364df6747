// SPDX-License-Identifier: GPL-2.0-only
/* A copy of each overlay's descriptor stays open. Its memfd is not mapped, and so is not resident. */
#include <string.h>
#include <sys/mman.h>

#include "requests.h"

#define SURFACE (512 << 10)
#define PREVIEW 100000

static void *volatile previews[16];

static NOINLINE int surface_new(void)
{
	const int fd = memfd_create("surface", MFD_CLOEXEC);
	void *pixels;

	if (fd < 0 || ftruncate(fd, SURFACE))
		abort();
	pixels = mmap(NULL, SURFACE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (pixels == MAP_FAILED)
		abort();
	munmap(memset(pixels, 1, SURFACE), SURFACE);
	return fd;
}

static NOINLINE void draw_cursor(void)
{
	close(surface_new());
}

static NOINLINE void draw_overlay(void)
{
	const int fd = surface_new();

	if (dup(fd) < 0)
		abort();
	close(fd);
}

static NOINLINE void preview(long id)
{
	free(previews[id % 16]);
	previews[id % 16] = memset(malloc(PREVIEW), 1, PREVIEW);
}

int main(void)
{
	for (long id = 0; next_request(); id++) {
		draw_cursor();
		draw_overlay();
		preview(id);
	}
	return 0;
}
