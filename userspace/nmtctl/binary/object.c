// SPDX-License-Identifier: GPL-2.0-only
#include <elfutils/libdwelf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "binary/cache.h"
#include "binary/object.h"
#include "util/alloc.h"
#include "util/boot.h"

#define DELETED " (deleted)"

/* Anyone can copy a build id, so the key is the file's identity and the user who ran it. */
static char *cache_key(const struct object *object)
{
	const struct nmt_object_info *info = &object->info;

	return new_string("%u-%llx-%llx-%llx.%x-%08lx", info->uid, info->inode, info->file_size,
			  info->mtime_sec, info->mtime_nsec,
			  crc32_z(0, (const Bytef *)object->path, strlen(object->path)));
}

struct object *object_open(struct nmt *nmt, uint32_t id)
{
	char path[PATH_MAX + sizeof(DELETED)] = "";
	struct nmt_object_info info = {
		.size = sizeof(info),
		.find = NMT_OBJECT_ID,
		.object = id,
		.path = { (uintptr_t)path, sizeof(path) - 1, 1 },
	};
	struct object *object;
	size_t length;

	if (nmt_get_object(nmt, &info))
		return NULL;
	info.path = (struct nmt_array){};
	length = strlen(path);
	if (length > strlen(DELETED) && !strcmp(path + length - strlen(DELETED), DELETED))
		length -= strlen(DELETED);
	object = new_array(1, sizeof(*object));
	*object = (struct object){ .nmt = nmt, .info = info, .path = must(strndup(path, length)) };
	object->key = cache_key(object);
	return object;
}

void object_close(struct object *object)
{
	if (!object)
		return;
	dwarf_end(object->dwarf);
	extract_close(&object->debug.extract);
	extract_close(&object->file.extract);
	free(object->key);
	free(object->path);
	free(object);
}

struct owner object_owner(const struct object *object)
{
	struct nmt_process process = { .size = sizeof(process), .id = object->info.process_id };
	bool live = !nmt_get_process(object->nmt, &process) && process.state == NMT_STATE_LIVE;

	return (struct owner){ live ? process.pid : 0, object->info.uid };
}

static ssize_t read_mapped(void *source, void *buffer, size_t size, uint64_t offset)
{
	const struct object *object = source;
	struct nmt_object_read request = {
		.size = sizeof(request),
		.object = object->info.object,
		.offset = offset,
		.array = { (uintptr_t)buffer, size, 1 },
	};

	return nmt_read_object(object->nmt, &request) ? -1 : (ssize_t)request.array.count;
}

static bool fetch_mapped(int out, void *context)
{
	struct object *object = context;

	return extract_write(out, read_mapped, object, object->info.file_size);
}

static bool fetch_by_path(int out, void *context)
{
	const struct object *object = context;
	const struct nmt_object_info *info = &object->info;
	struct stat st;

	for (enum root root = ROOT_OWNER; root <= ROOT_HOST; root++) {
		int fd = fetch_open(root, object->path, &st);

		if (fd >= 0 && (uint64_t)st.st_size == info->file_size &&
		    (uint64_t)st.st_mtim.tv_sec == info->mtime_sec &&
		    st.st_mtim.tv_nsec == info->mtime_nsec)
			return extract_write(out, read_descriptor, &fd, info->file_size);
	}
	return false;
}

static bool settle(struct lazy_extract *lazy, int fd)
{
	lazy->tried = true;
	lazy->found = fd >= 0;
	extract_open(&lazy->extract, fd);
	return lazy->found;
}

bool object_read(struct object *object)
{
	struct owner owner;
	int fd;

	if (object->file.tried)
		return object->file.found;
	fd = fetch(NULL, fetch_mapped, object);
	if (fd < 0) {
		if (settle(&object->file, cache_open(object->key)))
			return true;
		owner = object_owner(object);
		fd = fetch(&owner, fetch_by_path, object);
	}
	if (fd >= 0)
		cache_add(object->key, fd);
	return settle(&object->file, fd);
}

Elf *object_elf(struct object *object)
{
	/* An object with a table has been compared with its entry. */
	if (!object->file.tried && object->info.flags & NMT_OBJECT_HAS_TABLE)
		object->file.tried = settle(&object->file, cache_open(object->key));
	object_read(object);
	return object->file.extract.elf;
}

/* Takes over @key. */
static int cached_debug_file(struct object *object, char *key, enum debug_source source)
{
	int fd = cache_open(key);

	if (fd < 0) {
		fd = debug_file_find(object, source);
		if (fd >= 0)
			cache_add(key, fd);
	}
	free(key);
	return fd;
}

static int open_debug_file(struct object *object, bool debuginfod)
{
	int fd = cached_debug_file(object, new_string("%s.debug", object->key), DEBUG_SYSTEM);

	if (fd >= 0)
		return fd;
	/* Another container can have this very file, and its own idea of the debug file. */
	fd = cached_debug_file(object,
			       new_string("%s-%.8s-%x-%llx.debug", object->key, this_boot(),
					  object->info.object, object->info.process_id),
			       DEBUG_OWNER);
	object->debug_is_owners = fd >= 0;
	if (fd < 0 && debuginfod)
		fd = cached_debug_file(object, new_string("%s.debug", object->key), DEBUG_SERVER);
	return fd;
}

Elf *object_debug_elf(struct object *object, uid_t uid, bool debuginfod)
{
	Elf *elf = object_elf(object);

	if (!object->debug.tried && elf &&
	    !(elf_section_typed(elf, SHT_SYMTAB) && elf_section_named(elf, ".debug_line")))
		settle(&object->debug, open_debug_file(object, debuginfod));
	if (object->debug_is_owners && object->info.uid && object->info.uid != uid)
		return NULL;
	return object->debug.extract.elf;
}

Dwarf *object_dwarf(struct object *object, uid_t uid, bool debuginfod)
{
	Elf *elf = object_elf(object);

	if (!elf_section_named(elf, ".debug_line"))
		elf = object_debug_elf(object, uid, debuginfod);
	if (!object->dwarf && elf)
		object->dwarf = elf_dwarf(elf);
	return elf ? object->dwarf : NULL;
}

char *object_build_id(struct object *object)
{
	const void *id = object->info.build_id;
	ssize_t size = object->info.build_id_size;
	char *text;

	if (!size && object_elf(object))
		size = dwelf_elf_gnu_build_id(object_elf(object), &id);
	if (size < 2 || size > NMT_BUILD_ID_SIZE)
		return NULL;
	text = new_array(2 * size + 1, 1);
	for (ssize_t i = 0; i < size; i++)
		snprintf(text + 2 * i, 3, "%02x", ((const uint8_t *)id)[i]);
	return text;
}
