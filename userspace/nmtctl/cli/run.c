// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "capture/supply.h"
#include "check/prover.h"
#include "cli/launch.h"
#include "cli/live.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/output.h"
#include "util/progress.h"

/* SIGCHLD ends the wait at once, unless it comes just before it. */
#define SERVE_MS 250

static bool is_in_family(const struct profile *p, uint64_t id)
{
	for (size_t i = p->nr_children; i--;)
		if (p->children[i].id == id)
			return true;
	return id == p->process.id;
}

static void add_children(struct nmt *nmt, struct profile *p)
{
	struct nmt_process process = { .id = p->process.id };

	while (next_process(nmt, &process)) {
		struct child *child;

		/* The root is another process if nmtctl itself is being followed. */
		if (process.root_id != p->process.id && !is_in_family(p, process.parent_id))
			continue;
		child = profile_add_child(p);
		child->id = process.id;
		child->pid = process.pid ? (uint64_t)process.pid : UNKNOWN;
		child->comm = profile_intern(p, NAME_OF(process.comm));
		child->state = state_of(&process);
		child->usage.peak_reserved = process.peak_reserved;
		child->usage.peak_committed = process.peak_committed;
		child->usage.peak_resident = process.peak_resident;
		if (process.malloc_source != NMT_MALLOC_OFF)
			child->usage.peak_malloc = process.peak_malloc;
	}
}

static int report_ended(struct capture *capture, const struct options *options, uint64_t id)
{
	struct profile *p = take_profile(capture, options, id);
	int status;

	if (!p)
		return -1;
	add_children(capture->nmt, p);
	if (options->malloc_mode != MALLOC_OFF && p->process.malloc_mode == MALLOC_OFF)
		note("malloc was not tracked: %s is static, has 32 bits or never started; try --malloc-via probes",
		     p->process.comm);
	signal(SIGPIPE, SIG_IGN);
	status = write_report(options, NULL, p, stderr);
	profile_free(p);
	return status;
}

/*
 * Until its exec the command is a copy of nmtctl, which has the C library that most programs use. This
 * gives it the program too, so that an allocator in there is probed before it runs.
 */
static void map_as_code(const char *name)
{
	char *path = find_program(name);
	int fd = open(path ?: "", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd >= 0 && mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) == MAP_FAILED)
		note("cannot map %s: %m; an allocator in it is not probed", path);
	if (fd >= 0)
		close(fd);
	free(path);
}

static int prepare_program(struct nmt *nmt, const struct options *options, uint64_t id)
{
	const struct malloc_request request = malloc_request_of(options);
	char *path = find_program(options->args[0]);

	supply_program(nmt, path ?: "");
	free(path);
	return options->malloc_mode ? track_malloc_from_exec(nmt, id, &request) : 0;
}

static int track_command(struct capture *capture, const struct options *options)
{
	struct nmt_attach attached;
	struct launch launch;
	int err, status = 0;

	if (require_proof())
		return -1;
	if (options->malloc_via == VIA_PROBES)
		map_as_code(options->args[0]);
	if (launch_prepare(&launch, options))
		return -1;
	promise_tables(capture->nmt);
	err = attach_pid(capture->nmt, options, launch.pid, true, &attached);
	if (err) {
		launch_cancel(&launch);
		return attach_failed(err, launch.pid);
	}
	if (options->level == LEVEL_DETAIL && prepare_program(capture->nmt, options, attached.id)) {
		nmt_detach_process(capture->nmt, attached.id);
		launch_cancel(&launch);
		return -1;
	}
	/* The terminal is the command's for as long as that runs. */
	progress_end();
	if (!launch_start(&launch)) {
		launch_ended(&launch, true, &status);
		nmt_detach_process(capture->nmt, attached.id);
		return launch_exit_status(status);
	}
	while (!launch_ended(&launch, false, &status))
		serve_tables(capture->nmt, SERVE_MS);
	progress_begin();
	err = report_ended(capture, options, attached.id);
	progress_end();
	return launch_exit_status(status) ?: err;
}

static int run_command(const struct options *options)
{
	struct capture capture;
	int status;

	if (output_check(options->output))
		return -1;
	/* The report goes to stderr, which would otherwise be written a few bytes at a time. */
	setlinebuf(stderr);
	status = open_capture(&capture, options) ?: track_command(&capture, options);
	capture_close(&capture);
	return status;
}

const struct command cmd_run = {
	.name = "run",
	.summary = "run a command, tracked from its first instruction",
	.usage = "[OPTION...] -- COMMAND [ARGUMENT...]",
	.help = "Run COMMAND, follow its children, and report on stderr when it ends. Signals are\n"
		"passed on, and nmtctl exits as the command did: 127 if it was not found, and 126\n"
		"if it could not be run. Meanwhile the other commands work on it as usual.\n"
		"--malloc samples the calls of malloc, or records every block.\n"
		"\n"
		"  nmtctl run --user www-data --malloc -- ./server --port 8080\n"
		"  nmtctl run --detail --format json -o job.json -- python3 job.py\n",
	.flags = OPT_LEVEL | OPT_FOLLOW | OPT_NO_TOUCH | OPTS_MALLOC | OPT_USER | OPTS_REPORT |
		 OPTS_CAPTURE,
	.formats = FORMATS_REPORT,
	.min_args = 1,
	.max_args = ARGS_COMMAND,
	.run = run_command,
};
