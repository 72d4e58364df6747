// SPDX-License-Identifier: GPL-2.0-only
/*
 * The files in the tmpfs mounts of a namespace. Its processes choose every name and link there, so
 * each directory is opened from its parent, through no link and across no mount.
 */
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "capture/holders.h"
#include "capture/kernel_file.h"
#include "util/alloc.h"
#include "util/syscalls.h"

#define MAX_FILES_OF_MOUNT 32768 /* so that one crowded tmpfs leaves the others their turn */
#define MAX_DEPTH 64

struct tmpfs_walk {
	struct holder_search *s;
	uint64_t device;
	size_t files_left;
	char path[PATH_MAX];
};

static int open_directory(int dir, const char *path, uint64_t resolve)
{
	struct open_how how = {
		.flags = O_RDONLY | O_DIRECTORY | O_NOATIME | O_CLOEXEC,
		.resolve = resolve | RESOLVE_NO_SYMLINKS,
	};

	return sys_openat2(dir, path, &how);
}

static void walk_file(struct tmpfs_walk *walk, int dir, const char *name)
{
	const struct held_object object = { HOLDER_TMPFS, walk->path, .pid = UNKNOWN };
	struct statx file;

	if (holders_stat(dir, name, AT_SYMLINK_NOFOLLOW, &file) && S_ISREG(file.stx_mode) &&
	    device_of(&file) == walk->device &&
	    (file.stx_nlink < 2 || holders_is_new(walk->s, walk->device, file.stx_ino)))
		holders_add_shared(walk->s, object, dir, name, &file);
}

/* Takes over @fd, which may be -1. The directory's own path has @length bytes. */
static void walk_directory(struct tmpfs_walk *walk, int fd, size_t length, int depth)
{
	struct statx self;
	DIR *dir = NULL;

	/* One tmpfs may be mounted in many places, whole or in part. */
	if (fd >= 0 && holders_stat(fd, "", AT_EMPTY_PATH, &self) &&
	    device_of(&self) == walk->device && holders_is_new(walk->s, walk->device, self.stx_ino))
		dir = fdopendir(fd);
	if (!dir) {
		if (fd >= 0)
			close(fd);
		return;
	}
	for (const struct dirent *entry; (entry = readdir(dir));) {
		const char *name = entry->d_name;
		size_t end = length + 1 + strlen(name);

		if (!strcmp(name, ".") || !strcmp(name, ".."))
			continue;
		if (!walk->files_left || depth == MAX_DEPTH || end >= sizeof(walk->path)) {
			walk->s->c->gaps[GAP_FILES] = true;
			break;
		}
		walk->files_left--;
		stpcpy(stpcpy(walk->path + length, "/"), name);
		if (entry->d_type == DT_DIR)
			walk_directory(walk,
				       open_directory(fd, name, RESOLVE_BENEATH | RESOLVE_NO_XDEV),
				       end, depth + 1);
		else if (entry->d_type == DT_REG)
			walk_file(walk, fd, name);
	}
	closedir(dir);
}

static void walk_mount(struct holder_search *s, int root, const struct mount_entry *mount)
{
	const size_t allowed = MIN(s->files_left, MAX_FILES_OF_MOUNT);
	struct tmpfs_walk walk = { s, mount->device, allowed, "" };
	size_t length = mount->point[1] ? strlen(mount->point) : 0;

	if (length >= sizeof(walk.path))
		return;
	memcpy(walk.path, mount->point, length);
	walk_directory(&walk, open_directory(root, mount->point, RESOLVE_IN_ROOT), length, 0);
	s->files_left -= allowed - walk.files_left;
}

bool holders_is_tmpfs(const struct holder_search *s, uint64_t device)
{
	char key[24];

	snprintf(key, sizeof(key), "%" PRIu64, device);
	return strmap_find(&s->tmpfs_devices, key);
}

void holders_search_mounts(struct holder_search *s, pid_t pid)
{
	struct mount_entry mount = {};
	FILE *mountinfo;
	char text[32];
	int root;

	if (!holders_is_new_namespace(s, pid, "mnt"))
		return;
	snprintf(text, sizeof(text), "/proc/%d/root", pid);
	root = open(text, O_PATH | O_CLOEXEC);
	if (root < 0)
		return;
	mountinfo = kernel_file_open("/proc/%d/mountinfo", pid);
	while (mount_entry_next(mountinfo, &mount)) {
		if (strcmp(mount.type, "tmpfs") != 0 && strcmp(mount.type, "devtmpfs") != 0)
			continue;
		snprintf(text, sizeof(text), "%" PRIu64, mount.device);
		strmap_get(&s->tmpfs_devices, text);
		walk_mount(s, root, &mount);
	}
	free(mount.line);
	if (mountinfo)
		fclose(mountinfo);
	close(root);
}
