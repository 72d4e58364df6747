// SPDX-License-Identifier: GPL-2.0-only
/* What the module knows of each process without taking a snapshot. */
#include <stdlib.h>

#include "cli/service.h"
#include "util/alloc.h"
#include "util/message.h"

/* Unless @nmt is NULL, text ends with its standing cgroups, or with a word if there is nothing. */
static int write_list(const struct options *options, const struct nmt_process *list, size_t count,
		      struct nmt *nmt)
{
	struct profile **profiles;
	struct output output;

	if (output_open(&output, options->output, stdout))
		return -1;
	profiles = new_array(count, sizeof(struct profile *));
	for (size_t i = 0; i < count; i++)
		profiles[i] = capture_totals(&list[i]);
	format_processes(output.file, profiles, count, &options->style);
	if (nmt && options->style.format == FORMAT_TEXT && !list_standing(nmt, output.file) &&
	    !count)
		note(NOTHING_TRACKED);
	for (size_t i = 0; i < count; i++)
		profile_free(profiles[i]);
	free(profiles);
	return output_close(&output, 0);
}

int list_processes(struct nmt *nmt, const struct options *options, const uint64_t *ids,
		   size_t count)
{
	struct nmt_process *list = new_array(count, sizeof(*list));
	size_t found = 0;
	int status;

	for (size_t i = 0; i < count; i++) {
		list[found] = (struct nmt_process){ .size = sizeof(*list), .id = ids[i] };
		found += !nmt_get_process(nmt, &list[found]);
	}
	status = write_list(options, list, found, NULL);
	free(list);
	return status;
}

static int list_all(const struct options *options)
{
	struct nmt_process process = {}, *list = NULL;
	struct nmt *nmt = open_module();
	size_t count = 0;
	int status;

	if (!nmt)
		return -1;
	while (next_process(nmt, &process))
		*APPEND(list, count) = process;
	status = write_list(options, list, count, nmt);
	nmt_close(nmt);
	free(list);
	return status;
}

const struct command cmd_list = {
	.name = "list",
	.summary = "list the tracked processes and the last states that are kept",
	.usage = "[OPTION...]",
	.help = "List the tracked processes, and the ended ones whose last state is kept.\n"
		"As text, list the attached cgroups too.\n"
		"Pids get reused; --id takes the ID from here wherever --pid works.\n"
		"PEAK is of committed bytes. RESIDENT comes from the kernel's counters.\n",
	.flags = OPT_FORMAT | OPT_OUTPUT | OPT_SCALE,
	.formats = FORMATS_PLAIN,
	.run = list_all,
};
