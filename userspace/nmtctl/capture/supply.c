// SPDX-License-Identifier: GPL-2.0-only
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "binary/cache.h"
#include "binary/object.h"
#include "capture/supply.h"
#include "binary/table.h"
#include "util/message.h"

/* A process that maps new files without end must not keep a command from its report. */
#define MAX_OBJECTS_AT_ONCE 16384

static void set_build_id(struct nmt_table_load *load, Elf *elf)
{
	const void *id;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &id);

	if (size > 0 && size <= NMT_BUILD_ID_SIZE) {
		memcpy(load->build_id, id, size);
		load->build_id_size = size;
	}
}

static void load_table(struct object *object)
{
	struct nmt_table_load load = { .size = sizeof(load), .object = object->info.object };
	struct table table = {};
	int err;

	if (!object_read(object)) {
		load.flags = NMT_TABLE_UNREADABLE;
	} else if (object_elf(object)) {
		table = table_compile(object_elf(object));
		set_build_id(&load, object_elf(object));
	}
	load.rows = (struct nmt_array){ (uintptr_t)table.rows, table.count, sizeof(*table.rows) };
	err = nmt_load_table(object->nmt, &load);
	if (err == -ENOSPC)
		note("no room for the unwind table of %s, so its stacks may be cut; raise /sys/module/nmt/parameters/max_table_kb",
		     object->path);
	else if (err && err != -EEXIST && err != -ENOENT)
		note("the module refused the unwind table of %s: %s", object->path, strerror(-err));
	free(table.rows);
}

static void supply(struct nmt *nmt, uint32_t id)
{
	struct object *object = object_open(nmt, id);

	if (object && !(object->info.flags & NMT_OBJECT_HAS_TABLE)) {
		load_table(object);
		/* Into the cache, while the process and its files are still there. */
		object_debug_elf(object, object->info.uid, false);
	}
	object_close(object);
}

static void supply_wanted(struct nmt *nmt, uint32_t flags, unsigned int timeout_ms)
{
	uint32_t last = 0;

	for (int i = 0; i < MAX_OBJECTS_AT_ONCE; i++) {
		struct nmt_object_info info = {
			.size = sizeof(info),
			.flags = flags,
			.find = NMT_OBJECT_WANTED,
			.object = last,
			.timeout_ms = last ? 0 : timeout_ms,
		};

		if (nmt_get_object(nmt, &info))
			break;
		last = info.object;
		supply(nmt, last);
	}
	cache_trim();
}

void supply_tables(struct nmt *nmt)
{
	supply_wanted(nmt, 0, 0);
}

void serve_tables(struct nmt *nmt, unsigned int timeout_ms)
{
	supply_wanted(nmt, NMT_OBJECT_SERVE, timeout_ms);
}

static void supply_mapped(struct nmt *nmt, const void *address)
{
	struct nmt_object_info info = {
		.size = sizeof(info),
		.flags = NMT_OBJECT_SERVE,
		.find = NMT_OBJECT_ADDRESS,
		.address = (uintptr_t)address,
	};

	if (!nmt_get_object(nmt, &info))
		supply(nmt, info.object);
}

/* If @interpreter is not NULL, it has PATH_MAX zeros, and gets the path that the file asks for. */
static void supply_file(struct nmt *nmt, const char *path, char *interpreter)
{
	GElf_Phdr segment;
	struct stat st;
	void *page;
	Elf *elf;
	int fd;

	if (stat(path, &st) || !S_ISREG(st.st_mode))
		return;
	fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return;
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	page = elf_kind(elf) == ELF_K_ELF ? mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0) :
					    MAP_FAILED;
	if (page != MAP_FAILED) {
		supply_mapped(nmt, page);
		munmap(page, 1);
	}
	if (interpreter && elf_segment_typed(elf, PT_INTERP, &segment) &&
	    pread(fd, interpreter, PATH_MAX - 1, (off_t)segment.p_offset) < 0)
		*interpreter = '\0';
	elf_end(elf);
	close(fd);
}

void supply_program(struct nmt *nmt, const char *path)
{
	char interpreter[PATH_MAX] = "";

	supply_file(nmt, path, interpreter);
	/* The program chose this path. One outside the system's libraries can wait for the exec. */
	if (!strncmp(interpreter, "/lib", 4) && !strstr(interpreter, ".."))
		supply_file(nmt, interpreter, NULL);
	/* Most programs use the same C library as this one. */
	supply_mapped(nmt, munmap);
}
