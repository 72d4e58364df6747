// SPDX-License-Identifier: GPL-2.0-only
#include "cli/live.h"

/* The process as it is now. Its baseline goes to @before, unless that has a profile already. */
static struct profile *profile_with_baseline(const struct options *options, struct profile **before)
{
	struct nmt_process process;
	struct capture capture;
	struct profile *p = profile_target(&capture, options, *before != NULL, &process);

	capture_close(&capture);
	if (p)
		capture_descendants(p);
	if (p && !*before)
		*before = load_baseline(&process);
	return p;
}

static int run_diff(const struct options *options)
{
	bool live = options->given & OPTS_PROCESS;
	struct profile *before = NULL, *after = NULL;
	int status;

	if (live ? options->nr_args > 1 : options->nr_args != 2)
		return usage_error(options, "diff takes --pid, two files, or a file and --pid");
	if (options->nr_args) {
		before = open_saved(options->args[0]);
		if (!before)
			return -1;
	}
	if (live)
		after = profile_with_baseline(options, &before);
	else
		after = open_saved(options->args[1]);
	status = before && after ? write_report(options, before, after, stdout) : -1;
	profile_free(before);
	profile_free(after);
	return status;
}

const struct command cmd_diff = {
	.name = "diff",
	.summary = "show what has grown since the baseline, or between two snapshots",
	.usage = "--pid PID [BEFORE.json] [OPTION...]\n"
		 "BEFORE.json AFTER.json [OPTION...]",
	.help = "Compare a process with its baseline or a saved snapshot, or compare two saved\n"
		"snapshots. They may be of different runs of one program. Unless --by is given,\n"
		"each grown byte is listed once: under the stack that holds its malloc block if\n"
		"that is known, and otherwise under the stack that mapped it.\n"
		"\n"
		"  nmtctl baseline --pid 4242; sleep 600; nmtctl diff --pid 4242\n"
		"  nmtctl diff monday.json friday.json --detail\n",
	.flags = OPTS_PROCESS | OPTS_REPORT | OPTS_CAPTURE,
	.formats = FORMATS_DIFF,
	.json_has_sites = true,
	.max_args = 2,
	.run = run_diff,
};
