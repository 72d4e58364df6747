// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "capture/successor.h"
#include "profile/figure.h"
#include "util/alloc.h"

#define MAX_WAITS 50
#define WAIT_US 10000

uint64_t ticks_now(void)
{
	const uint64_t rate = sysconf(_SC_CLK_TCK);
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return now.tv_sec * rate + now.tv_nsec * rate / 1000000000;
}

/* An upgrade replaces the file, and the program is still the same one. */
static char *program_of(pid_t pid)
{
	static const char deleted[] = " (deleted)";
	char link[32], path[PATH_MAX];
	ssize_t length;

	snprintf(link, sizeof(link), "/proc/%d/exe", pid);
	length = readlink(link, path, sizeof(path) - 1);
	path[length < 0 ? 0 : length] = '\0';
	if (length >= (ssize_t)sizeof(deleted) && !strcmp(path + length - strlen(deleted), deleted))
		path[length - strlen(deleted)] = '\0';
	return must(strdup(path));
}

bool lineage_begin(struct lineage *lineage, pid_t pid)
{
	struct proc_stat stat;

	*lineage = (struct lineage){ .pid = pid, .seen_ticks = ticks_now() };
	/* The command line of a process that sleeps in the kernel cannot be read. */
	for (int i = 0; i < MAX_WAITS && proc_read_stat(pid, &stat) && stat.is_blocked; i++)
		usleep(WAIT_US);
	if (!proc_read_stat(pid, &stat) || proc_anonymous(pid, false) == UNKNOWN)
		return false;
	lineage->comm = must(strdup(stat.comm));
	lineage->exe = program_of(pid);
	lineage->command = proc_command_line(pid, &stat);
	lineage->cgroup = proc_cgroup(pid) ?: must(strdup(""));
	return true;
}

void lineage_free(struct lineage *lineage)
{
	free(lineage->comm);
	free(lineage->exe);
	free(lineage->command);
	free(lineage->cgroup);
}

static bool is_same_command(const struct lineage *lineage, pid_t pid)
{
	struct lineage other;
	bool same = lineage_begin(&other, pid) && !strcmp(other.exe, lineage->exe) &&
		    !strcmp(other.command, lineage->command) &&
		    !strcmp(other.cgroup, lineage->cgroup);

	lineage_free(&other);
	return same;
}

bool lineage_advance(struct lineage *lineage)
{
	struct pids pids = proc_list();
	const pid_t latest = lineage->pid;
	uint64_t oldest = UINT64_MAX;
	struct proc_stat stat;

	for (size_t i = 0; i < pids.count; i++) {
		if (proc_read_stat(pids.all[i], &stat) &&
		    (stat.start_ticks >= lineage->seen_ticks || pids.all[i] == latest) &&
		    stat.start_ticks < oldest && !strcmp(stat.comm, lineage->comm) &&
		    is_same_command(lineage, pids.all[i])) {
			oldest = stat.start_ticks;
			lineage->pid = pids.all[i];
		}
	}
	free(pids.all);
	return oldest != UINT64_MAX;
}
