// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "analysis/cgroup.h"
#include "analysis/history.h"
#include "cli/recording.h"
#include "util/alloc.h"
#include "util/output.h"

#define GAP_SLACK (10 * MS_PER_S) /* samples that are this and two intervals apart have a gap */
#define TEXTFILE_PAUSE 4

static const struct request usual;
static const struct style lean = { .format = FORMAT_JSON, .detail = true, .lean = true };

/* A report of either kind. */
struct either {
	struct report *process;
	struct cgroup_report *cgroup;
};

static void either_write(FILE *out, const struct either *report, const struct style *style)
{
	if (report->cgroup)
		format_cgroup(out, report->cgroup, style);
	else
		format_report(out, report->process, style);
}

static void either_free(struct either *report)
{
	if (report->cgroup)
		cgroup_report_free(report->cgroup);
	else
		report_free(report->process);
}

static void snapshot_add_profile(struct stored_snapshot *snapshot, const struct profile *p)
{
	snapshot->profiles = array_make_room(snapshot->profiles, snapshot->nr_profiles,
					     sizeof(const struct profile *));
	snapshot->profiles[snapshot->nr_profiles++] = p;
}

static struct history *entry_new(const struct recording *r)
{
	struct history *h = history_new();

	h->subject = r->subject;
	return h;
}

/* Stores @h with the snapshot that @report is of, unless that is NULL. Frees @h. */
static int append(struct recording *r, struct history *h, const struct either *report)
{
	struct stored_snapshot snapshot = {};
	int status;

	if (report) {
		FILE *out = blob_compress(&snapshot.text);

		either_write(out, report, &lean);
		fclose(out);
		if (report->process)
			snapshot_add_profile(&snapshot, report->process->profile);
		for (size_t i = 0; report->cgroup && i < report->cgroup->nr_members; i++)
			if (report->cgroup->members[i].member->profile)
				snapshot_add_profile(&snapshot,
						     report->cgroup->members[i].member->profile);
	}
	status = store_append(r->store, h, report ? &snapshot : NULL);
	free(snapshot.text.bytes);
	free(snapshot.profiles);
	history_free(h);
	return status;
}

static int append_incident(struct recording *r, struct history *h, const struct occasion *when,
			   const struct either *report)
{
	h->incidents->time = when->time;
	h->incidents->key = when->key;
	h->incidents->is_main = when->is_main;
	return append(r, h, report);
}

/* A fault here must not end the recording. It is tried again after a pause. */
static void write_textfile(struct recording *r, const struct either *report)
{
	struct output output;

	if (!r->textfile || (r->textfile_pause && r->textfile_pause--))
		return;
	if (!output_open_unattended(&output, r->textfile)) {
		either_write(output.file, report, &(struct style){ .format = FORMAT_PROMETHEUS });
		if (!output_close(&output, 0))
			return;
	}
	r->textfile_pause = TEXTFILE_PAUSE;
}

int recording_add_sample(struct recording *r, uint64_t time, struct saved now, bool is_urgent)
{
	uint64_t previous = r->last_time ?: store_latest(r->store, &r->subject);
	struct history *h = entry_new(r);
	struct either report = {};
	struct sample *s;
	int status;

	saved_close(&r->last);
	r->last = now;
	if (now.cgroup) {
		report.cgroup = cgroup_report_new(NULL, now.cgroup, &usual, r->textfile);
		s = history_sample_cgroup(h, report.cgroup);
	} else {
		report.process = report_new(NULL, now.process, &usual);
		s = history_sample_process(h, report.process);
	}
	s->time = time;
	s->missed = r->missed;
	s->follows_gap = previous != UNKNOWN && time > previous + 2 * r->interval + GAP_SLACK;
	s->is_urgent = is_urgent || s->follows_gap;
	status = append(r, h, &report);
	if (!status) {
		r->last_time = time;
		r->missed = 0;
	}
	write_textfile(r, &report);
	either_free(&report);
	return status;
}

int recording_add_start(struct recording *r, const struct occasion *when, const struct profile *p,
			bool was_running)
{
	struct history *h = entry_new(r);

	history_tell_start(h, p, was_running);
	return append_incident(r, h, when, NULL);
}

static uint64_t charge_of(const struct cgroup_profile *c)
{
	return c ? known_or_zero(c->charged.of[CHARGE_TOTAL]) : 0;
}

/* Where the subject is the process itself, its last state is its last sample too. */
int recording_add_end(struct recording *r, const struct occasion *when, const struct profile *p,
		      const struct cgroup_profile *c)
{
	struct either report = { .process = report_new(NULL, p, &usual) };
	struct history *h = entry_new(r);
	int status;

	history_tell_end(h, report.process,
			 charge_of(c) > charge_of(r->last.cgroup) ? c : r->last.cgroup);
	if (!r->subject.is_cgroup) {
		struct sample *s = history_sample_process(h, report.process);

		s->time = when->time;
		s->is_urgent = true;
		write_textfile(r, &report);
	}
	status = append_incident(r, h, when, &report);
	either_free(&report);
	return status;
}

int recording_add_counted_kill(struct recording *r, const struct occasion *when)
{
	struct history *h = entry_new(r);

	history_tell_counted_kill(h, r->last.cgroup);
	return append_incident(r, h, when, NULL);
}

int recording_add_rise(struct recording *r, const struct occasion *when, const struct saved *now,
		       uint64_t bytes)
{
	struct history *h = entry_new(r);
	struct either diff = {};

	if (now->cgroup)
		diff.cgroup = cgroup_report_new(r->last.cgroup, now->cgroup, &usual, false);
	else
		diff.process = report_new(r->last.process, now->process, &usual);
	history_tell_rise(h, diff.process, diff.cgroup, bytes);
	either_free(&diff);
	return append_incident(r, h, when, NULL);
}

int recording_add_peak(struct recording *r, const struct occasion *when, const struct profile *p,
		       uint64_t bytes)
{
	struct history *h = entry_new(r);

	history_tell_peak(h, p, bytes);
	return append_incident(r, h, when, NULL);
}

static bool add_frames(struct store *store, int64_t id, const struct saved *saved)
{
	struct profile **profiles = NULL, *p;
	size_t count = 0;
	bool is_whole;

	for (size_t next = 0; (p = saved_next_profile(saved, &next));) {
		profiles = array_make_room(profiles, count, sizeof(struct profile *));
		profiles[count++] = p;
	}
	is_whole = store_read_frames(store, id, profiles, count);
	for (size_t i = 0; is_whole && i < count; i++)
		analyze_loaded(profiles[i]);
	free(profiles);
	return is_whole;
}

bool recording_read(struct store *store, int64_t id, struct saved *saved)
{
	size_t size = 0;
	char *text = store_read_snapshot(store, id, &size);
	FILE *in = text ? must(fmemopen(text, size + 1, "r")) : NULL;
	bool is_whole;

	*saved = (struct saved){};
	if (!in)
		return false;
	text[size] = '\n';
	is_whole = !saved_read(in, "a snapshot in the store", &saved->process, &saved->cgroup) &&
		   add_frames(store, id, saved);
	fclose(in);
	free(text);
	if (!is_whole) {
		saved_close(saved);
		*saved = (struct saved){};
	}
	return is_whole;
}
