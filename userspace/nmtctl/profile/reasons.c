// SPDX-License-Identifier: GPL-2.0-only
#include "profile/reasons.h"

#define RAISE "; raise the module parameter "
#define NEWER "a reason that only a newer nmtctl knows"

/* clang-format off */
const struct reason degraded_reasons[NR_DEGRADED_CODES] = {
	[DEGRADED_OTHER] = { "other", NEWER },
	[DEGRADED_LOST_EVENTS] = { "lost-events",
		"events were lost, so some ranges have no stack" RAISE "max_staged" },
	[DEGRADED_REPAIRED] = { "repaired",
		"the map was repaired from the kernel's, and those ranges have no stack" },
	[DEGRADED_UNCHECKED] = { "unchecked",
		"the process's mmap lock stayed busy, so the map is unchecked and resident is not split; try again" },
	[DEGRADED_UNREAD] = { "unread",
		"the program ended before its map was read, so regions are missing; `nmtctl run` tracks a command from its start" },
	[DEGRADED_MEMORY] = { "memory",
		"the tracker ran short of memory" RAISE "max_process_kb or max_total_kb" },
	[DEGRADED_SITES] = { "sites", "some stacks were not recorded" RAISE "max_sites" },
	[DEGRADED_TABLES] = { "tables",
		"an unwind table did not fit, so some stacks are cut" RAISE "max_table_kb" },
	[DEGRADED_THREADS] = { "threads", "some threads are not listed" RAISE "max_threads" },
	[DEGRADED_TAGS] = { "tags",
		"a tag was refused; use fewer names, or raise max_tags (255 at most)" },
	[DEGRADED_BLOCKS_BYPASSED] = { "blocks-bypassed",
		"some malloc blocks were not recorded, or not seen to be freed, as when calls bypass the sampler or the probes; --malloc-via redirect and probes each see some that the other does not" },
	[DEGRADED_BLOCKS_DROPPED] = { "blocks-dropped",
		"some malloc blocks were not recorded; sample them, or raise the module parameter max_process_kb" },
	[DEGRADED_OLDER_BLOCKS] = { "older-blocks",
		"malloc leaves out blocks from before the attach or fork; `nmtctl run --malloc` sees a program's from its start" },
	[DEGRADED_MALLOC_CLOSED] = { "malloc-closed",
		"the program closed the interposer's descriptor, so malloc may be incomplete; `nmtctl attach --malloc` needs none" },
	[DEGRADED_CHILDREN] = { "children", "a child could not be followed" RAISE "max_processes" },
	[DEGRADED_COMMITTED_PARTIAL] = { "committed-partial",
		"committed is only that of the known regions, since the kernel's map could not be counted" },
	[DEGRADED_PARSER_FAILED] = { "parser-failed",
		"a binary could not be parsed, so its frames have no names" },
	[DEGRADED_FOLDED] = { "folded",
		"this last state was too large to keep whole, so it has only its totals, categories, and largest sites and regions" RAISE "max_kept_kb" },
	[DEGRADED_UNKNOWN_RUNTIME] = { "unknown-runtime",
		"nmt does not know this version of Python or Java, so stacks have only native frames" },
	[DEGRADED_TOUCHES] = { "touches",
		"some touches were not recorded, so touched is too low" RAISE "max_process_kb" },
};

const struct reason cut_reasons[NR_CUT_CODES] = {
	[CUT_OTHER] = { "other", NEWER },
	[CUT_SUMMARY_LEVEL] = { "summary-level", "tracked at the summary level" },
	[CUT_NOT_RECORDED] = { "not-recorded", "past a limit, repaired, or caused by another process" },
	[CUT_TOO_DEEP] = { "too-deep", "deeper than 128 frames, or 500 with Python or Java" },
	[CUT_UNREADABLE] = { "unreadable", "the rest of the stack could not be read" },
	[CUT_NO_TABLE] = { "no-table", "no unwind table for this object" },
	[CUT_NO_RULE] = { "no-rule", "no unwind information or frame pointer" },
};
/* clang-format on */
