// SPDX-License-Identifier: GPL-2.0-only
/* What `stats` shows. */
#include <inttypes.h>

#include "format/writers.h"
#include "util/alloc.h"
#include "util/name.h"
#include "util/units.h"

void format_stats(FILE *out, const struct tracker_stats *s, const struct style *style)
{
	const struct {
		const char *key, *label;
		uint64_t value;
		bool bytes;
	} rows[] = {
		{ "live_processes", "Tracked processes", s->live_processes, false },
		{ "kept_processes", "Last states kept", s->kept_processes, false },
		{ "evicted_processes", "Last states dropped", s->evicted_processes, false },
		{ "missed_children", "Children not followed", s->missed_children, false },
		{ "events", "Events", s->events, false },
		{ "backlog", "Backlog", s->backlog, false },
		{ "lost_events", "Lost events", s->lost_events, false },
		{ "repaired_bytes", "Repaired", s->repaired_bytes, true },
		{ "tracker_bytes", "Tracker memory", s->tracker_bytes, true },
		{ "max_tracker_bytes", "  limit", s->max_tracker_bytes, true },
		{ "table_bytes", "Unwind tables", s->table_bytes, true },
		{ "max_table_bytes", "  limit", s->max_table_bytes, true },
		{ "objects", "Objects", s->objects, false },
		{ "allocations", "Allocations", s->allocations, false },
	};
	struct emitter e = { .out = out };

	if (style->format == FORMAT_TEXT) {
		fprintf(out, "nmt %s, ABI %" PRIu64 ", hooks %s\n\n", SAFE(s->version),
			s->abi_version, s->hooks_armed ? "armed" : "off");
		for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
			fprintf(out, "%-22s%14s\n", rows[i].label,
				rows[i].bytes ? size_text(rows[i].value, style->scale).s :
						count_text(rows[i].value).s);
		return;
	}
	emit_object(&e, NULL);
	emit_string(&e, "version", s->version);
	emit_number(&e, "abi_version", s->abi_version);
	emit_bool(&e, "hooks_armed", s->hooks_armed);
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		emit_number(&e, rows[i].key, rows[i].value);
	emit_object_end(&e);
}
