/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the HTML writers share. A page is the same template each time, from the sources in page/,
 * followed by a few parts that its script reads. Names go nowhere but into those parts.
 */
#ifndef NMTCTL_HTML_H
#define NMTCTL_HTML_H

#include "format/writers.h"
#include "profile/cgroup_report.h"
#include "util/strmap.h"

enum page_part {
	PAGE_TEXT, /* the report as text, for a reader whose viewer runs no scripts */
	PAGE_REPORT, /* what --format json writes, without sites and regions */
	PAGE_DIFF, /* the same for the diff behind a history's answer */
	PAGE_STACKS, /* the sites, and what else the script needs beside the JSON */
};

struct page {
	FILE *out;
	FILE *part; /* it escapes what is written to it, and passes that on to @out */
	const struct part_syntax *syntax;
	struct style style; /* for the writer of the part */
};

/* html_page.c */
void page_begin(struct page *page, FILE *out, const struct style *style);
/* Ends the part before, and returns the stream for this one. */
FILE *page_part(struct page *page, enum page_part part);
void page_end(struct page *page);

/* Each distinct frame is written once, and stacks refer to it by its position. */
struct page_stacks {
	struct emitter e;
	struct strmap positions;
	const struct frame **frames;
};

/* html_stacks.c: PAGE_STACKS and its outermost object. The sites must last until its end. */
void page_stacks_begin(struct page_stacks *stacks, struct page *page);
/* Adds the site's stack to the object that is open. */
void page_stacks_add(struct page_stacks *stacks, const struct site *site);
void page_stacks_end(struct page_stacks *stacks);

/* html.c: each adds the sites of a report's processes, in the order of its JSON. */
void page_add_report(struct page_stacks *stacks, const struct report *report,
		     const struct style *style);
void page_add_cgroup(struct page_stacks *stacks, const struct cgroup_report *report,
		     const struct style *style);

#endif
