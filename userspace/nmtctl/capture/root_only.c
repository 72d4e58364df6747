// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "capture/root_only.h"
#include "util/alloc.h"

#define MAX_LINKS 40

/* The kernel's headers have it from 5.17 on. */
#ifndef FUSE_SUPER_MAGIC
#define FUSE_SUPER_MAGIC 0x65735546
#endif

/* The mode's group bits are also the most that an ACL grants. A FUSE server can claim any owner. */
static bool is_roots_alone(const char *path, const struct stat *st)
{
	struct statfs fs;

	return !st->st_uid && !(st->st_mode & 0022) && !statfs(path, &fs) &&
	       fs.f_type != FUSE_SUPER_MAGIC;
}

/* @path with the link that ends at @end replaced by its target; NULL if that cannot be read. */
static char *replace_link(const char *link, const char *path, size_t end)
{
	const char *slash = memrchr(path, '/', end);
	char target[PATH_MAX] = "";

	if (readlink(link, target, sizeof(target) - 1) < 0)
		return NULL;
	return new_string("%.*s%s%s", *target == '/' ? 0 : (int)(slash + 1 - path), path, target,
			  path + end);
}

static char *find_weak_part(const char *root, const char *path, int links)
{
	/* The first part is "/" itself. */
	for (size_t end = 1;; end += 1 + strcspn(path + end + 1, "/")) {
		char *part = new_string("%s%.*s", root, (int)end, path), *followed = NULL;
		bool missing = false, safe = false;
		struct stat st;

		if (lstat(part, &st))
			missing = errno == ENOENT;
		else if (!S_ISLNK(st.st_mode))
			safe = is_roots_alone(part, &st);
		else if (links < MAX_LINKS)
			followed = replace_link(part, path, end);
		free(part);
		if (followed) {
			char *weak = find_weak_part(root, followed, links + 1);

			free(followed);
			return weak;
		}
		if (missing || (safe && !path[end]))
			return NULL;
		if (!safe)
			return must(strndup(path, end));
	}
}

char *path_weak_part(const char *root, const char *path)
{
	return find_weak_part(root, path, 0);
}
