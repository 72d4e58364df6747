// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "binary/cache.h"
#include "binary/child.h"
#include "binary/copy.h"
#include "binary/owner.h"
#include "binary/perfmap.h"
#include "util/alloc.h"
#include "util/boot.h"

#define MAX_PERF_MAP (64UL << 20)

/* Anyone can create files in /tmp, so the map must belong to the process's user or to root. */
static bool open_map(struct child_inputs *inputs, const void *context)
{
	const struct nmt_process *process = context;
	bool live = process->state == NMT_STATE_LIVE;
	const struct owner owner = { .pid = live ? process->pid : 0, .uid = process->uid };
	struct stat st;
	char path[32];
	int fd;

	if (!owner_become(&owner))
		return false;
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", process->inner_pid);
	fd = owner_open(live ? ROOT_OWNER : ROOT_HOST, path, &st);
	if (fd < 0 || (st.st_uid && st.st_uid != process->uid))
		return false;
	inputs->files[inputs->count++] = (struct child_input){ fd, st.st_size };
	return true;
}

/* Of a map past the limit, only the newest part is read. */
static uint64_t tail_size(const struct child_input *map)
{
	return map->size < MAX_PERF_MAP ? map->size : MAX_PERF_MAP;
}

static ssize_t read_tail(const void *context, void *buffer, size_t size, uint64_t offset)
{
	const struct child_input *map = context;

	return read_descriptor(&map->fd, buffer, size, map->size - tail_size(map) + offset);
}

static bool copy_tail(int out, const struct child_inputs *inputs,
		      const void *context __attribute__((unused)))
{
	const struct child_input *map = &inputs->files[0];

	return copy_range(out, &(struct source){ read_tail, map }, 0, tail_size(map));
}

int perf_map_open(const struct nmt_process *process)
{
	const struct child_job job = { .open = open_map, .parse = copy_tail, .context = process };
	char *key = new_string("%s-%llx-%llx-%x.map", this_boot(), process->id, process->started_at,
			       process->execs);
	int fd = -1;

	/* The /tmp of an ended process can be this one only if it shared this pid namespace. */
	if (process->state == NMT_STATE_LIVE || process->pid == process->inner_pid)
		child_run(&job, &fd);
	if (fd >= 0)
		cache_replace(key, fd);
	else
		fd = cache_open(key);
	free(key);
	return fd;
}

static const char *skip_blanks(const char *at, const char *end)
{
	while (at < end && (*at == ' ' || *at == '\t'))
		at++;
	return at;
}

/* A hexadecimal number and the blanks after it; NULL if it is not that. */
static const char *parse_field(const char *at, const char *end, uint64_t *value)
{
	const char *digits, *next;

	if (end - at > 2 && at[0] == '0' && at[1] == 'x')
		at += 2;
	*value = 0;
	for (digits = at; at < end && isxdigit((unsigned char)*at) && !(*value >> 60); at++)
		*value = *value << 4 | (*at <= '9' ? *at - '0' : (*at | 0x20) - 'a' + 10);
	next = skip_blanks(at, end);
	return at > digits && next > at ? next : NULL;
}

static void search_line(struct lookups *set, const char *at, const char *end)
{
	struct lookup *first;
	uint64_t start, size;

	if (end > at && end[-1] == '\r')
		end--;
	at = parse_field(skip_blanks(at, end), end, &start);
	at = at ? parse_field(at, end, &size) : NULL;
	if (!at || at == end)
		return;
	for (size_t count = lookups_within(set, start, size, &first); count--; first++) {
		first->symbol = at;
		first->length = end - at < MAX_SYMBOL ? end - at : MAX_SYMBOL - 1;
	}
}

void perf_map_search(struct lookups *set, const char *text, size_t size)
{
	for (size_t at = 0; at < size;) {
		const char *end = memchr(text + at, '\n', size - at) ?: text + size;

		search_line(set, text + at, end);
		at = end - text + 1;
	}
}
