// SPDX-License-Identifier: GPL-2.0-only
/* A cgroup's rows in words, for the formats that do not lay them out. */
#include <stdlib.h>

#include "profile/cgroup_report.h"
#include "util/alloc.h"

const char *cgroup_row_evidence(const struct cgroup_row *row)
{
	if (row->row)
		return row_evidence(row->row);
	return row->holder ? "holder" : "charged";
}

char *cgroup_row_text(const struct cgroup_row *row)
{
	char *stack = row->row ? row_text(row->row) : NULL;
	char *text = new_string("%s%s%s", row->text, stack ? " " : "", stack ?: "");

	free(stack);
	return text;
}

void cgroup_add_finding(struct cgroup_report *report, const char *code, bool comes_first,
			char *text)
{
	struct cgroup_finding *finding = APPEND(report->findings, report->nr_findings);

	finding->code = code;
	finding->text = text;
	finding->comes_first = comes_first;
}
