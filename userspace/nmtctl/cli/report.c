// SPDX-License-Identifier: GPL-2.0-only
#include "capture/late_names.h"
#include "cli/commands.h"

int open_report(const struct options *options, FILE *standard, struct output *output,
		struct style *style)
{
	if (output_open(output, options->output, standard))
		return -1;
	*style = options->style;
	style_fit(style, output->file);
	return 0;
}

int write_report(const struct options *options, const struct profile *before,
		 const struct profile *p, FILE *standard)
{
	struct output output;
	struct style style;

	if (open_report(options, standard, &output, &style))
		return -1;
	return output_close(&output, present_report(output.file, before, p, &style));
}

int save_profile(const char *path, const struct profile *p)
{
	const struct options whole = {
		.output = path,
		.style = { .format = FORMAT_JSON, .detail = true },
	};

	return write_report(&whole, NULL, p, stdout);
}

static int run_report(const struct options *options)
{
	struct profile *p = profile_load(options->args[0]);
	int status;

	if (!p)
		return -1;
	if (options->given & (OPT_ADD_NAMES | OPT_DEBUGINFOD))
		add_late_names(p, options->given & OPT_DEBUGINFOD);
	analyze_loaded(p);
	status = write_report(options, NULL, p, stdout);
	profile_free(p);
	return status;
}

const struct command cmd_report = {
	.name = "report",
	.summary = "show a saved snapshot, in any format",
	.usage = "FILE [OPTION...]",
	.help = "Show a snapshot that was saved as JSON. This needs neither the module nor root.\n"
		"A FILE of - is standard input.\n"
		"\n"
		"  nmtctl snapshot --pid 4242 --detail --format json -o app.json\n"
		"  nmtctl report app.json --by resident\n"
		"  nmtctl report app.json --add-names\n"
		"  nmtctl report app.json --format pprof -o app.pb.gz\n",
	.flags = OPTS_REPORT | OPT_ADD_NAMES | OPT_DEBUGINFOD,
	.formats = FORMATS_REPORT,
	.min_args = 1,
	.max_args = 1,
	.run = run_report,
};
