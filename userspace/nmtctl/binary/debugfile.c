// SPDX-License-Identifier: GPL-2.0-only
/* Separate debug files, in the places where gdb looks for them. */
#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "binary/object.h"
#include "util/alloc.h"
#include "util/message.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"

struct search {
	enum debug_source source;
	Elf *elf;
	GElf_Word crc; /* identifies the file if there is no build id */
	char *paths[4];
	size_t nr_paths;
};

static bool has_crc(int fd, GElf_Word wanted)
{
	Bytef buffer[64 << 10];
	uLong crc = 0;

	for (ssize_t got; (got = read(fd, buffer, sizeof(buffer))) > 0;)
		crc = crc32_z(crc, buffer, got);
	return crc == wanted;
}

static bool matches(const struct search *search, int fd)
{
	const void *wanted, *found;
	ssize_t size = dwelf_elf_gnu_build_id(search->elf, &wanted);
	Elf *elf;
	bool same;

	if (size <= 0)
		return has_crc(fd, search->crc);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	same = elf && dwelf_elf_gnu_build_id(elf, &found) == size && !memcmp(found, wanted, size) &&
	       (elf_section_typed(elf, SHT_SYMTAB) || elf_section_named(elf, ".debug_line"));
	elf_end(elf);
	return same;
}

static bool fetch_debug_file(int out, void *context)
{
	const struct search *search = context;
	struct stat st;

	for (enum root root = search->source == DEBUG_OWNER ? ROOT_OWNER : ROOT_HOST;
	     root <= ROOT_HOST; root++) {
		for (size_t i = 0; i < search->nr_paths; i++) {
			int fd = fetch_open(root, search->paths[i], &st);

			if (fd >= 0 && matches(search, fd))
				return extract_write(out, read_descriptor, &fd, st.st_size);
		}
	}
	return false;
}

/* Takes over @path. */
static void add_path(struct search *search, char *path)
{
	if (search->source == DEBUG_OWNER ||
	    (!strncmp(path, DEBUG_DIRECTORY "/", sizeof(DEBUG_DIRECTORY)) && !access(path, F_OK)))
		search->paths[search->nr_paths++] = path;
	else
		free(path);
}

static void add_linked_paths(struct search *search, const char *path)
{
	const char *link = dwelf_elf_gnu_debuglink(search->elf, &search->crc), *directory;
	char *copy;

	if (!link || strchr(link, '/'))
		return;
	copy = must(strdup(path));
	directory = dirname(copy);
	add_path(search, new_string("%s/%s", directory, link));
	add_path(search, new_string("%s/.debug/%s", directory, link));
	add_path(search, new_string(DEBUG_DIRECTORY "%s/%s", directory, link));
	free(copy);
}

static int search_files(struct object *object, const char *id, enum debug_source source)
{
	struct search search = { .source = source, .elf = object_elf(object) };
	struct owner owner = object_owner(object);
	int fd;

	if (id)
		add_path(&search,
			 new_string(DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", id, id + 2));
	add_linked_paths(&search, object->path);
	fd = search.nr_paths ? fetch(&owner, fetch_debug_file, &search) : -1;
	for (size_t i = 0; i < search.nr_paths; i++)
		free(search.paths[i]);
	return fd;
}

/* Loaded on request: with libcurl behind it, it would slow the start of every command. */
static int ask_debuginfod(const char *id)
{
	static int (*find)(void *client, const char *id, int size, char **path);
	static void *client;
	static bool tried;

	if (!tried) {
		void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
		void *(*begin)(void) = library ? dlsym(library, "debuginfod_begin") : NULL;

		tried = true;
		find = library ? dlsym(library, "debuginfod_find_debuginfo") : NULL;
		client = begin && find ? begin() : NULL;
		if (!client)
			note("--debuginfod needs libdebuginfod.so.1; install libdebuginfod1");
		else if (!getenv("DEBUGINFOD_URLS"))
			note("--debuginfod has no server to ask; name one in DEBUGINFOD_URLS");
	}
	return client ? find(client, id, 0, NULL) : -1;
}

static int download(const char *id)
{
	int fd = id ? ask_debuginfod(id) : -1, out;

	if (fd < 0)
		return -1;
	out = memfd_create("nmt", MFD_CLOEXEC);
	if (out >= 0 && !extract_write(out, read_descriptor, &fd, lseek(fd, 0, SEEK_END))) {
		close(out);
		out = -1;
	}
	close(fd);
	return out;
}

int debug_file_find(struct object *object, enum debug_source source)
{
	char *id = object_build_id(object);
	int fd = source == DEBUG_SERVER ? download(id) : search_files(object, id, source);

	free(id);
	return fd;
}
