// SPDX-License-Identifier: GPL-2.0-only
#include <stddef.h>
#include <string.h>

#include "format/load_codes.h"

/* How each sentence of version 1.0.0 begins. These tables describe old files, and never change. */
static const char *const old_degraded[NR_DEGRADED_CODES] = {
	[DEGRADED_LOST_EVENTS] = "events were lost",
	[DEGRADED_REPAIRED] = "the map was repaired",
	[DEGRADED_UNCHECKED] = "the process's mmap lock stayed busy",
	[DEGRADED_UNREAD] = "the program ended before its map was read",
	[DEGRADED_MEMORY] = "the tracker ran short of memory",
	[DEGRADED_SITES] = "some stacks were not recorded",
	[DEGRADED_TABLES] = "an unwind table did not fit",
	[DEGRADED_THREADS] = "some threads are not listed",
	[DEGRADED_TAGS] = "a tag was refused",
	[DEGRADED_BLOCKS_BYPASSED] = "some malloc blocks were not recorded, as when",
	[DEGRADED_BLOCKS_DROPPED] = "some malloc blocks were not recorded; sample",
	[DEGRADED_OLDER_BLOCKS] = "malloc leaves out blocks from before the attach or fork",
	[DEGRADED_MALLOC_CLOSED] = "the program closed the interposer's descriptor",
	[DEGRADED_CHILDREN] = "a child could not be followed",
	[DEGRADED_COMMITTED_PARTIAL] = "committed is only that of the known regions",
};

static const char *const old_cuts[NR_CUT_CODES] = {
	[CUT_SUMMARY_LEVEL] = "tracked at the summary level",
	[CUT_NOT_RECORDED] = "past a limit, repaired, or caused by another process",
	[CUT_TOO_DEEP] = "deeper than 128 frames",
	[CUT_UNREADABLE] = "the rest of the stack could not be read",
	[CUT_NO_TABLE] = "no unwind table for this object",
	[CUT_NO_RULE] = "no unwind information or frame pointer",
};

static int find_reason(const char *code, const char *text, const struct reason *reasons,
		       const char *const *old, int count, int other)
{
	for (int i = 0; i < count; i++) {
		if (code && reasons[i].code && !strcmp(code, reasons[i].code))
			return i;
		if (!code && old[i] && !strncmp(text, old[i], strlen(old[i])))
			return i;
	}
	return other;
}

enum degraded_code load_degraded_code(const char *code, const char *text)
{
	return find_reason(code, text, degraded_reasons, old_degraded, NR_DEGRADED_CODES,
			   DEGRADED_OTHER);
}

enum cut_code load_cut_code(const char *code, const char *text)
{
	if (!code && !text)
		return CUT_NONE;
	return find_reason(code, text, cut_reasons, old_cuts, NR_CUT_CODES, CUT_OTHER);
}
