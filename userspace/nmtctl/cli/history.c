// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/cgroup.h"
#include "analysis/history.h"
#include "cli/commands.h"
#include "cli/recording.h"
#include "cli/stores.h"
#include "format/history.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/moment.h"
#include "util/progress.h"

/* Those that have a timeline. */
#define FORMATS_HISTORY (FORMATS_PLAIN | 1 << FORMAT_HTML)

#define DAY 86400
#define AFTER_LAST 3600 /* a time of day may lie this long after the store's last sample */
#define ANSWER_ROWS 20
#define MAX_INCIDENTS 10000
#define MAX_SITE_BANDS 200
#define MAX_BANDED_SAMPLES 1000
#define MAX_MEMBER_SAMPLES 48
#define MAX_TRIES 8 /* of snapshots that turn out to be damaged */

/* One `nmtctl history`. */
struct inquiry {
	const struct options *options;
	struct chosen chosen;
	struct selection span;
	struct history *h;
	bool is_of_member; /* it is about one process of a recorded cgroup */

	struct snapshot_entry *snapshots; /* of all times; an id of 0 marks one that is damaged */
	size_t nr_snapshots;
	struct saved ends[2];
};

/* A snapshot that has been read, and the part of it that the inquiry is about. */
struct part {
	const struct profile *process;
	const struct cgroup_profile *cgroup;
};

/* A store that was copied days ago has its own last night. */
static uint64_t read_time(const struct inquiry *q, const char *text, time_t later)
{
	time_t now = time(NULL), moment = 0;
	time_t latest = MIN(now, (time_t)(q->chosen.subject.last / MS_PER_S) + AFTER_LAST);

	parse_moment(text, now, latest + later, &moment);
	return (uint64_t)moment * MS_PER_S;
}

static int read_span(struct inquiry *q)
{
	const struct options *options = q->options;
	struct selection *span = &q->span;

	*span = (struct selection){ q->chosen.subject.id, 0, INT64_MAX, UNKNOWN };
	/* A process's own record goes on through its restarts. */
	q->is_of_member = options->pid && q->chosen.subject.subject.is_cgroup;
	if (q->is_of_member)
		span->pid = options->pid;
	q->snapshots = store_list_snapshots(q->chosen.store, span, &q->nr_snapshots);
	if (options->since)
		span->since = read_time(q, options->since, 0);
	if (options->until) {
		span->until = read_time(q, options->until, 0);
		if (span->until < span->since)
			span->until = read_time(q, options->until, DAY);
		span->until += MS_PER_S - 1;
	}
	if (span->until < span->since)
		return usage_error(options, "--until is %s, which is before --since",
				   moment_text(span->until / MS_PER_S, MOMENT_WITH_ZONE).s);
	return 0;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return MAX(a, b) - MIN(a, b);
}

static struct part part_of(const struct inquiry *q, const struct saved *saved)
{
	struct profile *p;

	if (!q->is_of_member)
		return (struct part){ saved->process, saved->cgroup };
	for (size_t next = 0; (p = saved_next_profile(saved, &next));)
		if (p->process.pid == q->span.pid)
			return (struct part){ .process = p };
	return (struct part){};
}

/* Reads the snapshot into @saved. One that is damaged is not tried again. */
static bool read_snapshot(struct inquiry *q, struct snapshot_entry *entry, struct saved *saved)
{
	bool wants_cgroup = q->chosen.subject.subject.is_cgroup && !q->is_of_member;

	if (entry->id && recording_read(q->chosen.store, entry->id, saved)) {
		if (wants_cgroup ? !!part_of(q, saved).cgroup : !!part_of(q, saved).process)
			return true;
		saved_close(saved);
		*saved = (struct saved){};
	}
	entry->id = 0;
	return false;
}

/* Reads the snapshot that is nearest to @time. NULL if there is none. */
static const struct snapshot_entry *read_nearest(struct inquiry *q, uint64_t time,
						 struct saved *saved)
{
	bool takes_last_states = !q->chosen.subject.subject.is_cgroup || q->is_of_member;

	for (int tries = 0; tries < MAX_TRIES; tries++) {
		struct snapshot_entry *best = NULL;

		for (size_t i = 0; i < q->nr_snapshots; i++) {
			struct snapshot_entry *e = &q->snapshots[i];

			if (e->id && (takes_last_states || !e->is_last_state) &&
			    (!best || distance(e->time, time) <= distance(best->time, time)))
				best = e;
		}
		if (!best || read_snapshot(q, best, saved))
			return best;
	}
	return NULL;
}

/* A pager may hold up the output for hours, and the recorder must not wait for that. */
static void leave_store(struct inquiry *q)
{
	store_close(q->chosen.store);
	q->chosen.store = NULL;
}

static int write_parts(struct inquiry *q, struct part before, struct part after)
{
	const struct options *options = q->options;

	leave_store(q);
	if (after.cgroup)
		return write_cgroup_report(options, before.cgroup, after.cgroup);
	return write_report(options, before.process, after.process, stdout);
}

static int refuse_no_snapshot(const struct inquiry *q)
{
	if (store_is_damaged(q->chosen.store))
		return fail(
			"%s is damaged, and no snapshot near that time can be read; try another time, or copy it again",
			q->chosen.path);
	return fail("%s has too few snapshots for this; record for longer, or with a larger --keep",
		    q->chosen.path);
}

static int show_moment(struct inquiry *q)
{
	uint64_t time = read_time(q, q->options->at, 0);
	const struct snapshot_entry *found = read_nearest(q, time + MS_PER_S / 2, q->ends);
	uint64_t seconds = found ? distance(found->time / MS_PER_S, time / MS_PER_S) : 0;

	if (!found)
		return refuse_no_snapshot(q);
	if (seconds || q->options->style.format == FORMAT_TEXT)
		note("the nearest snapshot is from %s, %s %s that",
		     moment_text(found->time / MS_PER_S, MOMENT_FULL " %Z").s,
		     duration_text(seconds).s, found->time < time ? "before" : "after");
	return write_parts(q, (struct part){}, part_of(q, q->ends));
}

/* The samples of a cgroup have no figures by process, so these come from some of its snapshots. */
static void read_member_samples(struct inquiry *q)
{
	size_t first = 0, end = q->nr_snapshots, count;
	struct history *h = q->h;

	while (first < end && q->snapshots[first].time < q->span.since)
		first++;
	while (first < end && q->snapshots[end - 1].time > q->span.until)
		end--;
	count = MIN(end - first, MAX_MEMBER_SAMPLES);
	for (size_t i = 0; i < count; i++) {
		struct snapshot_entry *e =
			&q->snapshots[first + i * (end - first - 1) / MAX(count - 1, 1)];
		struct report *report;
		struct saved saved;

		if (!read_snapshot(q, e, &saved))
			continue;
		report = report_new(NULL, part_of(q, &saved).process, &(struct request){});
		history_sample_process(h, report)->time = e->time;
		h->subject.name = history_intern(h, report->profile->process.comm ?: "?");
		report_free(report);
		saved_close(&saved);
	}
	h->subject.is_cgroup = false;
	h->omitted_samples = end - first - h->nr_samples;
}

/* Reads the two snapshots between which growth is judged. Returns false if there are not two. */
static bool read_ends(struct inquiry *q)
{
	const struct snapshot_entry *first = NULL, *last = NULL;
	uint64_t from, to;

	if (q->h->nr_samples < 2)
		return false;
	history_choose_ends(q->h, &from, &to);
	first = read_nearest(q, from, &q->ends[0]);
	last = read_nearest(q, to, &q->ends[1]);
	if (!first || !last || first >= last) {
		history_add_finding(
			q->h, "no-snapshots",
			"The store no longer has two snapshots of this span, so what grew is not known. Widen the span, or record with a larger --keep.");
		return false;
	}
	q->h->answer_from = first->time;
	q->h->answer_to = last->time;
	return true;
}

static void add_store_findings(struct inquiry *q)
{
	const struct chosen *chosen = &q->chosen;
	struct history *h = q->h;

	if (!h->nr_samples)
		history_add_finding(
			h, "no-samples", "The store has samples from %s to %s.",
			moment_text(chosen->subject.first / MS_PER_S, MOMENT_FULL).s,
			moment_text(chosen->subject.last / MS_PER_S, MOMENT_FULL " %Z").s);
	if (h->omitted_incidents)
		history_add_finding(h, "omitted-incidents",
				    "%s earlier incidents are left out. A shorter span shows them.",
				    count_text(h->omitted_incidents).s);
	if (chosen->nr_others)
		history_add_finding(
			h, "other-subjects",
			"This is what the store recorded last. It has %zu more, which --pid, --name, --unit or --cgroup can choose.",
			chosen->nr_others);
	if (store_is_damaged(chosen->store)) {
		history_add_finding(h, "damaged",
				    "The store is damaged, and this is only what could be read.");
		note("%s is damaged, so this shows only what can be read; if it is a copy, copy it again",
		     chosen->path);
	}
}

static int write_history(struct inquiry *q, bool has_ends)
{
	const struct options *options = q->options;
	const struct request request = { .every_row = options->style.top == SIZE_MAX,
					 .scale = options->style.scale };
	const struct part before = part_of(q, &q->ends[0]), after = part_of(q, &q->ends[1]);
	const bool is_page = options->style.format == FORMAT_HTML;
	const bool has_bands = is_page ||
			       (options->style.detail && options->style.format == FORMAT_JSON);
	struct cgroup_report *cgroup_diff = NULL;
	struct report *diff = NULL;
	struct history *h = q->h;
	struct output output;
	struct style style;
	int status;

	if (has_ends && after.cgroup)
		h->cgroup_diff = cgroup_diff =
			cgroup_report_new(before.cgroup, after.cgroup, &request, is_page);
	else if (has_ends)
		h->diff = diff = report_new(before.process, after.process, &request);
	if (has_ends)
		history_take_answer(h, options->style.top ?: ANSWER_ROWS);
	if (has_bands && !q->is_of_member) {
		history_reduce(h, MAX_BANDED_SAMPLES);
		store_read_bands(q->chosen.store, h, MAX_SITE_BANDS);
	}
	history_mark_frames(h);
	add_store_findings(q);
	leave_store(q);
	status = open_report(options, stdout, &output, &style);
	if (!status) {
		status = check_stream(output.file, &style);
		if (!status)
			format_history(output.file, h, &style);
		status = output_close(&output, status);
	}
	if (diff)
		report_free(diff);
	if (cgroup_diff)
		cgroup_report_free(cgroup_diff);
	return status;
}

static int show_span(struct inquiry *q)
{
	const struct style *style = &q->options->style;
	struct history *h = q->h;
	bool has_ends;

	h->subject = q->chosen.subject.subject;
	if (q->is_of_member)
		read_member_samples(q);
	else
		store_read_samples(q->chosen.store, &q->span, h);
	store_read_incidents(q->chosen.store, &q->span, h, MAX_INCIDENTS);
	history_find_trend(h, style->scale);
	history_find_trouble(h, style->scale);
	has_ends = read_ends(q);
	if (FORMATS_HISTORY & 1U << style->format)
		return write_history(q, has_ends);
	/* The formats that have no timeline get the diff of the span. */
	if (!has_ends)
		return refuse_no_snapshot(q);
	return write_parts(q, part_of(q, &q->ends[0]), part_of(q, &q->ends[1]));
}

static int run_history(const struct options *options)
{
	struct inquiry q = { .options = options };
	int status;

	if (options->at && (options->since || options->until))
		return usage_error(options,
				   "--at is one moment, so it takes no --since or --until");
	if (!options->at && options->style.format == FORMAT_PROMETHEUS)
		return usage_error(options, "the prometheus format is of one moment: add --at");
	if (!options->at && FORMATS_HISTORY & 1U << options->style.format &&
	    options->given & (OPT_BY | OPT_SORT | OPT_GROUP))
		return usage_error(options,
				   "--by, --sort and --group are for a snapshot: add --at");
	progress_step("reading the store");
	q.h = history_new();
	status = stores_choose(options, q.h, &q.chosen) ?: read_span(&q);
	if (!status)
		status = options->at ? show_moment(&q) : show_span(&q);
	saved_close(&q.ends[0]);
	saved_close(&q.ends[1]);
	free(q.snapshots);
	chosen_close(&q.chosen);
	history_free(q.h);
	return status;
}

const struct command cmd_history = {
	.name = "history",
	.summary = "show what was recorded: the trend, the kills and what grew",
	.usage = "[--store FILE] [--since TIME] [--until TIME] [OPTION...]\n"
		 "[--store FILE] --at TIME [OPTION...]",
	.help = "Show the timeline that `nmtctl record` has kept, its incidents with their\n"
		"answers, and what grew. --at gives the snapshot that is nearest to a moment.\n"
		"This needs neither the module nor the processes, and reads a copied store too.\n"
		"\n"
		"Without --store it looks in " STATE_DIRECTORY
		". If that has several stores, choose\n"
		"with --unit, --cgroup or --pid. A TIME is local unless it names a zone: 03:00,\n"
		"'yesterday 23:30', '2026-12-24 03:00', 2026-12-24T03:00:00Z, or 2h for 2 hours\n"
		"ago.\n"
		"\n"
		"  nmtctl history --unit app --since 12h\n"
		"  nmtctl history --unit app --format html -o app.html\n"
		"  nmtctl history --unit app --at 03:00 --detail\n"
		"  nmtctl history --store app.service.db --at 03:00 --format pprof -o app.pb.gz\n",
	.flags = OPT_PID | OPT_NAME | OPTS_CGROUP | OPT_STORE | OPT_SINCE | OPT_UNTIL | OPT_AT |
		 OPTS_REPORT,
	.formats = FORMATS_REPORT,
	.is_offline = true,
	.run = run_history,
};
