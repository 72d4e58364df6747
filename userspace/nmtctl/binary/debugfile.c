// SPDX-License-Identifier: GPL-2.0-only
#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "binary/debugfile.h"
#include "binary/elf.h"
#include "util/alloc.h"
#include "util/message.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"

struct debug_search {
	const struct debug_request *request;
	enum debug_source source;
	const char *build_id; /* in hexadecimal, or NULL */
	char *paths[MAX_CHILD_INPUTS / 2]; /* each is tried in two roots */
	size_t nr_paths;
};

static bool file_has_crc(int fd, GElf_Word wanted)
{
	Bytef buffer[64 << 10];
	uLong crc = 0;

	for (ssize_t got; (got = read(fd, buffer, sizeof(buffer))) > 0;)
		crc = crc32_z(crc, buffer, got);
	return crc == wanted;
}

/* A debug file is known by its build id or, failing that, by the debug link's checksum. */
static bool debug_file_matches(int fd, const struct debug_request *wanted)
{
	const void *id;
	Elf *elf;
	bool same;

	if (!wanted->build_id->size)
		return file_has_crc(fd, wanted->crc);
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	same = elf && dwelf_elf_gnu_build_id(elf, &id) == wanted->build_id->size &&
	       !memcmp(id, wanted->build_id->bytes, wanted->build_id->size) &&
	       (wanted->shared || wanted->is_binary || elf_section_typed(elf, SHT_SYMTAB) ||
		elf_section_named(elf, ".debug_line"));
	elf_end(elf);
	return same;
}

static bool open_candidates(struct child_inputs *inputs, const void *context)
{
	const struct debug_search *search = context;
	struct stat st;

	if (!owner_become(&search->request->owner))
		return false;
	for (enum root root = search->source == DEBUG_OWNER ? ROOT_OWNER : ROOT_HOST;
	     root <= ROOT_HOST; root++) {
		for (size_t i = 0; i < search->nr_paths; i++) {
			int fd = owner_open(root, search->paths[i], &st);

			if (fd >= 0)
				inputs->files[inputs->count++] =
					(struct child_input){ fd, st.st_size };
		}
	}
	return inputs->count;
}

static bool extract_first_match(int out, const struct child_inputs *inputs, const void *context)
{
	const struct debug_search *search = context;

	for (size_t i = 0; i < inputs->count; i++) {
		const struct child_input *file = &inputs->files[i];
		const struct source source = { read_descriptor, &file->fd };

		if (debug_file_matches(file->fd, search->request))
			return extract_write(out, &source, file->size);
	}
	return false;
}

/* Takes over @path. Of the system's paths, only those that exist are worth a child. */
static void add_path(struct debug_search *search, char *path)
{
	if (search->source == DEBUG_OWNER ||
	    (!strncmp(path, DEBUG_DIRECTORY "/", sizeof(DEBUG_DIRECTORY)) &&
	     !strstr(path, "/../") && !access(path, F_OK)))
		search->paths[search->nr_paths++] = path;
	else
		free(path);
}

static void add_linked_paths(struct debug_search *search, const char *link)
{
	char *copy = must(strdup(search->request->path));
	const char *directory = dirname(copy), *common = strstr(link, "/.dwz/");

	if (!search->request->shared) {
		add_path(search, new_string("%s/%s", directory, link));
		add_path(search, new_string("%s/.debug/%s", directory, link));
		add_path(search, new_string(DEBUG_DIRECTORY "%s/%s", directory, link));
	} else {
		add_path(search, new_string("%s/%s", *link == '/' ? "" : directory, link));
		/* Distributions keep these files in one place, whatever the path starts from. */
		if (common)
			add_path(search, new_string(DEBUG_DIRECTORY "%s", common));
	}
	free(copy);
}

static enum child_result search_paths(struct debug_search *search, int *out)
{
	const struct child_job job = {
		.open = open_candidates,
		.parse = extract_first_match,
		.context = search,
	};
	const char *id = search->build_id, *link = search->request->link;
	enum child_result result = CHILD_DECLINED;

	if (search->request->is_binary)
		add_path(search, must(strdup(search->request->path)));
	else if (id)
		add_path(search,
			 new_string(DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", id, id + 2));
	if (*link)
		add_linked_paths(search, link);
	if (search->nr_paths)
		result = child_run(&job, out);
	for (size_t i = 0; i < search->nr_paths; i++)
		free(search->paths[i]);
	return result;
}

/*
 * A descriptor for the downloaded file, or a negative number. The library is loaded only now, since
 * with libcurl behind it, it would slow the start of every command.
 */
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

static enum child_result search_server(const struct debug_search *search, int *out)
{
	struct child_job job = { .parse = extract_first_match, .context = search };
	int fd = search->build_id ? ask_debuginfod(search->build_id) : -1;
	enum child_result result;

	if (fd < 0)
		return CHILD_DECLINED;
	job.inputs.files[job.inputs.count++] = (struct child_input){ fd, lseek(fd, 0, SEEK_END) };
	result = child_run(&job, out);
	close(fd);
	return result;
}

enum child_result debug_file_find(const struct debug_request *request, enum debug_source source,
				  int *out)
{
	char id[BUILD_ID_TEXT_SIZE];
	struct debug_search search = { .request = request,
				       .source = source,
				       .build_id = build_id_text(id, request->build_id) };

	*out = -1;
	return source == DEBUG_SERVER ? search_server(&search, out) : search_paths(&search, out);
}
