// SPDX-License-Identifier: GPL-2.0-only
/*
 * A baseline is a saved snapshot. Ids start again when the module is loaded, so its name also has
 * the moment at which tracking began.
 */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/live.h"
#include "util/alloc.h"
#include "util/boot.h"
#include "util/message.h"

#define PREFIX "baseline-"
#define SAVE_ELSEWHERE \
	"save `nmtctl snapshot --detail --format json` elsewhere, and give that file to `nmtctl diff`"

static char *baseline_path(const struct nmt_process *process)
{
	return new_string(RUN_DIRECTORY "/" PREFIX "%llu-%llx-%.8s.json", process->id,
			  process->started_at, this_boot());
}

struct profile *load_baseline(const struct nmt_process *process)
{
	char *path = baseline_path(process);
	struct profile *p = NULL;

	if (access(path, F_OK))
		fail("process %d has no baseline; take one with `nmtctl baseline --pid %d`",
		     process->pid, process->pid);
	else
		p = open_saved(path);
	free(path);
	return p;
}

/* Also of the temporary file that another nmtctl may be writing. */
static bool is_current(struct nmt *nmt, const char *name)
{
	struct nmt_process process = {
		.size = sizeof(process),
		.id = strtoull(name + strlen(PREFIX), NULL, 10),
	};
	char *path;
	bool same;

	if (nmt_get_process(nmt, &process))
		return false;
	path = baseline_path(&process);
	same = !strncmp(name, basename(path), strlen(basename(path)));
	free(path);
	return same;
}

/* /run is memory: keep only the baselines of processes that the module still knows. */
static int prepare_directory(struct nmt *nmt)
{
	DIR *dir = mkdir(RUN_DIRECTORY, 0700) && errno != EEXIST ? NULL : opendir(RUN_DIRECTORY);

	if (!dir)
		return fail("cannot use " RUN_DIRECTORY ": %m; " SAVE_ELSEWHERE);
	for (const struct dirent *file; (file = readdir(dir));)
		if (!strncmp(file->d_name, PREFIX, strlen(PREFIX)) &&
		    !is_current(nmt, file->d_name))
			unlinkat(dirfd(dir), file->d_name, 0);
	closedir(dir);
	return 0;
}

static int run_baseline(const struct options *options)
{
	struct nmt_process process;
	struct capture capture;
	struct profile *p = profile_target(&capture, options, true, &process);
	int status = p ? prepare_directory(capture.nmt) : -1;

	if (!status) {
		char *path = baseline_path(&process);

		capture_descendants(p);
		status = save_profile(path, p);
		if (status)
			note("a baseline goes only there; you can instead " SAVE_ELSEWHERE);
		else
			format_baseline(stdout, p, path, options->given & OPT_ID, &options->style);
		free(path);
	}
	profile_free(p);
	capture_close(&capture);
	return status;
}

const struct command cmd_baseline = {
	.name = "baseline",
	.summary = "remember a process as it is now, for diff",
	.usage = "--pid PID [OPTION...]",
	.help = "Save a snapshot under " RUN_DIRECTORY
		" for `nmtctl diff --pid`, in place of the last,\n"
		"and begin tracking if need be. Give both commands the same --tag rules.\n",
	.flags = OPTS_PROCESS | OPT_NO_TOUCH | OPTS_CAPTURE | OPT_FORMAT,
	.needs = OPTS_PROCESS,
	.formats = FORMATS_PLAIN,
	.run = run_baseline,
};
