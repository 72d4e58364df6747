/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A report: what analysis/ concludes from one profile, or from the changes between two. Every
 * format writes from it, so they all rank and diagnose alike. It borrows from its profiles.
 */
#ifndef NMTCTL_REPORT_H
#define NMTCTL_REPORT_H

#include "profile/diff.h"

#define SHORT_STACK_FRAMES 12

/* By default sites go by size, and the map by address. */
enum sort_key {
	SORT_DEFAULT,
	SORT_SIZE,
	SORT_ADDRESS,
	SORT_SITE,
	SORT_CATEGORY
};

extern const char *const sort_names[];
extern const char *const heap_names[NR_HEAPS];

/* The frames that tell a reader who is responsible, innermost first. */
struct short_stack {
	const struct frame *frames[SHORT_STACK_FRAMES];
	size_t count;
	size_t own; /* the first frame of the program's own code, or 0 if there is none */
	size_t needed; /* a writer shows this many, however little room it has */
	unsigned int gaps; /* bit N is set if library frames are left out before frame N */
	bool goes_on; /* there are more callers than these */
};

/* Why pages came into use, where that is more than a stack's first write to them. */
enum cause {
	CAUSE_NONE,
	CAUSE_COPY_ON_WRITE,
	CAUSE_HUGE_PAGES,
	NR_CAUSES
};

extern const char *const cause_names[NR_CAUSES];

struct rows {
	struct row *all; /* the largest first */
	size_t count;
};

/*
 * One line of a ranked list. It stands for all the sites whose short stacks read alike, or for a whole
 * heap. It reads "PREFACE LEAD ← STACK", or "PREFACE (ORIGIN)" if it has no stack.
 */
struct row {
	enum figure figure; /* in the answer, FIG_RESIDENT counts swapped bytes too */
	uint64_t amount; /* of that figure; it ranks the row */
	uint64_t second; /* of the list's second figure, if it has one */
	uint64_t swapped; /* how much of a resident or touched @amount is in swap */
	enum heap heap; /* the heap that the sites extended */
	enum cause cause;
	const struct site **sites; /* the heaviest first; never empty */
	size_t nr_sites;

	char *preface; /* what the stack has to do with the amount, unless it holds it; or NULL */
	char *lead; /* what the sites hold, if that says more than their stack; or NULL */
	struct short_stack stack;
	size_t nr_alike; /* how many of the sites have that stack */
	const char *origin;
	bool is_cut;

	struct rows
		parts; /* a heap's other extenders, or the main callers of a stack that has many */
	const struct inner_growth **inner; /* where older memory came into use, the most first */
	size_t nr_inner;
};

/* The sites that hold the most of one figure. */
struct site_list {
	enum figure figure, second;
	struct rows rows;
};

enum finding_code {
	FINDING_GREW_IN_CHILD,
	FINDING_GREW_IN_CGROUP,
	FINDING_NOT_THE_CAUSE,
	FINDING_ONE_OF_SEVERAL,
	FINDING_CGROUP_AT_KILL,
	FINDING_REATTACHED,
	FINDING_OLDER_COUNT,
	FINDING_SPIKE,
	FINDING_HUGE_PAGES,
	FINDING_COPY_ON_WRITE,
	FINDING_SHARED_PAGES,
	FINDING_TOUCHED_AGAIN,
	FINDING_HEAP_USE,
	FINDING_FRAGMENTATION,
	FINDING_MALLOC_SAMPLED,
	FINDING_OLDER_BLOCKS,
	FINDING_LITTLE_GROWTH,
	FINDING_GREW_INSIDE,
	FINDING_TRACK_MALLOC,
	FINDING_DUMP_HEAP,
	FINDING_NATIVE_ONLY,
	FINDING_NO_SYMBOLS,
	FINDING_ENDED_STACKS,
	FINDING_MAPPING_LIMIT,
	FINDING_UNTOUCHED,
	FINDING_ADDRESS_SPACE_LIMIT,
	FINDING_CGROUP_LIMIT,
	NR_FINDING_CODES
};

/* Where a finding belongs in a report that is read from the top. */
enum finding_place {
	PLACE_FIRST,
	PLACE_AFTER_TOTALS,
	PLACE_AFTER_ANSWER,
	PLACE_AFTER_SITES,
};

struct finding_kind {
	const char *code; /* stable */
	enum finding_place place;
	bool is_footnote; /* it qualifies what comes before it, and reports no trouble */
};

extern const struct finding_kind finding_kinds[NR_FINDING_CODES];

/* A known kind of trouble that the figures match, or the next step to take. */
struct finding {
	enum finding_code code;
	char *text;
	char *sequel; /* a second paragraph, or NULL */
	char *blame; /* such as "500 created by", which the first of @culprits completes; or NULL */
	struct rows culprits;
};

struct report {
	const struct profile *profile; /* in a diff, the later one */
	struct diff *diff; /* NULL for one profile */
	enum figure figure; /* the one that ranks @sites */

	/* All that the profile has of each, in the order that was asked for. */
	const struct site **sites;
	const struct region **regions;
	const struct child **children;

	struct rows answer; /* who grew most or, without a diff, who holds most */
	uint64_t unblamed; /* growth that is too small to matter, and so is in no row */
	uint64_t borrowed; /* growth in pages that other processes map too, which is in no row */
	uint64_t retouched; /* touches beyond the growth, by which the rows were scaled down */
	struct rows shrunk; /* only with a diff */
	struct site_list *lists; /* only without a diff */
	struct finding *findings;
	size_t nr_lists, nr_findings;
	bool has_heavy_page_tables;
};

/* "malloc", "touched" or "committed": how nmt knows that the row's sites are responsible. */
const char *row_evidence(const struct row *row);

/* Whether the row, which is of @p, rests on samples. */
bool row_is_estimate(const struct row *row, const struct profile *p);

/* The name of the row's figure, in at most nine letters. */
const char *row_figure_label(const struct row *row);

/* The name of frame @index of the row's stack. The first has the count of sites. Free it. */
char *row_frame_name(const struct row *row, size_t index);

/* A row or a finding on one line of any length. The caller frees it. */
char *row_text(const struct row *row);
char *finding_text(const struct finding *finding);

#endif
