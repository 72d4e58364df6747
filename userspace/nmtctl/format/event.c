// SPDX-License-Identifier: GPL-2.0-only
/* The records of `events`. */
#include <inttypes.h>

#include "format/text.h"
#include "format/schema.h"
#include "util/units.h"

static void json_event(FILE *out, const struct event *event, const struct site *site)
{
	struct emitter e = { .out = out, .one_line = true };

	emit_object(&e, NULL);
	emit_number(&e, "sequence", event->sequence);
	emit_time(&e, "time", event->time);
	emit_number(&e, "elapsed_ms", event->elapsed_ns / 1000000);
	emit_string(&e, "type", event->type);
	emit_address(&e, "start", event->start);
	emit_address(&e, "end", event->end);
	emit_number(&e, "size", event->end - event->start);
	emit_string(&e, "prot", prot_names[event->prot]);
	emit_id(&e, "tid", event->tid);
	emit_id(&e, "site", event->site);
	if (site) {
		emit_frames(&e, site);
		emit_bool(&e, "complete", site->complete);
	}
	emit_object_end(&e);
}

void format_event_titles(FILE *out, const struct style *style)
{
	if (style->format == FORMAT_TEXT)
		fprintf(out, "%8s %9s %7s %-8s %-25s %5s %s\n", "SEQUENCE", "SECONDS", "THREAD",
			"EVENT", "RANGE", "SIZE", "    SITE");
}

void format_event(FILE *out, const struct event *event, const struct site *site,
		  const struct style *style)
{
	if (style->format == FORMAT_JSON) {
		json_event(out, event, site);
		return;
	}
	fprintf(out, "%8" PRIu64 " %9.3f %7u %-8s %012" PRIx64 "-%012" PRIx64 " %5s %s",
		event->sequence, (double)event->elapsed_ns / 1e9,
		event->tid == NO_ID ? 0 : event->tid, event->type, event->start, event->end,
		size_text(event->end - event->start, style->scale).s, prot_names[event->prot]);
	if (event->site != NO_ID)
		fprintf(out, " %u", event->site);
	fputc('\n', out);
	if (site)
		text_whole_stack(out, site, 9);
}
