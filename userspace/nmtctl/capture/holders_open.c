// SPDX-License-Identifier: GPL-2.0-only
/* What a member keeps alive through its descriptors and its mappings. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "capture/holders.h"
#include "capture/kernel_file.h"
#include "util/alloc.h"
#include "util/syscalls.h"

#define DELETED " (deleted)"
#define MEMFD "/memfd:"
#define MAX_MAPPINGS 262144 /* of one process */

/* Pipes and sockets have inode numbers of their own, on devices that nothing else is on. */
#define DEVICE_OF_PIPES UINT64_MAX
#define DEVICE_OF_SOCKETS (UINT64_MAX - 1)

static const char *after_prefix(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static bool cut_deleted_mark(char *name)
{
	size_t length = strlen(name), mark = strlen(DELETED);

	if (length <= mark || strcmp(name + length - mark, DELETED) != 0)
		return false;
	name[length - mark] = '\0';
	return true;
}

/* The kernel's own tmpfs, which has the memfds, the segments and the shared anonymous mappings. */
static uint64_t inner_tmpfs(void)
{
	static uint64_t device;
	struct statx file;
	int fd = device ? -1 : memfd_create("nmt", MFD_CLOEXEC);

	if (fd >= 0 && holders_stat(fd, "", AT_EMPTY_PATH, &file))
		device = device_of(&file);
	if (fd >= 0)
		close(fd);
	return device;
}

/* @link is an entry of /proc that leads to the file called @name. */
static void add_file(struct holder_search *s, const struct member *member, const char *link,
		     char *name)
{
	struct held_object object = { HOLDER_DELETED, name, .pid = member->pid };
	struct statx file;
	bool is_inner;

	if (!holders_stat(AT_FDCWD, link, 0, &file) || !S_ISREG(file.stx_mode))
		return;
	is_inner = device_of(&file) == inner_tmpfs();
	if (!is_inner && !holders_is_tmpfs(s, device_of(&file))) {
		object = (struct held_object){ HOLDER_FILE,	      name,	     member->pid,
					       file.stx_blocks * 512, file.stx_size, true };
		if (s->wants_files && holders_is_new(s, device_of(&file), file.stx_ino))
			holders_add(s, &object);
		return;
	}
	/* The walk of its tmpfs has counted a file that has a name. */
	if (!s->wants_shared || (file.stx_nlink && !is_inner) ||
	    !holders_is_new(s, device_of(&file), file.stx_ino))
		return;
	cut_deleted_mark(name);
	if (is_inner) {
		object.kind = after_prefix(name, MEMFD) ? HOLDER_MEMFD : HOLDER_MAPPING;
		object.name = after_prefix(name, MEMFD) ?: member->comm;
	}
	holders_add_shared(s, object, AT_FDCWD, link, &file);
}

static void add_descriptor(struct holder_search *s, const struct member *member, int pidfd, int fd)
{
	char link[64], name[PATH_MAX + sizeof(DELETED)];
	const char *number;
	ssize_t length;

	snprintf(link, sizeof(link), "/proc/%d/fd/%d", (pid_t)member->pid, fd);
	length = readlink(link, name, sizeof(name) - 1);
	if (length <= 0)
		return;
	name[length] = '\0';
	if (*name == '/') {
		if (s->wants_shared || s->wants_files)
			add_file(s, member, link, name);
		return;
	}
	number = after_prefix(name, "pipe:[");
	if (number && s->wants_buffers &&
	    holders_is_new(s, DEVICE_OF_PIPES, strtoull(number, NULL, 10)))
		holders_add_pipe(s, member, pidfd, fd);
	number = after_prefix(name, "socket:[");
	if (number && holders_is_new(s, DEVICE_OF_SOCKETS, strtoull(number, NULL, 10)))
		holders_add_socket(s, member, pidfd, fd, strtoull(number, NULL, 10));
}

static bool take_turn(struct holder_search *s)
{
	s->c->gaps[GAP_DESCRIPTORS] |= !s->descriptors_left;
	return s->descriptors_left && s->descriptors_left--;
}

static void search_descriptors(struct holder_search *s, struct member *member)
{
	char *path = new_string("/proc/%d/fd", (pid_t)member->pid);
	DIR *dir = opendir(path);
	uint64_t count = 0;
	int pidfd;

	free(path);
	if (!dir)
		return;
	pidfd = sys_pidfd_open((pid_t)member->pid);
	for (const struct dirent *entry; (entry = readdir(dir));) {
		if (entry->d_name[0] == '.')
			continue;
		if (!take_turn(s)) {
			count = UNKNOWN;
			break;
		}
		count++;
		add_descriptor(s, member, pidfd, (int)strtol(entry->d_name, NULL, 10));
	}
	member->descriptors = count;
	if (pidfd >= 0)
		close(pidfd);
	closedir(dir);
}

/* A line reads "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE NAME". */
static void add_mapping(struct holder_search *s, const struct member *member, char *line)
{
	uint64_t start = strtoull(line, &line, 16), end = strtoull(line + 1, &line, 16);
	char *field = strchr(line, ':'), link[80];
	uint64_t major, device, inode;

	if (!field)
		return;
	major = strtoul((char *)memrchr(line, ' ', field - line), NULL, 16);
	device = makedev(major, strtoul(field + 1, &line, 16));
	inode = strtoull(line, &line, 10);
	line += strspn(line, " ");
	line[strcspn(line, "\n")] = '\0';
	if (device == inner_tmpfs() && after_prefix(line, "/SYSV")) {
		holders_note_segment_user(s, (pid_t)member->pid, inode);
	} else if ((device == inner_tmpfs() ||
		    (strstr(line, DELETED) && holders_is_tmpfs(s, device))) &&
		   take_turn(s)) {
		snprintf(link, sizeof(link), "/proc/%d/map_files/%jx-%jx", (pid_t)member->pid,
			 (uintmax_t)start, (uintmax_t)end);
		add_file(s, member, link, line);
	}
}

static void search_mappings(struct holder_search *s, const struct member *member)
{
	FILE *maps = kernel_file_open("/proc/%d/maps", (pid_t)member->pid);
	size_t size = 0, count = 0;
	char *line = NULL;

	if (!maps)
		return;
	for (; count < MAX_MAPPINGS && getline(&line, &size, maps) > 0; count++)
		if (strstr(line, DELETED) || strstr(line, "[anon_shmem:"))
			add_mapping(s, member, line);
	s->c->gaps[GAP_DESCRIPTORS] |= count == MAX_MAPPINGS;
	free(line);
	fclose(maps);
}

void holders_search_member(struct holder_search *s, struct member *member)
{
	if (s->wants_sockets)
		holders_read_socket_queues(s, (pid_t)member->pid);
	search_descriptors(s, member);
	if (s->wants_shared && !member->stuck)
		search_mappings(s, member);
}
