// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "capture/kernel_file.h"
#include "capture/proc.h"
#include "profile/figure.h"
#include "util/alloc.h"
#include "util/title.h"

#define MAX_TITLE 200

/* Fields of /proc/PID/stat, numbered as in proc(5), and the task flags that are used here. */
#define STAT_PARENT 4
#define STAT_FLAGS 9
#define STAT_START 22
#define PF_FORKNOEXEC 0x40
#define PF_KTHREAD 0x200000

struct pids proc_list(void)
{
	DIR *proc = opendir("/proc");
	struct pids pids = {};

	if (!proc)
		return pids;
	for (const struct dirent *entry; (entry = readdir(proc));)
		if (entry->d_name[0] > '0' && entry->d_name[0] <= '9')
			*APPEND(pids.all, pids.count) = (pid_t)strtol(entry->d_name, NULL, 10);
	closedir(proc);
	return pids;
}

bool proc_read_stat(pid_t pid, struct proc_stat *stat)
{
	uint64_t fields[STAT_START + 1];
	struct kernel_file file;
	char *name, *end;

	kernel_file_read(&file, "/proc/%d/stat", pid);
	name = strchr(file.text, '(');
	end = strrchr(file.text, ')');
	if (!name || !end || strlen(end) < strlen(") S "))
		return false;
	*stat = (struct proc_stat){ .is_zombie = end[2] == 'Z', .is_blocked = end[2] == 'D' };
	memcpy(stat->comm, name + 1, MIN((size_t)(end - name - 1), sizeof(stat->comm) - 1));
	end += strlen(") S");
	for (int i = STAT_PARENT; i <= STAT_START; i++)
		fields[i] = strtoull(end, &end, 10);
	stat->parent = (pid_t)fields[STAT_PARENT];
	stat->start_ticks = fields[STAT_START];
	stat->forked = fields[STAT_FLAGS] & PF_FORKNOEXEC;
	stat->is_kernel_thread = fields[STAT_FLAGS] & PF_KTHREAD;
	return true;
}

/* A process whose first thread has ended shows its memory only through the others. */
static uint64_t anonymous_by_thread(pid_t pid)
{
	char *path = new_string("/proc/%d/task", pid);
	DIR *threads = opendir(path);
	uint64_t bytes = UNKNOWN;
	struct kernel_file file;

	free(path);
	if (!threads)
		return UNKNOWN;
	for (const struct dirent *entry; bytes == UNKNOWN && (entry = readdir(threads));) {
		if (entry->d_name[0] == '.' ||
		    !kernel_file_read(&file, "/proc/%d/task/%s/status", pid, entry->d_name))
			continue;
		bytes = kernel_file_number(&file, "RssAnon:");
		if (bytes != UNKNOWN)
			bytes += known_or_zero(kernel_file_number(&file, "VmSwap:"));
	}
	closedir(threads);
	return bytes;
}

uint64_t proc_anonymous(pid_t pid, bool with_swap)
{
	uint64_t resident, shared;
	struct kernel_file file;
	struct proc_stat stat;
	char *end;

	if (!kernel_file_read(&file, "/proc/%d/statm", pid))
		return UNKNOWN;
	if (!strtoull(file.text, &end, 10))
		return proc_read_stat(pid, &stat) && stat.is_zombie ? anonymous_by_thread(pid) :
								      UNKNOWN;
	resident = strtoull(end, &end, 10);
	shared = strtoull(end, NULL, 10);
	resident = (resident - MIN(shared, resident)) * getpagesize();
	if (with_swap && kernel_file_read(&file, "/proc/%d/status", pid))
		resident += known_or_zero(kernel_file_number(&file, "VmSwap:"));
	return resident;
}

char *proc_command_line(pid_t pid, const struct proc_stat *stat)
{
	struct kernel_file file;
	char *title = file.text, *slash;
	size_t length;

	/* The command line is read under the process's mmap lock. */
	if (stat->is_blocked || !kernel_file_read(&file, "/proc/%d/cmdline", pid) || !*title)
		return must(strdup(stat->comm));
	slash = memrchr(title, '/', strcspn(title, " "));
	if (slash && slash[1])
		title = slash + 1;
	length = file.length - (title - file.text);
	while (length && (!title[length - 1] || title[length - 1] == ' '))
		length--;
	for (size_t i = 0; i < length; i++)
		title[i] = title[i] ?: ' ';
	return must(strndup(title, length));
}

char *proc_title(pid_t pid, const struct proc_stat *stat)
{
	char *line = proc_command_line(pid, stat), *title = title_abridged(line, MAX_TITLE);

	title[strnlen(title, MAX_TITLE)] = '\0';
	free(line);
	return title;
}

char *proc_cgroup(pid_t pid)
{
	struct kernel_file file;
	char *rest = file.text, *found = NULL;

	kernel_file_read(&file, "/proc/%d/cgroup", pid);
	for (char *line; (line = strsep(&rest, "\n"));) {
		char *controllers;

		strsep(&line, ":");
		controllers = strsep(&line, ":");
		if (line && (strstr(controllers, "memory") || (!*controllers && !found)))
			found = line;
	}
	return found ? must(strdup(found)) : NULL;
}
