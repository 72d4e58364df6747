// SPDX-License-Identifier: GPL-2.0-only
#include "cli/commands.h"

static int write_diff(const struct options *options, const struct profile *before,
		      const struct profile *after)
{
	struct output output;
	struct style style;

	if (open_report(options, stdout, &output, &style))
		return -1;
	return output_close(&output, format_diff(output.file, before, after, &style));
}

static int run_diff(const struct options *options)
{
	bool live = options->given & OPTS_PROCESS;
	struct profile *before = NULL, *after = NULL;
	int status;

	if (live ? options->nr_args > 1 : options->nr_args != 2)
		return usage_error(options, "diff takes --pid, two files, or a file and --pid");
	if (options->nr_args) {
		before = profile_load(options->args[0]);
		if (!before)
			return -1;
	}
	if (live)
		after = profile_from_options(options, before ? NULL : &before);
	else
		after = profile_load(options->args[1]);
	status = after ? write_diff(options, before, after) : -1;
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
		"sites are ranked by their largest growth in committed, resident or malloc bytes.\n"
		"\n"
		"  nmtctl baseline --pid 4242; sleep 600; nmtctl diff --pid 4242\n"
		"  nmtctl diff monday.json friday.json --detail\n",
	.flags = OPTS_PROCESS | OPTS_REPORT | OPTS_CAPTURE,
	.formats = FORMATS_DIFF,
	.max_args = 2,
	.run = run_diff,
};
