/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Why a report lacks detail, and why a stack is cut. Each reason has a code, which is stable and is
 * what programs and nmtctl itself test, and a sentence for people, which may be reworded.
 */
#ifndef NMTCTL_REASONS_H
#define NMTCTL_REASONS_H

#include <stdbool.h>

enum degraded_code {
	DEGRADED_OTHER, /* a reason that only a newer nmt knows */
	DEGRADED_LOST_EVENTS,
	DEGRADED_REPAIRED,
	DEGRADED_UNCHECKED,
	DEGRADED_UNREAD,
	DEGRADED_MEMORY,
	DEGRADED_SITES,
	DEGRADED_TABLES,
	DEGRADED_THREADS,
	DEGRADED_TAGS,
	DEGRADED_BLOCKS_BYPASSED,
	DEGRADED_BLOCKS_DROPPED,
	DEGRADED_OLDER_BLOCKS,
	DEGRADED_MALLOC_CLOSED,
	DEGRADED_CHILDREN,
	DEGRADED_COMMITTED_PARTIAL,
	DEGRADED_PARSER_FAILED,
	DEGRADED_FOLDED,
	DEGRADED_UNKNOWN_RUNTIME,
	DEGRADED_TOUCHES,
	NR_DEGRADED_CODES
};

enum cut_code {
	CUT_NONE,
	CUT_OTHER, /* a reason that only a newer nmt knows */
	CUT_SUMMARY_LEVEL,
	CUT_NOT_RECORDED,
	CUT_TOO_DEEP,
	CUT_UNREADABLE,
	CUT_NO_TABLE,
	CUT_NO_RULE,
	NR_CUT_CODES
};

struct reason {
	const char *code, *text;
};

/* Both members of cut_reasons[CUT_NONE] are NULL. */
extern const struct reason degraded_reasons[NR_DEGRADED_CODES], cut_reasons[NR_CUT_CODES];

static inline bool degraded_is_fault(enum degraded_code code)
{
	return code != DEGRADED_OLDER_BLOCKS;
}

#endif
