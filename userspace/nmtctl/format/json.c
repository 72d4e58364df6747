// SPDX-License-Identifier: GPL-2.0-only
/* Snapshots, diffs and the records of `watch` as JSON. */
#include <stdlib.h>
#include <sys/param.h>

#include "format/schema.h"
#include "format/schema_cgroup.h"
#include "format/writers.h"

#define WATCH_SITES 5
#define ANSWER_ROWS 20
#define MAX_ROW_SITES 100000U /* which keeps a row within the limit on a saved record */

static void emit_field(struct emitter *e, const struct field *field, const void *member)
{
	switch (field->type) {
	case FIELD_NUMBER:
		emit_number(e, field->key, *(const uint64_t *)member);
		break;
	case FIELD_ADDRESS:
		emit_address(e, field->key, *(const uint64_t *)member);
		break;
	case FIELD_TIME:
		emit_time(e, field->key, *(const uint64_t *)member);
		break;
	case FIELD_ID:
		emit_id(e, field->key, *(const uint32_t *)member);
		break;
	case FIELD_BOOL:
		emit_bool(e, field->key, *(const bool *)member);
		break;
	case FIELD_STRING:
		emit_string(e, field->key, *(const char *const *)member);
		break;
	case FIELD_CHOICE:
		emit_string(e, field->key, field->choices[*(const unsigned int *)member]);
		break;
	case FIELD_PROT:
		emit_string(e, field->key, prot_names[*(const uint8_t *)member]);
		break;
	case FIELD_OBJECT:
		emit_object(e, field->key);
		emit_fields(e, field->fields, member);
		emit_object_end(e);
		break;
	}
}

void emit_fields(struct emitter *e, const struct field *fields, const void *record)
{
	for (; fields->key; fields++)
		emit_field(e, fields, (const char *)record + fields->offset);
}

static void emit_record(struct emitter *e, const char *key, const struct field *fields,
			const void *record)
{
	emit_object(e, key);
	emit_fields(e, fields, record);
	emit_object_end(e);
}

void emit_frames(struct emitter *e, const struct site *site)
{
	emit_array(e, "frames");
	for (size_t i = 0; i < site->nr_frames; i++)
		emit_record(e, NULL, frame_fields, &site->frames[i]);
	emit_array_end(e);
}

void emit_site(struct emitter *e, const struct site *site)
{
	emit_fields(e, site_fields, site);
	emit_string(e, "cut_code", cut_reasons[site->cut_code].code);
	emit_fields(e, usage_fields, &site->usage);
	if (!e->lean)
		emit_frames(e, site);
}

void emit_exit(struct emitter *e, const struct process *process)
{
	if (process->state == STATE_LIVE)
		emit_null(e, "exit");
	else
		emit_record(e, "exit", exit_fields, process);
}

void emit_health(struct emitter *e, const struct health *health)
{
	emit_object(e, "health");
	emit_fields(e, health_fields, health);
	emit_array(e, "degraded");
	for (size_t i = 0; i < health->nr_degraded; i++)
		emit_string(e, NULL, health->degraded[i].text);
	emit_array_end(e);
	emit_array(e, "degraded_codes");
	for (size_t i = 0; i < health->nr_degraded; i++)
		emit_string(e, NULL, degraded_reasons[health->degraded[i].code].code);
	emit_array_end(e);
	emit_object_end(e);
}

/* Leaves the object open. */
static void begin_delta(struct emitter *e, const struct delta *delta)
{
	emit_object(e, "delta");
	for_each_figure(f, FIGURE_ADDS_UP)
		emit_signed(e, figures[f].name, delta->of[f]);
}

static void emit_part(struct emitter *e, const struct field *fields, const void *record,
		      const struct usage *usage, const struct delta *delta)
{
	emit_object(e, NULL);
	emit_fields(e, fields, record);
	emit_fields(e, usage_fields, usage);
	if (delta) {
		begin_delta(e, delta);
		emit_object_end(e);
	}
	emit_object_end(e);
}

static uint64_t number_at(const void *record, const struct field *field)
{
	return *(const uint64_t *)((const char *)record + field->offset);
}

static void emit_total(struct emitter *e, const struct profile *p, const struct diff *d)
{
	emit_object(e, "total");
	emit_fields(e, usage_fields, &p->total);
	emit_fields(e, extras_fields, &p->extras);
	emit_fields(e, peak_time_fields, &p->peak_at);
	if (d) {
		begin_delta(e, &d->total);
		for (const struct field *f = extras_fields; f->key; f++)
			emit_signed(e, f->key,
				    change_between(number_at(&d->before->extras, f),
						   number_at(&p->extras, f)));
		emit_object_end(e);
	}
	emit_object_end(e);
}

/* Opens the outermost object, and writes what concerns the whole process. */
static void begin_report(struct emitter *e, const struct profile *p, const struct diff *d)
{
	emit_object(e, NULL);
	emit_number(e, "schema", SCHEMA_VERSION);
	emit_fields(e, process_fields, &p->process);
	emit_exit(e, &p->process);
	if (d)
		emit_record(e, "baseline", process_fields, &d->before->process);
	emit_total(e, p, d);
	emit_record(e, "limits", limits_fields, &p->limits);
	if (p->charged_cgroup) {
		emit_object(e, "charged");
		emit_fields(e, charged_cgroup_fields, p);
		emit_fields(e, charge_fields, &p->charged);
		emit_object_end(e);
	}
	emit_health(e, &p->health);
}

void emit_row(struct emitter *e, const struct row *row)
{
	char *text = row_text(row);

	emit_number(e, "bytes", row->amount);
	emit_array(e, "sites");
	for (size_t i = 0; i < MIN(row->nr_sites, MAX_ROW_SITES); i++)
		emit_id(e, NULL, row->sites[i]->id);
	emit_array_end(e);
	emit_string(e, "text", text);
	free(text);
}

static void emit_answer(struct emitter *e, const struct rows *answer, size_t limit)
{
	emit_array(e, "answer");
	for (const struct row *row = answer->all; limit; row++, limit--) {
		emit_object(e, NULL);
		emit_row(e, row);
		emit_string(e, "evidence", row_evidence(row));
		emit_string(e, "figure", figures[row->figure].name);
		emit_number(e, "swapped", row->swapped);
		emit_string(e, "heap", heap_names[row->heap]);
		emit_string(e, "cause", cause_names[row->cause]);
		emit_array(e, "parts");
		for (size_t i = 0; i < row->parts.count; i++) {
			emit_object(e, NULL);
			emit_row(e, &row->parts.all[i]);
			emit_object_end(e);
		}
		emit_array_end(e);
		emit_object_end(e);
	}
	emit_array_end(e);
}

static void emit_conclusions(struct emitter *e, const struct report *report,
			     const struct style *style, size_t usual_rows)
{
	emit_answer(e, &report->answer, style_rows(style, report->answer.count, usual_rows));
	emit_array(e, "findings");
	for (size_t i = 0; i < report->nr_findings; i++) {
		char *text = finding_text(&report->findings[i]);

		emit_object(e, NULL);
		emit_string(e, "code", finding_kinds[report->findings[i].code].code);
		emit_string(e, "text", text);
		emit_object_end(e);
		free(text);
	}
	emit_array_end(e);
}

static void emit_regions(struct emitter *e, const struct report *report)
{
	emit_array(e, "regions");
	for (size_t i = 0; i < report->profile->nr_regions; i++)
		emit_record(e, NULL, region_fields,
			    e->lean ? &report->profile->regions[i] : report->regions[i]);
	emit_array_end(e);
	emit_array(e, "folded_regions");
	for (size_t i = 0; i < report->profile->nr_folded; i++)
		emit_record(e, NULL, folded_fields, &report->profile->folded[i]);
	emit_array_end(e);
	emit_array(e, "touches");
	for (size_t i = 0; i < report->profile->nr_touches; i++)
		emit_record(e, NULL, touch_fields, &report->profile->touches[i]);
	emit_array_end(e);
}

static void emit_sites(struct emitter *e, const struct report *report, const struct style *style)
{
	const struct profile *p = report->profile;
	size_t count = style_rows(style, p->nr_sites, SIZE_MAX);

	emit_number(e, "omitted_sites", p->omitted_sites + p->nr_sites - count);
	emit_array(e, "sites");
	for (size_t i = 0; i < count; i++) {
		emit_object(e, NULL);
		emit_site(e, e->lean ? &p->sites[i] : report->sites[i]);
		emit_object_end(e);
	}
	emit_array_end(e);
}

static void emit_descendants(struct emitter *e, const struct profile *p)
{
	emit_array(e, "descendants");
	for (size_t i = 0; i < p->nr_descendants; i++)
		emit_record(e, NULL, descendant_fields, &p->descendants[i]);
	emit_array_end(e);
}

static void json_profile(FILE *out, const struct report *report, const struct style *style)
{
	const struct profile *p = report->profile;
	struct emitter e = { .out = out, .one_line = style->lean, .lean = style->lean };

	begin_report(&e, p, NULL);
	if (!style->lean)
		emit_conclusions(&e, report, style, ANSWER_ROWS);
	emit_array(&e, "categories");
	for (size_t i = 0; i < p->nr_categories; i++)
		emit_part(&e, category_fields, &p->categories[i], &p->categories[i].usage, NULL);
	emit_array_end(&e);
	emit_array(&e, "threads");
	for (size_t i = 0; i < p->nr_threads; i++)
		emit_part(&e, thread_fields, &p->threads[i], &p->threads[i].usage, NULL);
	emit_array_end(&e);
	emit_array(&e, "children");
	for (size_t i = 0; i < p->nr_children; i++)
		emit_part(&e, child_fields, &p->children[i], &p->children[i].usage, NULL);
	emit_array_end(&e);
	if (p->has_descendants)
		emit_descendants(&e, p);
	if (style->detail) {
		emit_sites(&e, report, style);
		emit_regions(&e, report);
	}
	emit_object_end(&e);
}

static void emit_category_changes(struct emitter *e, const struct diff *d)
{
	emit_array(e, "categories");
	for (size_t i = 0; i < d->nr_categories; i++) {
		const struct group_change *c = &d->categories[i];

		emit_part(e, category_fields, &(struct category){ .name = c->name }, &c->usage,
			  &c->delta);
	}
	emit_array_end(e);
}

static void emit_thread_changes(struct emitter *e, const struct diff *d)
{
	emit_array(e, "threads");
	for (size_t i = 0; i < d->nr_threads; i++) {
		const struct group_change *c = &d->threads[i];
		const struct thread thread = { .tid = c->tid, .alive = c->alive, .name = c->name };

		emit_part(e, thread_fields, &thread, &c->usage, &c->delta);
	}
	emit_array_end(e);
}

static void emit_site_changes(struct emitter *e, const struct diff *d, size_t limit, bool unchanged)
{
	emit_array(e, "sites");
	for (size_t i = 0; i < d->nr_sites && limit; i++) {
		const struct site_change *c = &d->sites[i];

		if (!unchanged && delta_is_zero(&c->delta))
			continue;
		emit_object(e, NULL);
		emit_bool(e, "vanished", c->vanished);
		begin_delta(e, &c->delta);
		emit_object_end(e);
		emit_site(e, &c->site);
		emit_object_end(e);
		limit--;
	}
	emit_array_end(e);
}

static void emit_inner_growth(struct emitter *e, const struct diff *d, size_t limit)
{
	emit_array(e, "grown_regions");
	for (size_t i = 0; i < limit; i++) {
		const struct inner_growth *g = &d->inner[i];

		emit_object(e, NULL);
		emit_address(e, "start", g->start);
		emit_address(e, "end", g->end);
		emit_string(e, "category", g->region->category);
		emit_string(e, "path", g->region->path);
		emit_id(e, "site", region_owner(g->region));
		emit_bool(e, "before_attach", g->region->before_attach);
		emit_object(e, "delta");
		emit_signed(e, "resident", g->resident);
		emit_signed(e, "swapped", g->swapped);
		emit_object_end(e);
		emit_object_end(e);
	}
	emit_array_end(e);
}

static void json_diff(FILE *out, const struct report *report, const struct style *style)
{
	const struct diff *d = report->diff;
	struct emitter e = { .out = out };

	begin_report(&e, d->after, d);
	emit_conclusions(&e, report, style, ANSWER_ROWS);
	emit_category_changes(&e, d);
	emit_thread_changes(&e, d);
	if (d->before->has_detail && d->after->has_detail && !style->sites_apart) {
		emit_site_changes(&e, d, style_rows(style, d->nr_sites, SIZE_MAX), style->detail);
		emit_inner_growth(&e, d, style_rows(style, d->nr_inner, SIZE_MAX));
	}
	if (style->detail)
		emit_regions(&e, report);
	emit_object_end(&e);
}

void json_write(FILE *out, const struct report *report, const struct style *style)
{
	if (report->diff)
		json_diff(out, report, style);
	else
		json_profile(out, report, style);
}

void json_watch(FILE *out, const struct report *report, const struct style *style)
{
	const struct diff *d = report->diff;
	struct emitter e = { .out = out, .one_line = true };

	begin_report(&e, d->after, d);
	emit_conclusions(&e, report, style, WATCH_SITES);
	emit_category_changes(&e, d);
	emit_site_changes(&e, d, style_rows(style, d->nr_sites, WATCH_SITES), false);
	emit_inner_growth(&e, d, style_rows(style, d->nr_inner, WATCH_SITES));
	emit_object_end(&e);
}
