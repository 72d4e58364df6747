// SPDX-License-Identifier: GPL-2.0-only
/*
 * System V segments. Attaching one would show in its counts, which PostgreSQL relies on, so its owner
 * is judged from who made it and who has it mapped.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "capture/cgroupfs.h"
#include "capture/holders.h"
#include "capture/kernel_file.h"
#include "util/alloc.h"

#define SEGMENTS "/proc/sysvipc/shm"

/* The columns of that file. */
enum {
	SEGMENT_KEY,
	SEGMENT_ID,
	SEGMENT_SIZE = 3,
	SEGMENT_MAKER,
	SEGMENT_LAST_USER,
	SEGMENT_RESIDENT = 14,
	SEGMENT_SWAPPED,
	NR_SEGMENT_COLUMNS
};

static char *segment_key(pid_t pid, uint64_t id)
{
	return new_string("%" PRIu64 " %" PRIu64, namespace_of(pid, "ipc"), id);
}

void holders_note_segment_user(struct holder_search *s, pid_t pid, uint64_t id)
{
	char *key = segment_key(pid, id);

	if (!strmap_find(&s->segment_users, key))
		strmap_get(&s->segment_users, key)->value = pid;
	free(key);
}

static int open_namespace(pid_t pid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/ns/ipc", pid);
	return open(path, O_RDONLY | O_CLOEXEC);
}

/* The file goes on showing the namespace in which it was opened. */
static FILE *open_segments_of(pid_t pid)
{
	int own, other;
	FILE *list = NULL;

	if (namespace_of(pid, "ipc") == namespace_of(getpid(), "ipc"))
		return kernel_file_open(SEGMENTS);
	own = open_namespace(getpid());
	other = open_namespace(pid);
	if (own >= 0 && other >= 0 && !setns(other, CLONE_NEWIPC)) {
		list = kernel_file_open(SEGMENTS);
		setns(own, CLONE_NEWIPC);
	}
	if (own >= 0)
		close(own);
	if (other >= 0)
		close(other);
	return list;
}

static enum page_owner owner_of_process(const struct holder_search *s, pid_t pid)
{
	char *cgroup = pid ? proc_cgroup(pid) : NULL;
	enum page_owner owner = OWNER_UNKNOWN;

	if (cgroup)
		owner = cgroupfs_covers(s->c->path, cgroup) ? OWNER_THIS : OWNER_OTHER;
	free(cgroup);
	return owner;
}

static void add_segment(struct holder_search *s, pid_t viewer, const uint64_t *columns)
{
	char *key = segment_key(viewer, columns[SEGMENT_ID]);
	const struct strmap_entry *user = strmap_find(&s->segment_users, key);
	enum page_owner maker = owner_of_process(s, (pid_t)columns[SEGMENT_MAKER]);
	enum page_owner last = owner_of_process(s, (pid_t)columns[SEGMENT_LAST_USER]);
	char name[32];
	struct held_object object = {
		.kind = HOLDER_SYSV,
		.name = name,
		.pid = user ? user->value : UNKNOWN,
		.bytes = columns[SEGMENT_RESIDENT] + columns[SEGMENT_SWAPPED],
		.size = columns[SEGMENT_SIZE],
		.uncertain = maker != OWNER_THIS,
	};

	free(key);
	snprintf(name, sizeof(name), "shmid %" PRIu64, columns[SEGMENT_ID]);
	if (maker == OWNER_THIS || (last == OWNER_THIS && !user))
		object.pid = columns[maker == OWNER_THIS ? SEGMENT_MAKER : SEGMENT_LAST_USER];
	if (object.pid != UNKNOWN || (maker != OWNER_OTHER && last != OWNER_OTHER))
		holders_add(s, &object);
}

void holders_search_segments(struct holder_search *s, pid_t pid)
{
	FILE *list = holders_is_new_namespace(s, pid, "ipc") ? open_segments_of(pid) : NULL;
	uint64_t columns[NR_SEGMENT_COLUMNS];
	char line[512];

	if (!list)
		return;
	for (size_t count = 0; fgets(line, sizeof(line), list); count++) {
		char *at = line;

		s->c->gaps[GAP_DESCRIPTORS] |= !s->descriptors_left;
		if (!s->descriptors_left)
			break;
		s->descriptors_left--;
		for (int i = 0; i < NR_SEGMENT_COLUMNS; i++)
			columns[i] = strtoull(at, &at, 10);
		if (count)
			add_segment(s, pid, columns);
	}
	fclose(list);
}
