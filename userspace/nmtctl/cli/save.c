// SPDX-License-Identifier: GPL-2.0-only
/*
 * The last state of a process that was OOM-killed cannot be made again, so whatever is about to drop
 * it first writes it to a file.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/live.h"
#include "util/alloc.h"
#include "util/boot.h"
#include "util/message.h"

#define STATE_DIRECTORY "/var/lib/nmt"

/* The name is the same each time, so saving a record again replaces its file. */
static int save_in(const char *directory, const struct nmt_process *process,
		   const struct profile *p)
{
	char *path;
	int status;

	if (mkdir(directory, 0700) && errno != EEXIST)
		return fail("cannot make %s: %m", directory);
	path = new_string("%s/oom-%d-%.8s-%llx.json", directory, process->pid, this_boot(),
			  process->ended_at);
	status = save_profile(path, p);
	if (!status)
		note("saved the OOM kill of %s (pid %d); see `nmtctl report %s`", p->process.comm,
		     process->pid, path);
	free(path);
	return status;
}

static int save_oom_kill(struct capture *capture, const struct options *options,
			 const struct nmt_process *process)
{
	const char *chosen = getenv("NMT_STATE_DIR");
	struct profile *p = take_profile(capture, options, process->id);
	int status = p ? save_in(chosen && *chosen ? chosen : STATE_DIRECTORY, process, p) : -1;

	/* The disk may be full or read-only, and memory is better than nothing. */
	if (p && status)
		status = save_in(RUN_DIRECTORY, process, p);
	if (status)
		note("the OOM kill of %s (pid %d) was not saved", NAME_OF(process->comm),
		     process->pid);
	profile_free(p);
	return status;
}

int save_oom_kills(const struct options *options, size_t *count)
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
		if (process.state != NMT_STATE_OOM_KILLED)
			continue;
		if (save_oom_kill(&capture, options, &process))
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
	int status = save_oom_kills(options, &count);

	if (!status && !count && isatty(STDERR_FILENO))
		note("there is no OOM kill to save");
	return status;
}

const struct command cmd_save = {
	.name = "save",
	.summary = "write the last states of OOM-killed processes to files",
	.help = "Write each OOM kill that the module keeps to a file in $NMT_STATE_DIR, or else\n"
		"in " STATE_DIRECTORY ", and say where. `nmtctl report FILE` shows it. `unload`,\n"
		"`detach --all` and an upgrade do this by themselves.\n",
	.run = run_save,
};
