/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reports as text, JSON and the forms that other tools read. A writer lays out what analysis/ has
 * concluded, and decides nothing itself. It leaves I/O errors in the stream for output_close() to
 * find. Functions that return int give 0, or -1 after a message.
 */
#ifndef NMTCTL_FORMAT_H
#define NMTCTL_FORMAT_H

#include <stdio.h>

#include "profile/check.h"
#include "profile/layout.h"
#include "profile/records.h"
#include "profile/report.h"

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_HOTSPOT,
	FORMAT_PPROF,
	FORMAT_FOLDED,
	FORMAT_PROMETHEUS,
	FORMAT_HTML,
	FORMAT_SVG,
};

extern const char *const format_names[];

/* The parts of `analyze`, as bits in the order of view_names[]. */
enum view {
	VIEW_USED = 1 << 0,
	VIEW_FREE = 1 << 1,
	VIEW_COUNT = 1 << 2,
	VIEW_SPACE = 1 << 3,
	VIEW_AGE = 1 << 4,
	VIEW_NAMES = 1 << 5,
	VIEW_ALL = (1 << 6) - 1,
};

extern const char *const view_names[];

/* How to present a report. All zeros gives the defaults. */
struct style {
	enum format format;
	bool detail;
	bool lean; /* JSON for a store: without conclusions, frames, null and false */
	bool sites_apart; /* JSON leaves out the sites, because a page lists them itself */
	bool by_thread;
	enum figure by; /* ranks sites; FIG_NONE if it was not given */
	enum sort_key sort;
	uint64_t scale; /* bytes to a unit; 0 chooses one for each figure */
	size_t top; /* rows to a list; 0 for the format's default */
	uint64_t granularity; /* bytes to a character of a map; 0 to fit the terminal */

	/* Set by style_fit(). */
	unsigned int columns;
	unsigned int rows; /* 0 unless it is a terminal */
	bool colour;
	bool unicode;
};

/* Adapt to the stream: its size, whether it is a terminal, NO_COLOR and the locale. */
void style_fit(struct style *style, FILE *out);

int format_report(FILE *out, const struct report *report, const struct style *style);
/* For `snapshot --all`: a JSON array, one Prometheus exposition, else one report after another. */
int format_reports(FILE *out, struct report *const *list, size_t count, const struct style *style);
void format_layout(FILE *out, const struct layout *layout, unsigned int views,
		   const struct style *style);

/* These write only text or JSON. */
void format_processes(FILE *out, struct profile *const *list, size_t count,
		      const struct style *style);
void format_baseline(FILE *out, const struct profile *p, const char *path, bool by_id,
		     const struct style *style);
void format_stats(FILE *out, const struct tracker_stats *stats, const struct style *style);
void format_check(FILE *out, const struct check_results *results, const struct style *style);
void format_owner(FILE *out, const struct address_owner *owner, const struct style *style);
void format_event_titles(FILE *out, const struct style *style);
/* The event's stack is shown unless @site is NULL. */
void format_event(FILE *out, const struct event *event, const struct site *site,
		  const struct style *style);

/* The latest totals that `watch` has seen, oldest first. Start with all zeros. */
#define MAX_RECENT_TOTALS 64
struct recent_totals {
	struct usage totals[MAX_RECENT_TOTALS];
	size_t count;
};

void recent_totals_add(struct recent_totals *recent, const struct profile *p);

/*
 * One interval of `watch`, after recent_totals_add(): a JSON object on one line, a frame that
 * replaces the last one if style->rows says that this is a terminal, or else a line of text.
 */
void format_watch(FILE *out, const struct report *report, const struct recent_totals *recent,
		  const struct style *style);

#endif
