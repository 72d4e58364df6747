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
#include <zlib.h>

#include "cli/service.h"
#include "util/alloc.h"
#include "util/boot.h"
#include "util/message.h"
#include "util/name.h"
#include "util/progress.h"

#define PREFIX "baseline-"
#define CGROUP_PREFIX "cgroup-"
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

/*
 * A cgroup's baseline lasts as long as the attach that covers it. Its name has a checksum of the
 * path, which the file has in full.
 */
static char *cgroup_baseline_path(const char *path, const struct nmt_cgroup *cover)
{
	return new_string(RUN_DIRECTORY "/" CGROUP_PREFIX "%llx-%llu-%08lx.json", cover->started_at,
			  cover->id, crc32(0, (const Bytef *)path, strlen(path)));
}

/* A cgroup further in may have come to stand since it was taken. NULL if there is none. */
static char *find_cgroup_baseline(const struct service *service)
{
	char *found = NULL;
	size_t longest = 0;

	for (struct nmt_cgroup cover = {}; next_standing(service->capture.nmt, &cover);) {
		char *path = cgroup_baseline_path(service->path, &cover);

		if (strlen(cover.path) <= longest || access(path, F_OK)) {
			free(path);
			continue;
		}
		free(found);
		found = path;
		longest = strlen(cover.path);
	}
	return found;
}

struct cgroup_profile *load_cgroup_baseline(const struct service *service)
{
	char *path = find_cgroup_baseline(service), *word = shell_word(service->path);
	struct cgroup_profile *c = path ? open_saved_cgroup(path) : NULL;

	if (!path || (c && !same_name(c->path, service->path))) {
		fail("the cgroup %s has no baseline; take one with `nmtctl baseline --cgroup %s`",
		     service->path, word);
		cgroup_profile_free(c);
		c = NULL;
	}
	free(word);
	free(path);
	return c;
}

static bool still_stands(struct nmt *nmt, const char *name)
{
	uint64_t started_at = strtoull(name + strlen(CGROUP_PREFIX), NULL, 16);
	struct nmt_cgroup standing = {};

	while (next_standing(nmt, &standing))
		if (standing.started_at == started_at)
			return true;
	return false;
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

static bool is_stale(struct nmt *nmt, const char *name)
{
	if (!strncmp(name, CGROUP_PREFIX, strlen(CGROUP_PREFIX)))
		return !still_stands(nmt, name);
	return !strncmp(name, PREFIX, strlen(PREFIX)) && !is_current(nmt, name);
}

/* /run is memory: keep only the baselines of what the module still knows. */
static int prepare_directory(struct nmt *nmt)
{
	DIR *dir = mkdir(RUN_DIRECTORY, 0700) && errno != EEXIST ? NULL : opendir(RUN_DIRECTORY);

	if (!dir)
		return fail("cannot use " RUN_DIRECTORY ": %m; " SAVE_ELSEWHERE);
	for (const struct dirent *file; (file = readdir(dir));)
		if (is_stale(nmt, file->d_name))
			unlinkat(dirfd(dir), file->d_name, 0);
	closedir(dir);
	return 0;
}

static int baseline_of_cgroup(const struct options *options)
{
	struct service service = {};
	int status = service_track(&service, options) ?: prepare_directory(service.capture.nmt);

	if (!status) {
		struct cgroup_profile *c = service_profile(&service, NULL);
		char *path = cgroup_baseline_path(service.path, &service.cover);

		status = save_cgroup(path, false, c);
		progress_end();
		if (status)
			note("a baseline goes only there; you can instead " SAVE_ELSEWHERE);
		else
			format_cgroup_baseline(stdout, c, path, &options->style);
		free(path);
		cgroup_profile_free(c);
	}
	service_close(&service);
	return status;
}

static int baseline_of_process(const struct options *options)
{
	struct nmt_process process;
	struct capture capture;
	struct profile *p = profile_target(&capture, options, true, &process);
	int status = p ? prepare_directory(capture.nmt) : -1;

	if (!status) {
		char *path = baseline_path(&process);

		capture_descendants(p);
		capture_charges(p);
		status = save_profile(path, false, p);
		progress_end();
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

static int run_baseline(const struct options *options)
{
	return options->cgroup ? baseline_of_cgroup(options) : baseline_of_process(options);
}

const struct command cmd_baseline = {
	.name = "baseline",
	.summary = "remember a process or a cgroup as it is now, for diff",
	.usage = "--pid PID [OPTION...]\n"
		 "--cgroup DIR [OPTION...]",
	.help = "Save a snapshot under " RUN_DIRECTORY " for `nmtctl diff`, in place of the last,\n"
		"and begin tracking if need be. Give both commands the same --tag rules.\n"
		"With --malloc, the diff also says who holds the new blocks of the heap.\n",
	.flags = OPTS_PROCESS | OPTS_CGROUP | OPT_NO_TOUCH | OPTS_MALLOC | OPTS_CAPTURE |
		 OPT_FORMAT,
	.needs = OPTS_PROCESS | OPTS_CGROUP,
	.formats = FORMATS_PLAIN,
	.run = run_baseline,
};
