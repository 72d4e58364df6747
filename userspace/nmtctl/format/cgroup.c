// SPDX-License-Identifier: GPL-2.0-only
/* Choosing the writer for a cgroup. The formats that hold only stacks get those of all its members. */
#include <stdlib.h>

#include "format/cgroup.h"
#include "format/writers.h"
#include "util/alloc.h"
#include "util/message.h"

static int write_members(FILE *out, const struct cgroup_report *report, const struct style *style)
{
	const struct report **list = new_array(report->nr_members, sizeof(const struct report *));
	bool metrics = style->format == FORMAT_PROMETHEUS;
	size_t count = 0;
	int status = 0;

	for (const struct member_change *m = report->members;
	     m < report->members + report->nr_members; m++)
		if (m->whole && (metrics || member_is_in_sum(report, m)))
			list[count++] = m->whole;
	if (metrics) {
		prometheus_cgroup(out, report);
		prometheus_write(out, list, count);
	} else if (!count) {
		status = fail(
			"no process of %s is tracked, so there are no stacks; use --format json",
			report->profile->path);
	} else if (style->format == FORMAT_FOLDED) {
		for (size_t i = 0; i < count; i++)
			folded_write(out, list[i], style);
	} else {
		status = pprof_write(out, list, count, style);
	}
	free(list);
	return status;
}

int format_cgroup(FILE *out, const struct cgroup_report *report, const struct style *style)
{
	if (style->format == FORMAT_TEXT)
		text_cgroup(out, report, style);
	else if (style->format == FORMAT_JSON)
		json_cgroup(out, report, style);
	else if (style->format == FORMAT_HTML)
		html_cgroup(out, report, style);
	else
		return write_members(out, report, style);
	return 0;
}

void format_cgroup_watch(FILE *out, const struct cgroup_report *report, const struct style *style)
{
	if (style->format == FORMAT_JSON)
		json_cgroup_watch(out, report, style);
	else
		text_cgroup_watch(out, report, style);
}
