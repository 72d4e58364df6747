// SPDX-License-Identifier: GPL-2.0-only
/* Rows and findings in words, for the formats that do not lay them out. */
#include <stdio.h>
#include <stdlib.h>

#include "profile/frame.h"
#include "profile/report.h"
#include "util/alloc.h"

const char *const sort_names[] = { "default", "size", "address", "site", "category", NULL };

const char *const heap_names[NR_HEAPS] = {
	[HEAP_MALLOC] = "Heap",
	[HEAP_PYTHON] = "Python Heap",
	[HEAP_GO] = "Go Heap",
	[HEAP_GO_RECORDS] = "Go Runtime",
	[HEAP_JAVA] = "Java Heap",
	[HEAP_JAVA_CLASSES] = "Java Metaspace",
	[HEAP_JAVASCRIPT] = "JavaScript Heap",
};

const char *const cause_names[NR_CAUSES] = {
	[CAUSE_COPY_ON_WRITE] = "copy-on-write",
	[CAUSE_HUGE_PAGES] = "huge-pages",
};

const struct finding_kind finding_kinds[NR_FINDING_CODES] = {
	[FINDING_GREW_IN_CHILD] = { "grew-in-child", PLACE_FIRST, false },
	[FINDING_GREW_IN_CGROUP] = { "grew-in-cgroup", PLACE_FIRST, false },
	[FINDING_NOT_THE_CAUSE] = { "not-the-cause", PLACE_FIRST, false },
	[FINDING_ONE_OF_SEVERAL] = { "one-of-several", PLACE_FIRST, false },
	[FINDING_CGROUP_AT_KILL] = { "cgroup-at-kill", PLACE_AFTER_TOTALS, false },
	[FINDING_REATTACHED] = { "reattached", PLACE_AFTER_TOTALS, false },
	[FINDING_OLDER_COUNT] = { "older-count", PLACE_AFTER_TOTALS, false },
	[FINDING_SPIKE] = { "spike", PLACE_AFTER_TOTALS, false },
	[FINDING_HUGE_PAGES] = { "huge-pages", PLACE_AFTER_SITES, false },
	[FINDING_COPY_ON_WRITE] = { "copy-on-write", PLACE_AFTER_SITES, false },
	[FINDING_SHARED_PAGES] = { "shared-pages", PLACE_AFTER_TOTALS, false },
	[FINDING_TOUCHED_AGAIN] = { "touched-again", PLACE_AFTER_SITES, false },
	[FINDING_HEAP_USE] = { "heap-use", PLACE_AFTER_TOTALS, false },
	[FINDING_FRAGMENTATION] = { "fragmentation", PLACE_AFTER_TOTALS, false },
	[FINDING_MALLOC_SAMPLED] = { "malloc-sampled", PLACE_AFTER_TOTALS, true },
	[FINDING_OLDER_BLOCKS] = { "older-blocks", PLACE_AFTER_TOTALS, true },
	[FINDING_LITTLE_GROWTH] = { "little-growth", PLACE_AFTER_ANSWER, true },
	[FINDING_GREW_INSIDE] = { "grew-inside", PLACE_AFTER_SITES, false },
	[FINDING_TRACK_MALLOC] = { "track-malloc", PLACE_AFTER_SITES, false },
	[FINDING_DUMP_HEAP] = { "dump-heap", PLACE_AFTER_SITES, false },
	[FINDING_NATIVE_ONLY] = { "native-only", PLACE_AFTER_SITES, false },
	[FINDING_NO_SYMBOLS] = { "no-symbols", PLACE_AFTER_SITES, false },
	[FINDING_ENDED_STACKS] = { "ended-stacks", PLACE_AFTER_SITES, false },
	[FINDING_MAPPING_LIMIT] = { "mapping-limit", PLACE_AFTER_SITES, false },
	[FINDING_UNTOUCHED] = { "untouched", PLACE_AFTER_SITES, false },
	[FINDING_ADDRESS_SPACE_LIMIT] = { "address-space-limit", PLACE_AFTER_SITES, false },
	[FINDING_CGROUP_LIMIT] = { "cgroup-limit", PLACE_AFTER_SITES, false },
};

const char *row_evidence(const struct row *row)
{
	enum figure figure = figure_base(row->figure);

	if (figure == FIG_TOUCHED)
		return "touched";
	return figure_has(figure, FIGURE_OF_BLOCKS) ? "malloc" : "committed";
}

bool row_is_estimate(const struct row *row, const struct profile *p)
{
	return row->figure == FIG_TOUCHED ||
	       (row->figure == FIG_MALLOC && p->process.malloc_mode == MALLOC_SAMPLED);
}

const char *row_figure_label(const struct row *row)
{
	if (figure_has(row->figure, FIGURE_AT_PEAK))
		return figures[row->figure].label;
	if (!row->swapped || row->figure == FIG_TOUCHED)
		return figures[row->figure].name;
	return row->swapped < row->amount ? "res+swap" : figures[FIG_SWAPPED].name;
}

char *row_frame_name(const struct row *row, size_t index)
{
	char *name = frame_short_name(row->stack.frames[index]), *counted;

	if (index || row->nr_alike == 1)
		return name;
	counted = new_string("%s (%zu sites)", name, row->nr_alike);
	free(name);
	return counted;
}

char *row_text(const struct row *row)
{
	char *text = NULL;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	if (row->preface)
		fprintf(out, "%s ", row->preface);
	if (row->lead)
		fprintf(out, "%s ← ", row->lead);
	if (!row->stack.count)
		fprintf(out, "(%s)", row->origin);
	for (size_t i = 0; i < row->stack.count; i++) {
		char *name = row_frame_name(row, i);

		fputs(row->stack.gaps & 1U << i ? " ← …" : "", out);
		fprintf(out, "%s%s", i ? " ← " : "", name);
		free(name);
	}
	fputs(row->stack.goes_on ? " ← …" : "", out);
	fputs(row->is_cut ? " [cut]" : "", out);
	return must(fclose(out) ? NULL : text);
}

char *finding_text(const struct finding *finding)
{
	char *text = NULL;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	fputs(finding->text, out);
	if (finding->sequel)
		fprintf(out, " %s", finding->sequel);
	if (finding->blame) {
		char *culprit = row_text(finding->culprits.all);

		fprintf(out, " %s %s", finding->blame, culprit);
		free(culprit);
	}
	return must(fclose(out) ? NULL : text);
}
