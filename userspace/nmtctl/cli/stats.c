// SPDX-License-Identifier: GPL-2.0-only
#include "cli/live.h"
#include "format/emit.h"
#include "util/alloc.h"
#include "util/name.h"
#include "util/output.h"
#include "util/units.h"

static void print_stats(FILE *out, const struct nmt_stats *s, const struct style *style)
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
		fprintf(out, "nmt %s, ABI %u, hooks %s\n\n", SAFE(NAME_OF(s->version)),
			s->abi_version, s->hooks_armed ? "armed" : "off");
		for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
			fprintf(out, "%-22s%14s\n", rows[i].label,
				rows[i].bytes ? size_text(rows[i].value, style->scale).s :
						count_text(rows[i].value).s);
		return;
	}
	emit_object(&e, NULL);
	emit_string(&e, "version", NAME_OF(s->version));
	emit_number(&e, "abi_version", s->abi_version);
	emit_bool(&e, "hooks_armed", s->hooks_armed);
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		emit_number(&e, rows[i].key, rows[i].value);
	emit_object_end(&e);
}

static int show_stats(const struct options *options)
{
	struct nmt_stats stats = { .size = sizeof(stats) };
	struct nmt *nmt = open_module();
	struct output output;
	int err;

	if (!nmt)
		return -1;
	err = nmt_get_stats(nmt, &stats);
	nmt_close(nmt);
	if (err)
		return module_failed(err, "read the module's state");
	if (output_open(&output, options->output, stdout))
		return -1;
	print_stats(output.file, &stats, &options->style);
	return output_close(&output, 0);
}

const struct command cmd_stats = {
	.name = "stats",
	.summary = "show the tracker's own memory, backlog and losses",
	.usage = "[OPTION...]",
	.help = "Show the module's version and state. Lost events and repaired bytes are 0 unless\n"
		"a limit was reached; `nmtctl load PARAMETER=VALUE` raises one.\n",
	.flags = OPT_FORMAT | OPT_OUTPUT | OPT_SCALE,
	.formats = FORMATS_PLAIN,
	.run = show_stats,
};
