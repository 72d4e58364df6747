// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "cli/commands.h"
#include "util/units.h"

static int write_layout(const struct options *options, const struct profile *p, unsigned int views)
{
	struct output output;
	struct style style;

	if (open_report(options, stdout, &output, &style))
		return -1;
	return output_close(&output, present_layout(output.file, p, views, &style));
}

static unsigned int parse_view(const char *word)
{
	int index = parse_choice(word, view_names);

	if (index >= 0)
		return 1U << index;
	return strcasecmp(word, "all") ? 0 : VIEW_ALL;
}

static int run_analyze(const struct options *options)
{
	bool live = options->given & OPTS_PROCESS;
	enum figure by = options->style.by;
	const char *file = NULL;
	unsigned int views = 0;
	struct profile *p;
	int status;

	for (char **word = options->args; *word; word++) {
		views |= parse_view(*word);
		if (parse_view(*word))
			continue;
		if (live || file)
			return usage_error(
				options, "'%s' is not used, free, count, space, age, names or all",
				file ?: *word);
		file = *word;
	}
	if (!live && !file)
		return usage_error(options, "analyze needs --pid or a saved snapshot");
	if (by && by != FIG_COMMITTED && by != FIG_RESIDENT)
		return usage_error(options, "here --by takes committed or resident");
	p = live ? profile_from_options(options) : open_saved(file);
	status = p ? write_layout(options, p, views ?: VIEW_ALL) : -1;
	profile_free(p);
	return status;
}

const struct command cmd_analyze = {
	.name = "analyze",
	.summary = "draw the address space: regions, holes, fullness and age",
	.usage = "[VIEW...] --pid PID [OPTION...]\n"
		 "[VIEW...] FILE [OPTION...]",
	.help = "Show how an address space is laid out. FILE is a snapshot saved with --detail.\n"
		"\n"
		"  used    the largest regions, and their sizes as histograms\n"
		"  free    holes, uncommitted gaps, and where one unmap would free the most\n"
		"  count   a map of the number of regions\n"
		"  space   maps of how much is committed and resident; --by picks one\n"
		"  age     a map of when each part last changed\n"
		"  names   what lies where\n"
		"  all     all of these: the default\n"
		"\n"
		"  nmtctl analyze space --pid 4242 --granularity 64K\n"
		"  nmtctl analyze app.json --format svg -o app.svg\n",
	.flags = OPTS_PROCESS | OPTS_CAPTURE | OPT_FORMAT | OPT_OUTPUT | OPT_SCALE | OPT_TOP |
		 OPT_BY | OPT_GRANULARITY,
	.formats = FORMATS_PLAIN | 1 << FORMAT_SVG,
	.max_args = 8,
	.run = run_analyze,
};
