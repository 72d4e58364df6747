// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "binary/cache.h"
#include "binary/copy.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/units.h"

#define DEFAULT_DIRECTORY "/var/cache/nmt"
#define DEFAULT_LIMIT (1ULL << 30)
/* A long run trims whenever it has stored this much, and not only at its end. */
#define TRIM_BYTES (64ULL << 20)
#define ENTRY_OVERHEAD 4096
#define NOT_OPENED (-2)
/* Marks the files that trimming may remove. */
#define PREFIX "nmt-"

struct entry {
	char *name;
	struct timespec used;
	uint64_t bytes;
};

/* What has been stored since the last trimming. */
static uint64_t added_bytes;
static int directory_fd = NOT_OPENED;

static bool is_private(int directory)
{
	struct stat st;

	return !fstat(directory, &st) && st.st_uid == geteuid() && !(st.st_mode & 022);
}

static int open_directory(void)
{
	const char *path = getenv("NMT_SYMBOL_CACHE") ?: DEFAULT_DIRECTORY;
	int fd;

	mkdir(path, 0700);
	fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0) {
		note("cannot use %s: %m; names will not outlive their files unless NMT_SYMBOL_CACHE names a directory",
		     path);
		return -1;
	}
	if (is_private(fd))
		return fd;
	note("not using %s, since other users can write to it; make it root's, with mode 0700",
	     path);
	close(fd);
	return -1;
}

static int cache_directory(void)
{
	if (directory_fd == NOT_OPENED)
		directory_fd = open_directory();
	return directory_fd;
}

void cache_forgo(void)
{
	directory_fd = -1;
}

static int open_in(int directory, const char *key)
{
	char *name = new_string(PREFIX "%s", key);
	int fd = openat(directory, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);

	free(name);
	if (fd >= 0)
		futimens(fd, NULL);
	return fd;
}

static int open_helpers_entry(const char *key)
{
	int directory = open(DEFAULT_DIRECTORY, O_RDONLY | O_DIRECTORY | O_CLOEXEC), fd = -1;

	if (directory < 0)
		return -1;
	if (is_private(directory))
		fd = open_in(directory, key);
	close(directory);
	if (fd >= 0)
		cache_replace(key, fd);
	return fd;
}

static int open_entry(const char *key)
{
	int fd = open_in(cache_directory(), key);

	return fd < 0 && getenv("NMT_SYMBOL_CACHE") ? open_helpers_entry(key) : fd;
}

int cache_open(const char *key)
{
	int fd = open_entry(key);

	if (fd < 0 || lseek(fd, 0, SEEK_END) > 0)
		return fd;
	close(fd);
	return -1;
}

/* Step from the range that ends at @end to the next one that is not a hole. */
static bool next_data(int fd, off_t *start, off_t *end)
{
	*start = lseek(fd, *end, SEEK_DATA);
	*end = *start < 0 ? -1 : lseek(fd, *start, SEEK_HOLE);
	return *end >= 0;
}

static bool copy_sparse(int out, int fd)
{
	const struct source source = { read_descriptor, &fd };

	for (off_t start, end = 0; next_data(fd, &start, &end);)
		if (!copy_range(out, &source, start, end - start))
			return false;
	return !ftruncate(out, lseek(fd, 0, SEEK_END));
}

/* An @fd of -1 leaves an empty entry. */
void cache_replace(const char *key, int fd)
{
	char *name = new_string(PREFIX "%s", key), *fresh = new_string("%s.%d", name, getpid());
	int dir = cache_directory(), out = openat(dir, fresh, O_WRONLY | O_CREAT | O_EXCL, 0600);

	if (out >= 0) {
		bool written = fd < 0 || copy_sparse(out, fd);
		struct stat st;

		added_bytes += ENTRY_OVERHEAD + (fstat(out, &st) ? 0 : st.st_blocks * 512);
		if (close(out) || !written || renameat(dir, fresh, dir, name))
			unlinkat(dir, fresh, 0);
	}
	free(fresh);
	free(name);
	if (added_bytes >= TRIM_BYTES)
		cache_trim();
}

/* Whether two extracts are equal. Equal headers imply equal holes, so only @fd's data is read. */
static bool same_data(int fd, int old)
{
	off_t size = lseek(fd, 0, SEEK_END);
	const char *a, *b;
	bool same;

	if (size != lseek(old, 0, SEEK_END))
		return false;
	a = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
	b = mmap(NULL, size, PROT_READ, MAP_SHARED, old, 0);
	same = a != MAP_FAILED && b != MAP_FAILED;
	for (off_t start, end = 0; same && next_data(fd, &start, &end);)
		same = !memcmp(a + start, b + start, end - start);
	munmap((void *)a, size);
	munmap((void *)b, size);
	return same;
}

bool cache_add(const char *key, int fd)
{
	int old = open_entry(key);
	bool same;

	if (old < 0) {
		cache_replace(key, fd);
		return true;
	}
	same = same_data(fd, old);
	close(old);
	return same;
}

void cache_mark(const char *key)
{
	cache_replace(key, -1);
}

void cache_remove(const char *key)
{
	char *name = new_string(PREFIX "%s", key);

	unlinkat(cache_directory(), name, 0);
	free(name);
}

bool cache_is_marked(const char *key)
{
	int fd = open_entry(key);

	if (fd < 0)
		return false;
	close(fd);
	return true;
}

static int newest_first(const void *a, const void *b)
{
	const struct entry *x = a, *y = b;

	return COMPARE(y->used.tv_sec, x->used.tv_sec) ?: COMPARE(y->used.tv_nsec, x->used.tv_nsec);
}

static struct entry *list_entries(size_t *count)
{
	DIR *dir = fdopendir(openat(cache_directory(), ".", O_RDONLY));
	struct entry *entries = NULL;
	struct stat st;

	if (!dir)
		return NULL;
	for (const struct dirent *file; (file = readdir(dir));)
		if (!strncmp(file->d_name, PREFIX, strlen(PREFIX)) &&
		    !fstatat(dirfd(dir), file->d_name, &st, AT_SYMLINK_NOFOLLOW))
			*APPEND(entries, *count) =
				(struct entry){ must(strdup(file->d_name)), st.st_mtim,
						st.st_blocks * 512 + ENTRY_OVERHEAD };
	closedir(dir);
	return entries;
}

static uint64_t size_limit(void)
{
	const char *text = getenv("NMT_SYMBOL_CACHE_SIZE");
	uint64_t limit;

	if (text && parse_size(text, &limit))
		return limit;
	if (text)
		note("NMT_SYMBOL_CACHE_SIZE takes a size such as 500M, not '%s'; using 1G", text);
	return DEFAULT_LIMIT;
}

void cache_trim(void)
{
	size_t count = 0;
	struct entry *entries = added_bytes ? list_entries(&count) : NULL;
	uint64_t room;

	added_bytes = 0;
	if (!entries)
		return;
	room = size_limit();
	qsort(entries, count, sizeof(*entries), newest_first);
	for (size_t i = 0; i < count; i++) {
		if (entries[i].bytes <= room)
			room -= entries[i].bytes;
		else
			unlinkat(cache_directory(), entries[i].name, 0);
		free(entries[i].name);
	}
	free(entries);
}
