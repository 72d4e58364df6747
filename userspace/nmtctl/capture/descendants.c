// SPDX-License-Identifier: GPL-2.0-only
/*
 * The processes below a tracked one, from /proc. A diff uses them to tell when the memory has gone to
 * a child. None of the files read here waits for a process's mmap lock.
 */
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "capture/capture.h"
#include "util/alloc.h"

static bool runs_program(uint64_t pid, const char *exe)
{
	char *link = new_string("/proc/%" PRIu64 "/exe", pid), target[4096] = "";
	bool same = readlink(link, target, sizeof(target) - 1) > 0 && same_name(target, exe);

	free(link);
	return same;
}

static void add_descendant(struct profile *p, uint64_t pid)
{
	char *path = new_string("/proc/%" PRIu64 "/status", pid), line[128];
	struct descendant found = { .pid = pid };
	FILE *status = fopen(path, "re");

	free(path);
	if (!status)
		return;
	while (fgets(line, sizeof(line), status)) {
		char *value = line, *label = strsep(&value, "\t");

		if (!value)
			continue;
		if (!strcmp(label, "Name:"))
			found.comm = profile_intern(p, strsep(&value, "\n"));
		else if (!strcmp(label, "RssAnon:") || !strcmp(label, "VmSwap:"))
			found.anonymous += strtoull(value, NULL, 10) << 10;
	}
	fclose(status);
	found.shares_program = runs_program(pid, p->process.exe);
	*APPEND(p->descendants, p->nr_descendants) = found;
}

/* Each thread lists the children that it has forked. */
static void add_children_of(struct profile *p, uint64_t parent)
{
	char *pattern = new_string("/proc/%" PRIu64 "/task/*/children", parent);
	glob_t lists = {};

	glob(pattern, GLOB_NOSORT, NULL, &lists);
	for (size_t i = 0; i < lists.gl_pathc; i++) {
		FILE *list = fopen(lists.gl_pathv[i], "re");
		char word[24];

		if (!list)
			continue;
		while (p->nr_descendants < MAX_DESCENDANTS && fscanf(list, "%23s", word) == 1) {
			uint64_t pid = strtoull(word, NULL, 10);

			/* nmtctl may itself be below the shell that it looks at. */
			if (pid != (uint64_t)getpid())
				add_descendant(p, pid);
		}
		fclose(list);
	}
	globfree(&lists);
	free(pattern);
}

void capture_descendants(struct profile *p)
{
	if (p->process.state != STATE_LIVE || p->process.pid == UNKNOWN)
		return;
	add_children_of(p, p->process.pid);
	for (size_t i = 0; i < p->nr_descendants && p->nr_descendants < MAX_DESCENDANTS; i++)
		add_children_of(p, p->descendants[i].pid);
	/* With only a part of them, one that was left out before would pass for a new one. */
	p->has_descendants = p->nr_descendants < MAX_DESCENDANTS;
}
