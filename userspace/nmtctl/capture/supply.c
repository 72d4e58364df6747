// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "arch/arch.h"
#include "binary/cache.h"
#include "binary/table.h"
#include "capture/binaries.h"
#include "capture/runtimes.h"
#include "capture/supply.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/progress.h"

/* A process that maps new files without end must not keep a command from its report. */
#define MAX_BINARIES_AT_ONCE 16384

/* Give the module the binary's table. Returns 0 or a negative errno. */
static int load_table(struct nmt *nmt, struct binary *binary)
{
	struct nmt_table_load load = { .size = sizeof(load),
				       .object = binary->info.object,
				       .machine = ARCH_MACHINE };
	const struct extract *extract;
	struct nmt_runtime layout;
	struct table table;
	int err;

	if (!table_of_binary(binary, &table))
		load.flags = NMT_TABLE_UNREADABLE;
	extract = binary_extract(binary);
	if (extract) {
		load.build_id_size = extract->summary.build_id.size;
		memcpy(load.build_id, extract->summary.build_id.bytes, load.build_id_size);
	}
	runtime_describe(nmt, binary, &load, &layout);
	load.rows = (struct nmt_array){ (uintptr_t)table.rows, table.count, sizeof(*table.rows) };
	err = nmt_load_table(nmt, &load);
	/* An older module knows no runtimes, and a layout from a JVM's own tables may be refused. */
	if (load.runtime_kind && (err == -E2BIG || err == -EINVAL || err == -EOPNOTSUPP)) {
		load.flags &= ~NMT_TABLE_FOR_USER;
		load.runtime_kind = load.runtime_version = 0;
		load.runtime = (struct nmt_array){};
		err = nmt_load_table(nmt, &load);
	}
	/* The compiler makes no rows that the module refuses, unless its child has gone wrong. */
	if (table.count && (err == -EINVAL || err == -EOPNOTSUPP)) {
		binary_lose(binary, BINARY_TABLE, CHILD_CRASHED);
		load.rows.count = 0;
		err = nmt_load_table(nmt, &load);
	}
	free(table.rows);
	return err;
}

/* Load the binary's table and save its symbols. Returns whether it had no table and now has one. */
static bool supply_table(struct tracked_binary *tracked)
{
	struct binary *binary = &tracked->binary;
	int err;

	if (binary->info.flags & NMT_OBJECT_HAS_TABLE)
		return false;
	progress_step("compiling the unwind table of %s", binary->path);
	err = load_table(tracked->nmt, binary);
	if (err == -ENOSPC)
		note("no room for the unwind table of %s, so its stacks may be cut; raise /sys/module/nmt/parameters/max_table_kb",
		     binary->path);
	else if (err && err != -EEXIST && err != -ENOENT)
		note("the module refused the unwind table of %s: %s", binary->path, strerror(-err));
	else if (binary->lost[BINARY_TABLE])
		note("the parser crashed or hung on %s; going on without its unwind table",
		     binary->path);
	return !err || err == -ENOSPC;
}

/* Keep its debug files in the cache, while they are still there. */
static void save_debug_files(struct tracked_binary *tracked)
{
	binary_debug_files(&tracked->binary, tracked->binary.info.uid, false);
}

/* The number of the first binary after @last that wants a table, or 0. */
static uint32_t next_wanted(struct nmt *nmt, uint32_t last, uint32_t flags, unsigned int timeout_ms)
{
	struct nmt_object_info info = {
		.size = sizeof(info),
		.flags = flags,
		.find = NMT_OBJECT_WANTED,
		.object = last,
		.timeout_ms = timeout_ms,
	};

	return nmt_get_object(nmt, &info) ? 0 : info.object;
}

/*
 * One round over the wanted binaries. Debug files come last, since they can be large and a program
 * may be about to end. Returns how many binaries got their tables.
 */
static size_t supply_wanted(struct nmt *nmt, uint32_t flags, unsigned int timeout_ms)
{
	uint32_t *supplied = NULL, id = next_wanted(nmt, 0, flags, timeout_ms);
	struct tracked_binary *tracked;
	size_t count = 0;

	for (int i = 0; id && i < MAX_BINARIES_AT_ONCE; i++, id = next_wanted(nmt, id, flags, 0)) {
		tracked = tracked_binary_open(nmt, id);
		if (tracked && supply_table(tracked))
			*APPEND(supplied, count) = id;
		tracked_binary_close(tracked);
	}
	for (size_t i = 0; i < count; i++) {
		tracked = tracked_binary_open(nmt, supplied[i]);
		if (tracked)
			save_debug_files(tracked);
		tracked_binary_close(tracked);
	}
	free(supplied);
	cache_trim();
	return count;
}

void supply_tables(struct nmt *nmt)
{
	supply_wanted(nmt, 0, 0);
}

void promise_tables(struct nmt *nmt)
{
	next_wanted(nmt, 0, NMT_OBJECT_SERVE, 0);
}

void serve_tables(struct nmt *nmt, unsigned int timeout_ms)
{
	supply_wanted(nmt, NMT_OBJECT_SERVE, timeout_ms);
}

void supply_until_done(struct nmt *nmt, unsigned int seconds)
{
	struct timespec start, now;

	clock_gettime(CLOCK_MONOTONIC, &start);
	now = start;
	while (now.tv_sec - start.tv_sec < seconds && supply_wanted(nmt, NMT_OBJECT_SERVE, 0))
		clock_gettime(CLOCK_MONOTONIC, &now);
}

static bool write_nothing(int out __attribute__((unused)),
			  const struct child_inputs *inputs __attribute__((unused)),
			  const void *context __attribute__((unused)))
{
	return true;
}

bool supply_can_work(void)
{
	struct reply reply;
	enum child_result result =
		child_ask(&(struct child_job){ .parse = write_nothing }, 0, &reply);

	free(reply.bytes);
	return result == CHILD_DONE;
}

/* Supply the binary that nmtctl has mapped at @address. The caller closes it, unless it is NULL. */
static struct tracked_binary *supply_mapped(struct nmt *nmt, const void *address)
{
	struct nmt_object_info info = {
		.size = sizeof(info),
		.flags = NMT_OBJECT_SERVE,
		.find = NMT_OBJECT_ADDRESS,
		.address = (uintptr_t)address,
	};
	struct tracked_binary *tracked =
		nmt_get_object(nmt, &info) ? NULL : tracked_binary_open(nmt, info.object);

	if (tracked && supply_table(tracked))
		save_debug_files(tracked);
	return tracked;
}

/* The same for the file at @path, if that is an ELF file. */
static struct tracked_binary *supply_file(struct nmt *nmt, const char *path)
{
	struct tracked_binary *tracked = NULL;
	void *page = MAP_FAILED;
	char magic[SELFMAG];
	struct stat st;
	int fd;

	if (stat(path, &st) || !S_ISREG(st.st_mode))
		return NULL;
	fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	if (read(fd, magic, SELFMAG) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG))
		page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
	if (page != MAP_FAILED) {
		tracked = supply_mapped(nmt, page);
		munmap(page, 1);
	}
	close(fd);
	return tracked;
}

void supply_sampler(struct nmt *nmt, uint64_t id)
{
	struct nmt_sampler_map map = { .size = sizeof(map), .id = id };
	struct nmt_object_info info = {
		.size = sizeof(info),
		.find = NMT_OBJECT_MAPPED,
		.process_id = id,
	};
	struct tracked_binary *sampler;

	if (nmt_map_sampler(nmt, &map))
		return;
	info.address = map.address;
	sampler = nmt_get_object(nmt, &info) ? NULL : tracked_binary_open(nmt, info.object);
	if (sampler)
		supply_table(sampler);
	tracked_binary_close(sampler);
}

void supply_program(struct nmt *nmt, const char *path)
{
	struct tracked_binary *program = supply_file(nmt, path);
	const struct extract *extract = program ? binary_extract(&program->binary) : NULL;
	const char *interpreter = extract ? extract->summary.interpreter : "";

	/* The program chose this path. One outside the system's libraries can wait for the exec. */
	if (!strncmp(interpreter, "/lib", 4) && !strstr(interpreter, ".."))
		tracked_binary_close(supply_file(nmt, interpreter));
	tracked_binary_close(program);
	/* Most programs use the same C library as this one. */
	tracked_binary_close(supply_mapped(nmt, munmap));
}
