// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "binary/binary.h"
#include "binary/cache.h"
#include "binary/debugfile.h"
#include "binary/reader.h"
#include "util/alloc.h"
#include "util/boot.h"

#define DELETED " (deleted)"

/* Anyone can copy a build id, so the key is the file's identity and the user who ran it. */
static char *file_key(const struct binary *binary)
{
	const struct nmt_object_info *info = &binary->info;

	return new_string("%d-%u-%llx-%llx-%llx.%x-%08lx", EXTRACT_VERSION, info->uid, info->inode,
			  info->file_size, info->mtime_sec, info->mtime_nsec,
			  crc32_z(0, (const Bytef *)binary->path, strlen(binary->path)));
}

/* A key that is used only for as long as the module knows the binary by its present number. */
static char *passing_key(const struct binary *binary, const char *suffix)
{
	return new_string("%s-%.8s-%x-%llx.%s", binary->key, this_boot(), binary->info.object,
			  binary->info.process_id, suffix);
}

static char *loss_key(const struct binary *binary, enum binary_part part)
{
	static const char *const suffixes[NR_BINARY_PARTS] = {
		[BINARY_TABLE] = "no-table",
		[BINARY_SYMBOLS] = "no-symbols",
		[BINARY_DEBUG] = "no-debug",
	};

	return passing_key(binary, suffixes[part]);
}

void binary_init(struct binary *binary, const struct nmt_object_info *info, const char *path,
		 struct owner owner, struct source mapped)
{
	size_t length = strlen(path);

	if (length > strlen(DELETED) && !strcmp(path + length - strlen(DELETED), DELETED))
		length -= strlen(DELETED);
	*binary = (struct binary){
		.info = *info,
		.path = must(strndup(path, length)),
		.owner = owner,
		.mapped = mapped,
	};
	binary->info.path = (struct nmt_array){};
	binary->key = file_key(binary);
	for (enum binary_part part = 0; part < NR_BINARY_PARTS; part++) {
		char *key = loss_key(binary, part);

		binary->lost[part] = cache_is_marked(key);
		free(key);
	}
}

void binary_release(struct binary *binary)
{
	extract_close(&binary->shared.extract);
	extract_close(&binary->debug.extract);
	extract_close(&binary->file.extract);
	free(binary->key);
	free(binary->path);
}

/*
 * Two kinds of loss are marked in the cache for later commands. The module never asks for a table
 * twice, so their reports must tell of a lost one too. And they should not wait again for a parser
 * that hung. A crash is cheap to repeat, and may have been the OOM killer's doing.
 */
void binary_lose(struct binary *binary, enum binary_part part, enum child_result why)
{
	binary->lost[part] = true;
	if (binary->key && (part == BINARY_TABLE || why == CHILD_SILENT || why == CHILD_OVERTIME)) {
		char *key = loss_key(binary, part);

		cache_mark(key);
		free(key);
	}
}

void binary_regain(struct binary *binary, enum binary_part part)
{
	char *key = loss_key(binary, part);

	if (binary->lost[part])
		cache_remove(key);
	binary->lost[part] = false;
	free(key);
}

/* Whether a child that reads a file failed because of its contents, and not of its file system. */
static bool parser_failed(enum child_result result)
{
	return result == CHILD_CRASHED || result == CHILD_OVERTIME;
}

struct mapped_file {
	struct reader reader;
	uint64_t size;
};

static bool extract_mapped(int out, const struct child_inputs *inputs __attribute__((unused)),
			   const void *context)
{
	const struct mapped_file *file = context;

	return extract_write(out, &(struct source){ reader_read, &file->reader }, file->size);
}

static enum child_result read_from_mapping(const struct binary *binary, int *out)
{
	struct mapped_file file = { .size = binary->info.file_size };
	struct child_job job = { .parse = extract_mapped, .context = &file };
	enum child_result result;

	*out = -1;
	if (!reader_start(&file.reader, &binary->mapped))
		return CHILD_DECLINED;
	job.inputs.files[job.inputs.count++].fd = file.reader.socket;
	result = child_run(&job, out);
	reader_stop(&file.reader);
	return result;
}

/* overlayfs puts its layer's number in an inode number's top bits, which the module does not see. */
static bool is_same_file(const struct nmt_object_info *info, const struct stat *st)
{
	return (uint64_t)st->st_size == info->file_size &&
	       (uint64_t)st->st_mtim.tv_sec == info->mtime_sec &&
	       st->st_mtim.tv_nsec == info->mtime_nsec &&
	       (info->build_id_size || (uint32_t)st->st_ino == (uint32_t)info->inode);
}

/* Open the recorded path, if the file there is the recorded one. A known build id is checked later. */
static bool open_unchanged(struct child_inputs *inputs, const void *context)
{
	const struct binary *binary = context;
	struct stat st;

	if (!owner_become(&binary->owner))
		return false;
	for (enum root root = ROOT_OWNER; root <= ROOT_HOST && !inputs->count; root++) {
		int fd = owner_open(root, binary->path, &st);

		if (fd >= 0 && is_same_file(&binary->info, &st))
			inputs->files[inputs->count++] = (struct child_input){ fd, st.st_size };
	}
	return inputs->count;
}

static bool extract_input(int out, const struct child_inputs *inputs,
			  const void *context __attribute__((unused)))
{
	const struct child_input *file = &inputs->files[0];

	return extract_write(out, &(struct source){ read_descriptor, &file->fd }, file->size);
}

static enum child_result read_from_path(const struct binary *binary, int *out)
{
	const struct child_job job = {
		.open = open_unchanged,
		.parse = extract_input,
		.context = binary,
	};

	return child_run(&job, out);
}

static bool lazy_open_cached(struct lazy_extract *lazy, const char *key)
{
	int fd = cache_open(key);

	if (fd < 0)
		return false;
	lazy->found = extract_open(&lazy->extract, fd);
	close(fd);
	return lazy->found;
}

/* Drop the extract that was just opened, unless it has the build id that the module was given. */
static bool check_build_id(struct binary *binary)
{
	const struct build_id *found = &binary->file.extract.summary.build_id;
	const struct nmt_object_info *info = &binary->info;

	if (info->build_id_size && (found->size != info->build_id_size ||
				    memcmp(found->bytes, info->build_id, found->size) != 0)) {
		extract_close(&binary->file.extract);
		binary->file.found = false;
	}
	return binary->file.found;
}

/*
 * The first of some twins has their key. Each later one is stored under a key of its own, and a mark
 * warns off any binary that has never been compared with the first.
 */
static void save_file(const struct binary *binary, int fd)
{
	char *own = passing_key(binary, "twin"), *mark = new_string("%s.twins", binary->key);

	if (cache_add(binary->key, fd)) {
		cache_remove(own);
	} else {
		cache_mark(mark);
		cache_replace(own, fd);
	}
	free(mark);
	free(own);
}

/* Whoever supplied a binary's table has been through save_file(). */
static bool open_saved_file(struct binary *binary)
{
	char *own = passing_key(binary, "twin"), *mark = new_string("%s.twins", binary->key);
	bool compared = binary->info.flags & NMT_OBJECT_HAS_TABLE;

	if (!(compared && lazy_open_cached(&binary->file, own)) &&
	    (compared || !cache_is_marked(mark)))
		lazy_open_cached(&binary->file, binary->key);
	free(mark);
	free(own);
	return check_build_id(binary);
}

bool binary_read(struct binary *binary)
{
	struct lazy_extract *file = &binary->file;
	enum child_result result;
	int fd;

	if (file->tried || binary->lost[BINARY_SYMBOLS])
		return file->found;
	file->tried = true;
	result = read_from_mapping(binary, &fd);
	if (result == CHILD_DECLINED || result == CHILD_SILENT) {
		if (open_saved_file(binary))
			return true;
		result = read_from_path(binary, &fd);
	}
	if (result == CHILD_DONE) {
		file->found = extract_open(&file->extract, fd);
		if (!file->found)
			result = CHILD_CRASHED;
		else if (check_build_id(binary))
			save_file(binary, fd);
		close(fd);
	}
	if (parser_failed(result))
		binary_lose(binary, BINARY_SYMBOLS, result);
	return file->found;
}

const struct extract *binary_extract(struct binary *binary)
{
	if (!binary->file.tried && binary->info.flags & NMT_OBJECT_HAS_TABLE)
		binary->file.tried = open_saved_file(binary);
	binary_read(binary);
	return binary->file.extract.map ? &binary->file.extract : NULL;
}

static char *debug_key(const struct binary *binary, const struct debug_request *request,
		       enum debug_source source)
{
	char id[BUILD_ID_TEXT_SIZE];
	/* Twins need different debug files. */
	char *suffix =
		new_string("%s-%x.debug", build_id_text(id, request->build_id) ?: "", request->crc);
	/* Another container can have this very binary, and its own idea of the debug file. */
	char *key = source == DEBUG_OWNER ? passing_key(binary, suffix) :
					    new_string("%s.%s", binary->key, suffix);

	free(suffix);
	return key;
}

/* Look in the cache, and then in @source. Returns whether the file was found. */
static bool find_debug_file(struct binary *binary, struct lazy_extract *lazy,
			    const struct debug_request *request, enum debug_source source)
{
	char *key = binary->key ? debug_key(binary, request, source) : NULL;

	if (!binary->lost[BINARY_DEBUG] && !(key && lazy_open_cached(lazy, key))) {
		int fd;
		enum child_result result = debug_file_find(request, source, &fd);

		if (result == CHILD_DONE) {
			lazy->found = extract_open(&lazy->extract, fd);
			if (!lazy->found)
				result = CHILD_CRASHED;
			else if (key)
				cache_replace(key, fd);
			close(fd);
		}
		if (parser_failed(result))
			binary_lose(binary, BINARY_DEBUG, result);
	}
	free(key);
	return lazy->found;
}

static const struct extract *debug_extract(struct binary *binary, struct lazy_extract *lazy,
					   const struct debug_request *request, uid_t uid,
					   bool debuginfod)
{
	if (!lazy->tried && !find_debug_file(binary, lazy, request, DEBUG_SYSTEM)) {
		lazy->is_owners = find_debug_file(binary, lazy, request, DEBUG_OWNER);
		if (!lazy->is_owners && debuginfod)
			find_debug_file(binary, lazy, request, DEBUG_SERVER);
	}
	lazy->tried = true;
	if (lazy->is_owners && binary->info.uid && binary->info.uid != uid)
		return NULL;
	return lazy->extract.map ? &lazy->extract : NULL;
}

void binary_init_saved(struct binary *binary, const char *path, const char *build_id,
		       bool debuginfod)
{
	struct build_id id = build_id_parse(build_id);
	char *link = new_string("%s.debug", basename(path));
	struct debug_request request = {
		.build_id = &id,
		.link = "",
		.is_binary = true,
		.path = path,
		.owner.is_self = true,
	};

	*binary = (struct binary){ .path = must(strdup(path)), .owner = request.owner };
	if (id.size && !find_debug_file(binary, &binary->file, &request, DEBUG_OWNER)) {
		request.is_binary = false;
		request.link = link;
		debug_extract(binary, &binary->file, &request, 0, debuginfod);
	}
	binary->file.tried = true;
	free(link);
}

struct debug_files binary_debug_files(struct binary *binary, uid_t uid, bool debuginfod)
{
	const uint32_t complete = SUMMARY_SYMTAB | SUMMARY_LINES;
	struct debug_request request = { .path = binary->path, .owner = binary->owner };
	const struct extract *own = binary_extract(binary), *dwarf;
	struct debug_files files = {};

	if (!own)
		return files;
	if ((own->summary.flags & complete) != complete) {
		request.build_id = &own->summary.build_id;
		request.crc = own->summary.debug_link_crc;
		request.link = own->summary.debug_link;
		files.separate = debug_extract(binary, &binary->debug, &request, uid, debuginfod);
	}
	dwarf = own->summary.flags & SUMMARY_LINES ? own : files.separate;
	if (dwarf && dwarf->summary.flags & SUMMARY_UNITS && dwarf->summary.shared_id.size) {
		request.build_id = &dwarf->summary.shared_id;
		request.link = dwarf->summary.shared_link;
		request.shared = true;
		files.shared = debug_extract(binary, &binary->shared, &request, uid, debuginfod);
	}
	return files;
}

const char *binary_build_id(struct binary *binary)
{
	struct build_id id = { .size = binary->info.build_id_size };

	memcpy(id.bytes, binary->info.build_id, sizeof(id.bytes));
	if (!id.size && binary_extract(binary))
		id = binary->file.extract.summary.build_id;
	return build_id_text(binary->build_id, &id);
}
