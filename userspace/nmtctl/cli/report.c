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

int write_cgroup_report(const struct options *options, const struct cgroup_profile *before,
			const struct cgroup_profile *c)
{
	struct output output;
	struct style style;

	if (open_report(options, stdout, &output, &style))
		return -1;
	return output_close(&output, present_cgroup(output.file, before, c, &style));
}

static const struct style whole = { .format = FORMAT_JSON, .detail = true };

static int open_saving(struct output *output, const char *path, bool is_given)
{
	return is_given ? output_open(output, path, stdout) : output_open_unattended(output, path);
}

int save_profile(const char *path, bool is_given, const struct profile *p)
{
	struct output output;

	if (open_saving(&output, path, is_given))
		return -1;
	return output_close(&output, present_report(output.file, NULL, p, &whole));
}

int save_cgroup(const char *path, bool is_given, const struct cgroup_profile *c)
{
	struct output output;

	if (open_saving(&output, path, is_given))
		return -1;
	return output_close(&output, present_cgroup(output.file, NULL, c, &whole));
}

static int run_report(const struct options *options)
{
	struct saved saved;
	struct profile *p;
	int status;

	if (saved_load(options->args[0], &saved.process, &saved.cgroup))
		return -1;
	for (size_t next = 0; (p = saved_next_profile(&saved, &next));) {
		if (options->given & (OPT_ADD_NAMES | OPT_DEBUGINFOD))
			add_late_names(p, options->given & OPT_DEBUGINFOD);
		analyze_loaded(p);
	}
	status = saved.process ? write_report(options, NULL, saved.process, stdout) :
				 write_cgroup_report(options, NULL, saved.cgroup);
	saved_close(&saved);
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
