// SPDX-License-Identifier: GPL-2.0-only
#include "cli/service.h"

/* The process as it is now. Its baseline goes to @before, unless that has a profile already. */
static struct profile *profile_with_baseline(const struct options *options, struct profile **before)
{
	struct nmt_process process;
	struct capture capture;
	struct profile *p = profile_target(&capture, options, *before != NULL, &process);

	capture_close(&capture);
	if (p) {
		capture_descendants(p);
		capture_charges(p);
	}
	if (p && !*before)
		*before = load_baseline(&process);
	return p;
}

/* The same for a cgroup. */
static struct cgroup_profile *cgroup_with_baseline(const struct options *options,
						   struct cgroup_profile **before)
{
	struct cgroup_profile *c = NULL;
	struct service service = {};
	int status = *before ? service_track(&service, options) : service_open(&service, options);

	if (!status && !*before)
		*before = load_cgroup_baseline(&service);
	if (!status && *before)
		c = service_profile(&service, *before);
	service_close(&service);
	return c;
}

static int open_first(const struct options *options, struct saved *before)
{
	if (options->cgroup)
		before->cgroup = open_saved_cgroup(options->args[0]);
	else if (options->given & OPTS_PROCESS)
		before->process = open_saved(options->args[0]);
	else
		saved_open(before, options->args[0]);
	return before->process || before->cgroup ? 0 : -1;
}

static int run_diff(const struct options *options)
{
	bool live = options->given & (OPTS_PROCESS | OPTS_CGROUP);
	struct saved before = {}, after = {};
	int status = -1;

	if (live ? options->nr_args > 1 : options->nr_args != 2)
		return usage_error(
			options,
			"diff takes --pid or --cgroup, two files, or a file and one of those");
	if (options->nr_args && open_first(options, &before))
		return -1;
	if (options->cgroup)
		after.cgroup = cgroup_with_baseline(options, &before.cgroup);
	else if (live)
		after.process = profile_with_baseline(options, &before.process);
	else if (before.cgroup)
		after.cgroup = open_saved_cgroup(options->args[1]);
	else
		after.process = open_saved(options->args[1]);
	if (before.process && after.process)
		status = write_report(options, before.process, after.process, stdout);
	else if (after.cgroup)
		status = write_cgroup_report(options, before.cgroup, after.cgroup);
	saved_close(&before);
	saved_close(&after);
	return status;
}

const struct command cmd_diff = {
	.name = "diff",
	.summary = "show what has grown since the baseline, or between two snapshots",
	.usage = "--pid PID [BEFORE.json] [OPTION...]\n"
		 "--cgroup DIR [BEFORE.json] [OPTION...]\n"
		 "BEFORE.json AFTER.json [OPTION...]",
	.help = "Compare a process with its baseline or a saved snapshot, or compare two saved\n"
		"snapshots. They may be of different runs of one program. Unless --by is given,\n"
		"each grown byte is listed once: under the stack that holds its malloc block if\n"
		"that is known, else under the one that first touched the pages of an arena or\n"
		"copied them after a fork, and otherwise under the one that mapped it.\n"
		"For a cgroup, the rows are merged across its workers, and also name the files,\n"
		"segments, pipes and sockets that it is charged for.\n"
		"\n"
		"  nmtctl baseline --pid 4242; sleep 600; nmtctl diff --pid 4242\n"
		"  nmtctl diff --pid 4242 --format html -o leak.html\n"
		"  nmtctl diff monday.json friday.json --detail\n",
	.flags = OPTS_PROCESS | OPTS_CGROUP | OPTS_REPORT | OPTS_CAPTURE,
	.formats = FORMATS_DIFF,
	.json_has_sites = true,
	.max_args = 2,
	.run = run_diff,
};
