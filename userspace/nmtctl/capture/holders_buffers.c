// SPDX-License-Identifier: GPL-2.0-only
/*
 * What waits in pipes and sockets. A pipe or a Unix socket is asked through a copy of the member's
 * descriptor, which adds no reader or writer. Taking a copy of a network socket would move it to
 * nmtctl's traffic class, so those are looked up in the tables of /proc instead.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <linux/sock_diag.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "capture/holders.h"
#include "capture/kernel_file.h"
#include "util/alloc.h"
#include "util/syscalls.h"

#define MAX_SOCKETS 1048576 /* in one table */
#define FIELD_QUEUES 4
#define FIELD_INODE 9

static void add_buffer(struct holder_search *s, const struct member *member, enum holder_kind kind,
		       uint64_t bytes)
{
	holders_add(s,
		    &(struct held_object){ kind, member->comm, member->pid, bytes, bytes, false });
}

static uint64_t unread_bytes(int fd)
{
	int bytes;

	return ioctl(fd, FIONREAD, &bytes) || bytes < 0 ? 0 : bytes;
}

/* The member may have reused the number meanwhile. Returns -1 unless the copy is of @type. */
static int copy_descriptor(int pidfd, int fd, mode_t type)
{
	int copy = sys_pidfd_getfd(pidfd, fd);
	struct statx file;

	if (copy < 0 ||
	    (holders_stat(copy, "", AT_EMPTY_PATH, &file) && (file.stx_mode & S_IFMT) == type))
		return copy;
	close(copy);
	return -1;
}

void holders_add_pipe(struct holder_search *s, const struct member *member, int pidfd, int fd)
{
	int copy = copy_descriptor(pidfd, fd, S_IFIFO);

	if (copy < 0)
		return;
	add_buffer(s, member, HOLDER_PIPE, unread_bytes(copy));
	close(copy);
}

/* A message counts for the socket that sent it or, once that is closed, for the one that has it. */
static uint64_t unix_socket_bytes(int fd)
{
	uint32_t memory[SK_MEMINFO_VARS] = {};
	socklen_t size = sizeof(memory);
	struct pollfd state = { .fd = fd };

	getsockopt(fd, SOL_SOCKET, SO_MEMINFO, memory, &size);
	poll(&state, 1, 0);
	return memory[SK_MEMINFO_WMEM_ALLOC] + (state.revents & POLLHUP ? unread_bytes(fd) : 0);
}

void holders_add_socket(struct holder_search *s, const struct member *member, int pidfd, int fd,
			uint64_t inode)
{
	const struct strmap_entry *queued;
	char text[64], protocol[32] = "";
	int copy;

	snprintf(text, sizeof(text), "%" PRIu64, inode);
	queued = strmap_find(&s->socket_queues, text);
	if (queued)
		add_buffer(s, member, HOLDER_SOCKET, queued->value);
	if (queued || !s->wants_buffers)
		return;
	snprintf(text, sizeof(text), "/proc/%d/fd/%d", (pid_t)member->pid, fd);
	getxattr(text, "system.sockprotoname", protocol, sizeof(protocol) - 1);
	copy = strncmp(protocol, "UNIX", 4) ? -1 : copy_descriptor(pidfd, fd, S_IFSOCK);
	if (copy < 0)
		return;
	add_buffer(s, member, HOLDER_UNIX_SOCKET, unix_socket_bytes(copy));
	close(copy);
}

static void read_socket_table(struct holder_search *s, FILE *table)
{
	char line[512];

	for (size_t count = 0; count < MAX_SOCKETS && fgets(line, sizeof(line), table); count++) {
		char *fields[FIELD_INODE + 1], *rest, *end;
		uint64_t bytes;

		for (int i = 0; i <= FIELD_INODE; i++)
			fields[i] = strtok_r(i ? NULL : line, " ", &rest);
		if (!count || !fields[FIELD_INODE])
			continue;
		bytes = strtoull(fields[FIELD_QUEUES], &end, 16);
		bytes += *end == ':' ? strtoull(end + 1, NULL, 16) : 0;
		if (bytes)
			strmap_get(&s->socket_queues, fields[FIELD_INODE])->value = bytes;
	}
}

void holders_read_socket_queues(struct holder_search *s, pid_t pid)
{
	static const char *const tables[] = { "tcp", "tcp6", "udp", "udp6" };

	if (!holders_is_new_namespace(s, pid, "net"))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		FILE *table = kernel_file_open("/proc/%d/net/%s", pid, tables[i]);

		if (!table)
			continue;
		read_socket_table(s, table);
		fclose(table);
	}
}
