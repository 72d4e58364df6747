// SPDX-License-Identifier: GPL-2.0-only
/* From --name, --unit and --container to the --pid or --cgroup that each stands for. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "capture/cgroupfs.h"
#include "capture/own.h"
#include "capture/services.h"
#include "cli/commands.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/title.h"

#define MAX_LISTED 8
#define LISTED_TITLE 60

/* The kernel keeps 15 bytes of a name, so a longer one is looked for in the title too. */
static bool has_name(pid_t pid, const struct proc_stat *stat, const char *name)
{
	size_t length = strlen(name);
	char *title;
	bool same;

	if (length <= 15 || strncmp(stat->comm, name, 15) != 0)
		return !strcmp(stat->comm, name);
	title = proc_title(pid, stat);
	same = !strncmp(title, name, length) && (!title[length] || title[length] == ' ');
	free(title);
	return same;
}

static int refuse_many(const struct pids *found, const char *name)
{
	struct proc_stat stat;

	fail("%zu processes are called '%s'; choose one with --pid, or take their service with --cgroup",
	     found->count, name);
	for (size_t i = 0; i < found->count && i < MAX_LISTED; i++) {
		char *line, *title, *cgroup;

		if (!proc_read_stat(found->all[i], &stat))
			continue;
		line = proc_command_line(found->all[i], &stat);
		title = title_abridged(line, LISTED_TITLE);
		cgroup = proc_cgroup(found->all[i]);
		note("  %d in %s: %.*s", found->all[i], cgroup ?: "?", LISTED_TITLE, title);
		free(cgroup);
		free(title);
		free(line);
	}
	return -1;
}

static int choose_by_name(struct options *options)
{
	struct pids pids = proc_list();
	struct proc_stat stat;
	size_t kept = 0;
	int status = 0;

	for (size_t i = 0; i < pids.count; i++)
		if (proc_read_stat(pids.all[i], &stat) &&
		    has_name(pids.all[i], &stat, options->name) &&
		    proc_anonymous(pids.all[i], false) != UNKNOWN && !own_is_process(pids.all[i]))
			pids.all[kept++] = pids.all[i];
	pids.count = kept;
	if (kept == 1)
		options->pid = pids.all[0];
	else if (kept)
		status = refuse_many(&pids, options->name);
	else
		status = fail(
			"no running process is called '%s'; `nmtctl top` shows the names, and `nmtctl list` those that have ended",
			options->name);
	free(pids.all);
	options->given |= OPT_PID;
	return status;
}

int choose_target(struct options *options)
{
	char *path;

	if (options->command->is_offline)
		return 0;
	if (options->given & OPT_NAME)
		return choose_by_name(options);
	if (!(options->given & (OPT_UNIT | OPT_CONTAINER)))
		return 0;
	path = options->given & OPT_UNIT ? service_find_unit(options->name) :
					   service_find_container(options->name);
	if (!path)
		return -1;
	options->found_cgroup = cgroupfs_directory(path);
	options->cgroup = options->found_cgroup;
	free(path);
	return 0;
}
