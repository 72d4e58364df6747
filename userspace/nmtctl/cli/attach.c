// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fts.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "capture/own.h"
#include "capture/probes.h"
#include "capture/supply.h"
#include "cli/live.h"
#include "util/alloc.h"
#include "util/idmap.h"
#include "util/message.h"

#define MAX_PASSES 32

/* The processes that one command has attached to. */
struct targets {
	struct nmt *nmt;
	const struct options *options;
	uint64_t *ids;
	size_t count;
	size_t created; /* those that were not tracked before */
	struct idmap seen;
};

/* Returns 0 or a negative errno. */
static int add_target(struct targets *t, pid_t pid, bool follow)
{
	struct nmt_attach result;
	int err = attach_pid(t->nmt, t->options, pid, follow, &result);

	if (err)
		return err;
	if (idmap_index(&t->seen, ID_KEY(result.id)) == t->count)
		*APPEND(t->ids, t->count) = result.id;
	t->created += result.created;
	return 0;
}

static FILE *open_members(const char *directory, const char *name)
{
	char *path = new_string("%s/%s", directory, name);
	FILE *file = fopen(path, "re");

	free(path);
	return file;
}

/* By thread, since a threaded cgroup lists no processes. It passes over the kernel's and nmt's. */
static int attach_members(struct targets *t, const char *directory)
{
	FILE *members = open_members(directory, "cgroup.threads") ?:
								    open_members(directory, "tasks");
	char line[24];
	int status = 0;

	if (!members)
		return 0;
	while (!status && fgets(line, sizeof(line), members)) {
		pid_t pid = (pid_t)strtol(line, NULL, 10);
		int err = pid && !own_is_process(pid) ? add_target(t, pid, true) : 0;

		if (err && err != -ESRCH && err != -ENXIO)
			status = attach_failed(err, pid);
	}
	fclose(members);
	return status;
}

static int attach_tree(struct targets *t, char *top)
{
	FTS *walk = must(fts_open((char *[]){ top, NULL },
				  FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL));
	int status = 0;

	for (const FTSENT *entry; !status && (entry = fts_read(walk));)
		if (entry->fts_info == FTS_D)
			status = attach_members(t, entry->fts_path);
	fts_close(walk);
	return status;
}

static bool is_cgroup(const char *path)
{
	struct statfs fs;

	return !statfs(path, &fs) &&
	       (fs.f_type == CGROUP2_SUPER_MAGIC || fs.f_type == CGROUP_SUPER_MAGIC);
}

/*
 * A member that is tracked passes that on to its children. One that is not yet can fork meanwhile,
 * so go over the members again until none is new.
 */
static int attach_cgroup(struct targets *t, const char *name)
{
	char *path = new_string("%s%s", is_cgroup(name) ? "" : CGROUP_MOUNT "/", name);
	size_t before = SIZE_MAX;
	int status = 0;

	if (!is_cgroup(path))
		status = fail("%s is not a cgroup; name a directory under " CGROUP_MOUNT
			      ", as /proc/PID/cgroup shows it",
			      name);
	for (int pass = 0; !status && t->created != before && pass < MAX_PASSES; pass++) {
		before = t->created;
		status = attach_tree(t, path);
	}
	free(path);
	if (!status && !t->count)
		return fail("the cgroup %s has no processes; start them, then attach", name);
	if (!status && t->created != before)
		note("processes keep entering %s from outside; attach again for the latest", name);
	return status;
}

static int attach_targets(struct targets *t)
{
	const struct options *options = t->options;
	struct nmt_process process = { .pid = options->pid };
	int err;

	if (options->cgroup)
		return attach_cgroup(t, options->cgroup);
	if (options->given & OPT_ID) {
		if (find_process(t->nmt, options, false, &process))
			return -1;
		if (process.state != NMT_STATE_LIVE)
			return fail(
				"that process has ended; `nmtctl snapshot --id %llu` shows its last state",
				process.id);
	}
	err = add_target(t, process.pid, false);
	return err ? attach_failed(err, process.pid) : 0;
}

static int run_attach(const struct options *options)
{
	struct targets t = { .options = options };
	int status;

	t.nmt = open_module();
	if (!t.nmt)
		return -1;
	promise_tables(t.nmt);
	status = attach_targets(&t);
	supply_tables(t.nmt);
	if (options->malloc_mode != MALLOC_OFF &&
	    probe_processes(t.nmt, t.ids, t.count,
			    options->malloc_mode == MALLOC_EXACT ? 0 : options->sample_interval))
		status = -1;
	if (t.count && list_processes(t.nmt, options, t.ids, t.count))
		status = -1;
	idmap_clear(&t.seen);
	free(t.ids);
	nmt_close(t.nmt);
	return status;
}

static int detach_one(struct nmt *nmt, uint64_t id)
{
	int err = nmt_detach_process(nmt, id);

	return err && err != -ENOENT ? module_failed(err, "detach") : 0;
}

static int run_detach(const struct options *options)
{
	struct nmt_process process = {};
	struct nmt *nmt = open_module();
	int status = 0;

	if (!nmt)
		return -1;
	if (options->given & OPT_ALL)
		save_oom_kills(options, NULL);
	else
		status = find_process(nmt, options, false, &process) ?: detach_one(nmt, process.id);
	while (options->given & OPT_ALL && !status && next_process(nmt, &process))
		status = detach_one(nmt, process.id);
	nmt_close(nmt);
	return status;
}

const struct command cmd_attach = {
	.name = "attach",
	.summary = "begin tracking a process or a cgroup",
	.usage = "--pid PID [OPTION...]\n"
		 "--cgroup DIR [OPTION...]",
	.help = "Track running processes from now on, also after nmtctl has exited. For one that\n"
		"is tracked already, change the level or add --follow or --malloc.\n"
		"--cgroup takes the processes now in DIR or below, and follows their children.\n"
		"\n"
		"  nmtctl attach --pid 4242 --follow\n"
		"  nmtctl attach --cgroup system.slice/app.service\n",
	.flags = OPTS_PROCESS | OPT_CGROUP | OPT_LEVEL | OPT_FOLLOW | OPT_NO_TOUCH | OPT_MALLOC |
		 OPT_SAMPLE_INTERVAL | OPT_FORMAT,
	.needs = OPTS_PROCESS | OPT_CGROUP,
	.formats = FORMATS_PLAIN,
	.run = run_attach,
};

const struct command cmd_detach = {
	.name = "detach",
	.summary = "stop tracking, or drop a last state",
	.usage = "--pid PID\n"
		 "--all",
	.help = "Stop tracking a process, remove its malloc probes and forget what was recorded.\n"
		"For one that has ended, drop its last state. --all first writes the last states\n"
		"of OOM kills to files, as `nmtctl save` does.\n",
	.flags = OPTS_PROCESS | OPT_ALL,
	.needs = OPTS_PROCESS | OPT_ALL,
	.run = run_detach,
};
