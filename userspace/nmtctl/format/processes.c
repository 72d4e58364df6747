// SPDX-License-Identifier: GPL-2.0-only
/* The processes that `list` and `attach` show. Each profile has only its totals and health. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "format/schema.h"
#include "format/term.h"
#include "util/alloc.h"
#include "util/name.h"
#include "util/units.h"

enum {
	COLUMN_COMMAND = 2,
	COLUMN_STATE = 7,
	NR_COLUMNS
};

struct line {
	char *cells[NR_COLUMNS];
};

static void emit_process(struct emitter *e, const struct profile *p)
{
	static const enum figure known[] = {
		FIG_RESERVED,	   FIG_COMMITTED,      FIG_RESIDENT,	  FIG_MALLOC,
		FIG_PEAK_RESERVED, FIG_PEAK_COMMITTED, FIG_PEAK_RESIDENT,
	};
	const struct process *process = &p->process;

	emit_object(e, NULL);
	emit_number(e, "id", process->id);
	emit_number(e, "pid", process->pid);
	emit_number(e, "parent_id", process->parent_id);
	emit_string(e, "comm", process->comm);
	emit_string(e, "state", state_names[process->state]);
	emit_string(e, "level", level_names[process->level]);
	emit_bool(e, "follow", process->follow);
	emit_time(e, "started_at", process->started_at);
	emit_time(e, "ended_at", process->ended_at);
	emit_exit(e, process);
	emit_number(e, "sequence", process->sequence);
	emit_object(e, "total");
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		emit_number(e, figures[known[i]].name, p->total.of[known[i]]);
	emit_object_end(e);
	emit_health(e, &p->health);
	emit_object_end(e);
}

static char *state_text(const struct profile *p)
{
	const struct process *process = &p->process;
	const char *degraded = profile_is_degraded(p) ? ", degraded" : "";

	if (process->state == STATE_LIVE)
		return new_string("live, %s%s%s", level_names[process->level],
				  process->follow ? ", follow" : "", degraded);
	return new_string("%s %s ago%s", state_names[process->state],
			  duration_text(process->taken_at - process->ended_at).s, degraded);
}

static char *size_cell(uint64_t value, uint64_t scale)
{
	return must(strdup(size_text(value, scale).s));
}

static struct line process_line(const struct profile *p, uint64_t scale)
{
	return (struct line){ {
		size_cell(p->process.id, 1),
		size_cell(p->process.pid, 1),
		must(strdup(SAFE(p->process.comm))),
		size_cell(p->total.committed, scale),
		size_cell(p->total.peak_committed, scale),
		size_cell(p->total.resident, scale),
		size_cell(p->total.malloc, scale),
		state_text(p),
	} };
}

static void put_process_line(FILE *out, const struct line *line, const int *widths)
{
	for (int i = 0; i < COLUMN_STATE; i++) {
		int room = widths[i] - name_width(line->cells[i]);

		if (i == COLUMN_COMMAND)
			fprintf(out, "%s%*s  ", line->cells[i], room, "");
		else
			fprintf(out, "%*s%s  ", room, "", line->cells[i]);
	}
	fprintf(out, "%s\n", line->cells[COLUMN_STATE]);
}

static void put_process_table(FILE *out, struct profile *const *list, size_t count, uint64_t scale)
{
	static const struct line titles = {
		{ "ID", "PID", "COMMAND", "COMMITTED", "PEAK", "RESIDENT", "MALLOC", "STATE" },
	};
	struct line *lines = new_array(count, sizeof(*lines));
	int widths[NR_COLUMNS];

	for (size_t i = 0; i < count; i++)
		lines[i] = process_line(list[i], scale);
	for (int column = 0; column < NR_COLUMNS; column++) {
		widths[column] = name_width(titles.cells[column]);
		for (size_t i = 0; i < count; i++)
			widths[column] = MAX(widths[column], name_width(lines[i].cells[column]));
	}
	put_process_line(out, &titles, widths);
	for (size_t i = 0; i < count; i++) {
		put_process_line(out, &lines[i], widths);
		for (int column = 0; column < NR_COLUMNS; column++)
			free(lines[i].cells[column]);
	}
	free(lines);
}

void format_processes(FILE *out, struct profile *const *list, size_t count,
		      const struct style *style)
{
	struct emitter e = { .out = out };

	if (style->format == FORMAT_JSON) {
		emit_array(&e, NULL);
		for (size_t i = 0; i < count; i++)
			emit_process(&e, list[i]);
		emit_array_end(&e);
	} else if (count) {
		put_process_table(out, list, count, style->scale);
	}
}

void format_baseline(FILE *out, const struct profile *p, const char *path, bool by_id,
		     const struct style *style)
{
	struct emitter e = { .out = out };

	if (style->format == FORMAT_TEXT) {
		fprintf(out,
			"Baseline of %s: %s committed, %s resident. Let it grow, then run\n"
			"  nmtctl diff --%s %s\n",
			SAFE(p->process.comm), size_text(p->total.committed, 0).s,
			size_text(p->total.resident, 0).s, by_id ? "id" : "pid",
			size_text(by_id ? p->process.id : p->process.pid, 1).s);
		return;
	}
	emit_object(&e, NULL);
	emit_number(&e, "id", p->process.id);
	emit_number(&e, "pid", p->process.pid);
	emit_number(&e, "sequence", p->process.sequence);
	emit_string(&e, "file", path);
	emit_object_end(&e);
}
