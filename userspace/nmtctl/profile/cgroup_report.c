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
