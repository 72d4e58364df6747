// SPDX-License-Identifier: GPL-2.0-only
/* A cgroup's snapshots, diffs and records of `watch` as JSON. */
#include <stdlib.h>
#include <sys/param.h>

#include "format/cgroup.h"
#include "format/schema.h"
#include "format/schema_cgroup.h"
#include "format/writers.h"

#define ANSWER_ROWS 20
#define WATCH_ROWS 5
#define MAX_ROW_SITES 1000U

static void emit_charged(struct emitter *e, const struct cgroup_report *report)
{
	const struct cgroup_profile *c = report->profile;

	emit_object(e, "charged");
	emit_fields(e, charge_fields, &c->charged);
	if (report->before) {
		emit_object(e, "delta");
		for (enum charge part = 0; part < NR_CHARGES; part++)
			emit_signed(e, charge_infos[part].name, report->delta[part]);
		emit_object_end(e);
	}
	emit_object_end(e);
	emit_number(e, "reclaimable", cgroup_reclaimable(c));
}

static void emit_gaps(struct emitter *e, const struct cgroup_profile *c)
{
	emit_object(e, "health");
	for (int codes = 0; codes < 2; codes++) {
		emit_array(e, codes ? "degraded_codes" : "degraded");
		for (enum cgroup_gap gap = 0; gap < NR_CGROUP_GAPS; gap++)
			if (c->gaps[gap])
				emit_string(e, NULL,
					    codes ? cgroup_gaps[gap].code : cgroup_gaps[gap].text);
		emit_array_end(e);
	}
	emit_object_end(e);
}

static void emit_cgroup_row(struct emitter *e, const struct cgroup_row *row)
{
	char *text = cgroup_row_text(row);

	emit_object(e, NULL);
	emit_number(e, "bytes", row->bytes);
	emit_string(e, "evidence", cgroup_row_evidence(row));
	emit_string(e, "kind", row->kind);
	emit_string(e, "part", charge_infos[row->part].name);
	emit_bool(e, "harmless", row->is_harmless);
	emit_bool(e, "estimate", row->is_estimate);
	emit_array(e, "pids");
	for (size_t i = 0; i < row->nr_members; i++)
		emit_number(e, NULL, row->members[i]->member->pid);
	if (row->holder && row->holder->pid != UNKNOWN)
		emit_number(e, NULL, row->holder->pid);
	emit_array_end(e);
	emit_array(e, "sites");
	for (size_t i = 0; row->row && i < MIN(row->row->nr_sites, MAX_ROW_SITES); i++)
		emit_id(e, NULL, row->row->sites[i]->id);
	emit_array_end(e);
	emit_string(e, "text", text);
	emit_object_end(e);
	free(text);
}

static void emit_conclusions(struct emitter *e, const struct cgroup_report *report, size_t rows)
{
	emit_array(e, "answer");
	for (size_t i = 0; i < rows; i++)
		emit_cgroup_row(e, &report->answer[i]);
	emit_array_end(e);
	emit_array(e, "findings");
	for (size_t i = 0; i < report->nr_findings; i++) {
		emit_object(e, NULL);
		emit_string(e, "code", report->findings[i].code);
		emit_string(e, "text", report->findings[i].text);
		emit_object_end(e);
	}
	emit_array_end(e);
}

static void emit_holders(struct emitter *e, const struct cgroup_report *report, size_t limit)
{
	emit_array(e, "holders");
	for (size_t i = 0; i < MIN(report->nr_holders, limit); i++) {
		emit_object(e, NULL);
		emit_fields(e, holder_fields, report->holders[i].holder);
		if (report->before) {
			emit_object(e, "delta");
			emit_signed(e, "bytes", report->holders[i].bytes);
			emit_signed(e, "count", report->holders[i].count);
			emit_object_end(e);
		}
		emit_object_end(e);
	}
	emit_array_end(e);
}

static void emit_members(struct emitter *e, const struct cgroup_report *report, size_t limit)
{
	emit_array(e, "members");
	for (size_t i = 0; i < MIN(report->nr_members, limit); i++) {
		const struct member_change *m = &report->members[i];

		emit_object(e, NULL);
		emit_fields(e, member_fields, m->member);
		if (report->before) {
			emit_bool(e, "new", m->is_new);
			emit_object(e, "delta");
			emit_signed(e, "anonymous", m->growth);
			emit_signed(e, "descriptors", m->more_descriptors);
			emit_object_end(e);
		}
		emit_object_end(e);
	}
	emit_array_end(e);
}

/* Opens the outermost object. */
static void begin_cgroup(struct emitter *e, const struct cgroup_report *report, size_t rows)
{
	emit_object(e, NULL);
	emit_number(e, "schema", SCHEMA_VERSION);
	emit_string(e, "scope", "cgroup");
	emit_fields(e, cgroup_fields, report->profile);
	if (report->before) {
		emit_object(e, "baseline");
		emit_fields(e, cgroup_fields, report->before);
		emit_object_end(e);
	}
	emit_charged(e, report);
	emit_gaps(e, report->profile);
	if (!e->lean)
		emit_conclusions(e, report, rows);
}

void json_cgroup(FILE *out, const struct cgroup_report *report, const struct style *style)
{
	struct emitter e = { .out = out, .one_line = style->lean, .lean = style->lean };
	const char *joint = "\n";

	begin_cgroup(&e, report, style_rows(style, report->nr_rows, ANSWER_ROWS));
	emit_holders(&e, report, SIZE_MAX);
	emit_members(&e, report, SIZE_MAX);
	emit_array(&e, "processes");
	for (size_t i = 0; i < report->nr_members; i++) {
		const struct report bare = { .profile = report->members[i].member->profile };
		const struct report *own = style->lean ? &bare : report->members[i].whole;

		if (!own || !own->profile)
			continue;
		fputs(joint, out);
		json_write(out, own, style);
		joint = ",\n";
	}
	emit_array_end(&e);
	emit_object_end(&e);
}

void json_cgroup_watch(FILE *out, const struct cgroup_report *report, const struct style *style)
{
	struct emitter e = { .out = out, .one_line = true };

	begin_cgroup(&e, report, style_rows(style, report->nr_rows, WATCH_ROWS));
	emit_holders(&e, report, style->top ?: WATCH_ROWS);
	emit_members(&e, report, style->top ?: WATCH_ROWS);
	emit_object_end(&e);
}
