// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>

#include "cli/service.h"
#include "util/alloc.h"
#include "util/message.h"

static int write_all(const struct options *options, struct profile *const *list, size_t count)
{
	struct output output;
	struct style style;

	if (open_report(options, stdout, &output, &style))
		return -1;
	return output_close(&output, present_reports(output.file, list, count, &style));
}

static int snapshot_all(const struct options *options)
{
	struct nmt_process process = {};
	struct profile **list = NULL;
	struct capture capture;
	size_t count = 0;
	int status = open_capture(&capture, options);

	while (!status && next_process(capture.nmt, &process)) {
		struct profile *p;
		int err = try_profile(&capture, options, process.id, &p);

		if (p) {
			list = array_make_room(list, count, sizeof(struct profile *));
			list[count++] = p;
		} else if (err != -ENOENT) {
			status = module_failed(err, "take a snapshot");
		}
	}
	capture_close(&capture);
	/* A timer that feeds Prometheus expects to find nothing at times. */
	if (!status && !count && options->style.format != FORMAT_PROMETHEUS)
		note(NOTHING_TRACKED);
	if (!status)
		status = write_all(options, list, count);
	while (count)
		profile_free(list[--count]);
	free(list);
	return status;
}

static int snapshot_cgroup(const struct options *options)
{
	struct cgroup_profile *c = NULL;
	struct service service = {};
	int status = service_track(&service, options);

	if (!status)
		c = service_profile(&service, NULL);
	service_close(&service);
	if (c)
		status = write_cgroup_report(options, NULL, c);
	cgroup_profile_free(c);
	return status;
}

static int run_snapshot(const struct options *options)
{
	struct profile *p;
	int status;

	if (options->given & OPT_ALL)
		return snapshot_all(options);
	if (options->cgroup)
		return snapshot_cgroup(options);
	p = profile_from_options(options);
	status = p ? write_report(options, NULL, p, stdout) : -1;
	profile_free(p);
	return status;
}

const struct command cmd_snapshot = {
	.name = "snapshot",
	.summary = "show where a process's memory is, and who mapped it",
	.usage = "--pid PID [OPTION...]\n"
		 "--cgroup DIR [OPTION...]\n"
		 "--all [OPTION...]",
	.help = "Report on a process, and begin tracking it if need be. Memory from before that\n"
		"has no call stacks. For a process that has ended, report its last state.\n"
		"For a cgroup, split its charge and name what holds it, in processes or outside.\n"
		"--all reports on every tracked process, and never begins tracking.\n"
		"\n"
		"  nmtctl snapshot --pid 4242 --detail\n"
		"  nmtctl snapshot --pid 4242 --tag 'Zlib=inflate*' --by resident\n"
		"  nmtctl snapshot --all --format prometheus -o nmt.prom\n",
	.flags = OPTS_PROCESS | OPTS_CGROUP | OPT_NO_TOUCH | OPTS_MALLOC | OPT_ALL | OPTS_REPORT |
		 OPTS_CAPTURE,
	.needs = OPTS_PROCESS | OPTS_CGROUP | OPT_ALL,
	.formats = FORMATS_REPORT,
	.run = run_snapshot,
};
