// SPDX-License-Identifier: GPL-2.0-only
/*
 * The last state of a process that was OOM-killed cannot be made again, so whatever is about to drop
 * it first writes it to a file. In a standing cgroup a plain SIGKILL counts too, since that is how
 * systemd-oomd, earlyoom and the kubelet kill.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/cgroup.h"
#include "cli/live.h"
#include "cli/stores.h"
#include "util/alloc.h"
#include "util/boot.h"
#include "util/message.h"

static const char *kind_of_kill(const struct nmt_process *process)
{
	return process->state == NMT_STATE_OOM_KILLED ? "OOM kill" : "kill";
}

/* The name is the same each time, so saving a record again replaces its file. */
static int save_in(const char *directory, const struct nmt_process *process,
		   const struct profile *p)
{
	char *path;
	int status;

	if (mkdir(directory, 0700) && errno != EEXIST)
		return fail("cannot make %s: %m", directory);
	path = new_string("%s/%s-%d-%.8s-%llx.json", directory,
			  process->state == NMT_STATE_OOM_KILLED ? "oom" : "kill", process->pid,
			  this_boot(), process->ended_at);
	status = save_profile(path, false, p);
	if (!status)
		note("saved the %s of %s (pid %d); see `nmtctl report %s`", kind_of_kill(process),
		     p->process.comm, process->pid, path);
	free(path);
	return status;
}

static int save_kill(struct capture *capture, const struct options *options,
		     const struct nmt_process *process)
{
	struct profile *p = take_profile(capture, options, process->id);
	int status = p ? save_in(state_directory(), process, p) : -1;

	/* The disk may be full or read-only, and memory is better than nothing. */
	if (p && status)
		status = save_in(RUN_DIRECTORY, process, p);
	if (status)
		note("the %s of %s (pid %d) was not saved", kind_of_kill(process),
		     NAME_OF(process->comm), process->pid);
	profile_free(p);
	return status;
}

static bool is_to_be_saved(struct nmt *nmt, const struct nmt_process *process, uint64_t standing_id)
{
	struct nmt_membership where = { .size = sizeof(where), .id = process->id };

	if (!was_killed(process))
		return false;
	nmt_get_membership(nmt, &where);
	if (standing_id)
		return where.standing_id == standing_id;
	return process->state == NMT_STATE_OOM_KILLED || where.standing_id;
}

int save_kills(const struct options *options, uint64_t standing_id, size_t *count)
{
	struct capture capture = { .lines = true };
	struct nmt_process process = {};
	int err, status = 0;

	if (!module_is_loaded())
		return 0;
	err = nmt_open(&capture.nmt);
	if (err)
		return module_failed(err, "look for OOM kills to save");
	while (next_process(capture.nmt, &process)) {
		if (!is_to_be_saved(capture.nmt, &process, standing_id))
			continue;
		if (save_kill(&capture, options, &process))
			status = -1;
		if (count)
			++*count;
	}
	capture_close(&capture);
	return status;
}

static int run_save(const struct options *options)
{
	size_t count = 0;
	int status = save_kills(options, 0, &count);

	if (!status && !count && isatty(STDERR_FILENO))
		note("there is no OOM kill to save");
	return status;
}

const struct command cmd_save = {
	.name = "save",
	.summary = "write the last states of OOM-killed processes to files",
	.help = "Write each OOM kill that the module keeps to a file in $NMT_STATE_DIR, or else\n"
		"in " STATE_DIRECTORY ", and say where. `nmtctl report FILE` shows it. `unload`,\n"
		"`detach --all` and an upgrade do this by themselves. In an attached cgroup, a\n"
		"process that was killed by SIGKILL is saved too.\n",
	.run = run_save,
};
