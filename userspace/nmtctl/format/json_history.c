// SPDX-License-Identifier: GPL-2.0-only
/* A history as JSON. */
#include "format/history.h"
#include "format/schema.h"
#include "format/schema_cgroup.h"

static const char *const band_keys[NR_BAND_KINDS] = { "categories", "sites" };

static const struct field sample_fields[] = {
	{ MEMBER(sample, pid), .type = FIELD_NUMBER },
	{ MEMBER(sample, used), .type = FIELD_NUMBER },
	{ MEMBER(sample, limit), .type = FIELD_NUMBER },
	{ MEMBER(sample, room), .type = FIELD_NUMBER },
	{ MEMBER(sample, committed), .type = FIELD_NUMBER },
	{ MEMBER(sample, resident), .type = FIELD_NUMBER },
	{ MEMBER(sample, swapped), .type = FIELD_NUMBER },
	{ MEMBER(sample, malloc), .type = FIELD_NUMBER },
	{ MEMBER(sample, processes), .type = FIELD_NUMBER },
	{ MEMBER(sample, follows_gap), .type = FIELD_BOOL },
	{ MEMBER(sample, charged), .type = FIELD_OBJECT, .fields = charge_fields },
	{},
};

static const struct field incident_fields[] = {
	{ MEMBER(incident, kind), .type = FIELD_CHOICE, .choices = incident_kind_names },
	{ MEMBER(incident, pid), .type = FIELD_NUMBER },
	{ MEMBER(incident, comm), .type = FIELD_STRING },
	{ MEMBER(incident, bytes), .type = FIELD_NUMBER },
	{ MEMBER(incident, exit_code), .type = FIELD_NUMBER },
	{ MEMBER(incident, exit_signal), .type = FIELD_NUMBER },
	{ MEMBER(incident, text), .type = FIELD_STRING },
	{ MEMBER(incident, finding), .type = FIELD_STRING },
	{},
};

static void emit_moment(struct emitter *e, const char *key, uint64_t ms)
{
	emit_time(e, key, ms == UNKNOWN ? UNKNOWN : ms / MS_PER_S);
}

/* Opens the object of a sample or an incident. */
static void begin_timed(struct emitter *e, uint64_t ms)
{
	emit_object(e, NULL);
	emit_moment(e, "time", ms);
	emit_number(e, "time_ms", ms);
}

static void emit_answer(struct emitter *e, const struct answer *answer)
{
	emit_array(e, "answer");
	for (size_t i = 0; i < answer->count; i++) {
		const struct answer_row *row = &answer->rows[i];

		emit_object(e, NULL);
		emit_number(e, "bytes", row->bytes);
		emit_string(e, "evidence", row->evidence);
		emit_array(e, "sites");
		if (row->site != NO_ID)
			emit_id(e, NULL, row->site);
		emit_array_end(e);
		emit_string(e, "text", row->text);
		emit_object_end(e);
	}
	emit_array_end(e);
}

static void emit_conclusions(struct emitter *e, const struct history *h)
{
	emit_object(e, "trend");
	emit_string(e, "kind", trend_kind_names[h->trend.kind]);
	emit_moment(e, "since", h->trend.since);
	emit_number(e, "bytes_per_hour", h->trend.bytes_per_hour);
	emit_moment(e, "limit_at", h->trend.limit_at);
	emit_string(e, "text", h->trend.text);
	emit_object_end(e);
	emit_moment(e, "answer_from", h->answer_from);
	emit_moment(e, "answer_to", h->answer_to);
	emit_answer(e, &h->answer);
	emit_array(e, "findings");
	for (size_t i = 0; i < h->nr_findings; i++) {
		emit_object(e, NULL);
		emit_string(e, "code", h->findings[i].code);
		emit_string(e, "text", h->findings[i].text);
		emit_object_end(e);
	}
	emit_array_end(e);
}

static void emit_incidents(struct emitter *e, const struct history *h)
{
	emit_number(e, "omitted_incidents", h->omitted_incidents);
	emit_array(e, "incidents");
	for (size_t i = 0; i < h->nr_incidents; i++) {
		begin_timed(e, h->incidents[i].time);
		emit_fields(e, incident_fields, &h->incidents[i]);
		emit_answer(e, &h->incidents[i].answer);
		emit_object_end(e);
	}
	emit_array_end(e);
}

static void emit_bands(struct emitter *e, const struct history *h)
{
	emit_object(e, "bands");
	for (enum band_kind kind = 0; kind < NR_BAND_KINDS; kind++) {
		emit_array(e, band_keys[kind]);
		for (size_t i = 0; i < h->bands[kind].count; i++) {
			const struct band *band = &h->bands[kind].all[i];

			emit_object(e, NULL);
			emit_string(e, "name", band->name);
			if (kind == BAND_SITE) {
				emit_string(e, "evidence", band->evidence);
				emit_id(e, "site", band->site);
			}
			emit_object_end(e);
		}
		emit_array_end(e);
	}
	emit_object_end(e);
}

static void emit_samples(struct emitter *e, const struct history *h, bool with_bands)
{
	emit_number(e, "omitted_samples", h->omitted_samples);
	emit_array(e, "samples");
	for (size_t i = 0; i < h->nr_samples; i++) {
		const struct sample *s = &h->samples[i];

		begin_timed(e, s->time);
		emit_fields(e, sample_fields, s);
		for (enum band_kind kind = 0; with_bands && kind < NR_BAND_KINDS; kind++) {
			emit_array(e, band_keys[kind]);
			for (size_t j = 0; j < h->bands[kind].count; j++)
				emit_number(e, NULL, s->bytes[kind][j]);
			emit_array_end(e);
		}
		emit_object_end(e);
	}
	emit_array_end(e);
}

void json_history(FILE *out, const struct history *h, const struct style *style)
{
	struct emitter e = { .out = out };

	emit_object(&e, NULL);
	emit_number(&e, "schema", SCHEMA_VERSION);
	emit_string(&e, "scope", "history");
	emit_string(&e, "subject", h->subject.is_cgroup ? "cgroup" : "process");
	emit_string(&e, "name", h->subject.name);
	emit_string(&e, "cgroup", h->subject.cgroup);
	emit_conclusions(&e, h);
	emit_incidents(&e, h);
	if (style->detail)
		emit_bands(&e, h);
	emit_samples(&e, h, style->detail);
	emit_array(&e, "sites");
	for (size_t i = 0; !style->sites_apart && i < h->stacks->nr_sites; i++) {
		emit_object(&e, NULL);
		emit_id(&e, "id", h->stacks->sites[i].id);
		emit_frames(&e, &h->stacks->sites[i]);
		emit_object_end(&e);
	}
	emit_array_end(&e);
	emit_object_end(&e);
}
