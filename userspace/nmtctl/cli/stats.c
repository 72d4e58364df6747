// SPDX-License-Identifier: GPL-2.0-only
#include "capture/records.h"
#include "cli/live.h"

static int show_stats(const struct options *options)
{
	struct tracker_stats stats;
	struct nmt *nmt = open_module();
	struct output output;
	int err;

	if (!nmt)
		return -1;
	err = capture_stats(nmt, &stats);
	nmt_close(nmt);
	if (err)
		return module_failed(err, "read the module's state");
	if (output_open(&output, options->output, stdout))
		return -1;
	format_stats(output.file, &stats, &options->style);
	return output_close(&output, 0);
}

const struct command cmd_stats = {
	.name = "stats",
	.summary = "show the tracker's own memory, backlog and losses",
	.usage = "[OPTION...]",
	.help = "Show the module's version and state. Lost events and repaired bytes are 0 unless\n"
		"a limit was reached; `nmtctl load PARAMETER=VALUE` raises one.\n",
	.flags = OPT_FORMAT | OPT_OUTPUT | OPT_SCALE,
	.formats = FORMATS_PLAIN,
	.run = show_stats,
};
