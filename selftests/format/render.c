// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: render all|watch|screen FORMAT FILE...
 * Shows saved snapshots as `snapshot --all` does, or as `watch` does in a pipe or on a terminal.
 */
#include <stdlib.h>
#include <string.h>

#include "cli/present.h"
#include "util/units.h"

#define MAX_FILES 100

int main(int argc, char **argv)
{
	static struct profile *list[MAX_FILES];
	struct style style = { .columns = 80, .unicode = true };
	struct recent_totals recent = {};
	int count = argc - 3;

	if (count < 0 || count > MAX_FILES)
		return 2;
	style.format = parse_choice(argv[2], format_names);
	style.rows = strcmp(argv[1], "screen") ? 0 : 24;
	for (int i = 0; i < count; i++) {
		list[i] = open_saved(argv[3 + i]);
		if (!list[i])
			return 1;
	}
	if (!strcmp(argv[1], "all"))
		return !!present_reports(stdout, list, count, &style);
	for (int i = 0; i < count; i++)
		present_interval(stdout, list[0], list[i], &recent, &style);
	return 0;
}
