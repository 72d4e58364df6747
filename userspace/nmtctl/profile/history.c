// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "profile/history.h"
#include "util/alloc.h"

const char *const incident_kind_names[] = { "start", "exit", "oom-kill", "spike", NULL };

const char *const trend_kind_names[] = {
	"unknown", "flat", "steady", "sawtooth", "levelled-off", "shrinking", "irregular", NULL,
};

struct history *history_new(void)
{
	struct history *h = new_array(1, sizeof(*h));

	h->trend = (struct trend){
		.since = UNKNOWN,
		.bytes_per_hour = UNKNOWN,
		.limit_at = UNKNOWN,
	};
	h->answer_from = UNKNOWN;
	h->answer_to = UNKNOWN;
	h->stacks = profile_new();
	return h;
}

void history_free(struct history *h)
{
	if (!h)
		return;
	for (enum band_kind kind = 0; kind < NR_BAND_KINDS; kind++) {
		for (size_t i = 0; i < h->nr_samples; i++)
			free(h->samples[i].bytes[kind]);
		free(h->bands[kind].all);
	}
	for (size_t i = 0; i < h->nr_incidents; i++)
		free(h->incidents[i].answer.rows);
	free(h->samples);
	free(h->incidents);
	free(h->answer.rows);
	free(h->findings);
	profile_free(h->stacks);
	free(h);
}

const char *history_intern(struct history *h, const char *s)
{
	return profile_intern(h->stacks, s);
}

struct sample *history_add_sample(struct history *h)
{
	struct sample *sample = APPEND(h->samples, h->nr_samples);

	*sample = (struct sample){
		.pid = UNKNOWN,
		.used = UNKNOWN,
		.limit = UNKNOWN,
		.room = UNKNOWN,
		.committed = UNKNOWN,
		.resident = UNKNOWN,
		.swapped = UNKNOWN,
		.malloc = UNKNOWN,
	};
	charges_init(&sample->charged);
	return sample;
}

struct incident *history_add_incident(struct history *h)
{
	struct incident *incident = APPEND(h->incidents, h->nr_incidents);

	*incident = (struct incident){
		.pid = UNKNOWN,
		.bytes = UNKNOWN,
		.exit_code = UNKNOWN,
		.exit_signal = UNKNOWN,
	};
	return incident;
}

void history_add_finding(struct history *h, const char *code, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = must(vasprintf(&text, format, args) < 0 ? NULL : text);
	va_end(args);
	*APPEND(h->findings, h->nr_findings) =
		(struct history_finding){ code, history_intern(h, text) };
	free(text);
}

uint32_t history_add_stack(struct history *h, const struct site *site)
{
	struct site *copy;

	if (!site || !site->nr_frames)
		return NO_ID;
	copy = profile_add_site(h->stacks, h->stacks->nr_sites);
	for (size_t i = 0; i < site->nr_frames; i++) {
		struct frame *frame = site_add_frame(copy);

		*frame = site->frames[i];
		frame->function = history_intern(h, frame->function);
		frame->object = history_intern(h, frame->object);
		frame->build_id = history_intern(h, frame->build_id);
		frame->file = history_intern(h, frame->file);
	}
	return copy->id;
}

bool incident_is_kill(const struct incident *incident)
{
	return incident->kind == INCIDENT_OOM_KILL || incident->exit_signal == SIGKILL;
}
