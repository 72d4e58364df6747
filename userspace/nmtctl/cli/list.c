// SPDX-License-Identifier: GPL-2.0-only
/* What the module knows of each process without taking a snapshot. */
#include <libsmartcols.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "cli/live.h"
#include "format/schema.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/name.h"
#include "util/output.h"
#include "util/units.h"

static uint64_t malloc_bytes(const struct nmt_process *process)
{
	return process->malloc_source == NMT_MALLOC_OFF ? UNKNOWN : process->malloc;
}

static const char *level_name(const struct nmt_process *process)
{
	return level_names[process->level == NMT_LEVEL_SUMMARY ? LEVEL_SUMMARY : LEVEL_DETAIL];
}

static void emit_end(struct emitter *e, const struct nmt_process *process)
{
	int status = (int)process->exit_status;

	if (process->state == NMT_STATE_LIVE) {
		emit_null(e, "ended_at");
		emit_null(e, "exit");
		return;
	}
	emit_time(e, "ended_at", wall_time(process->ended_at));
	emit_object(e, "exit");
	emit_number(e, "code", WIFSIGNALED(status) ? UNKNOWN : (uint64_t)WEXITSTATUS(status));
	emit_number(e, "signal", WIFSIGNALED(status) ? (uint64_t)WTERMSIG(status) : UNKNOWN);
	emit_object_end(e);
}

static void emit_health_of(struct emitter *e, const struct nmt_process *process)
{
	struct profile *p = profile_new();

	add_health(p, process);
	emit_health(e, &p->health);
	profile_free(p);
}

static void emit_process(struct emitter *e, const struct nmt_process *process)
{
	emit_object(e, NULL);
	emit_number(e, "id", process->id);
	emit_number(e, "pid", process->pid ? (uint64_t)process->pid : UNKNOWN);
	emit_number(e, "parent_id", process->parent_id ?: UNKNOWN);
	emit_string(e, "comm", NAME_OF(process->comm));
	emit_string(e, "state", state_names[state_of(process)]);
	emit_string(e, "level", level_name(process));
	emit_bool(e, "follow", process->flags & NMT_ATTACH_FOLLOW);
	emit_time(e, "started_at", wall_time(process->started_at));
	emit_end(e, process);
	emit_number(e, "sequence", process->sequence);
	emit_object(e, "total");
	emit_number(e, "reserved", process->reserved);
	emit_number(e, "committed", process->committed);
	emit_number(e, "resident", process->resident);
	emit_number(e, "malloc", malloc_bytes(process));
	emit_number(e, "peak_reserved", process->peak_reserved);
	emit_number(e, "peak_committed", process->peak_committed);
	emit_number(e, "peak_resident", process->peak_resident);
	emit_object_end(e);
	emit_health_of(e, process);
	emit_object_end(e);
}

static char *state_text(const struct nmt_process *process)
{
	uint64_t now = wall_time(monotonic_now());
	const char *degraded = process->degraded ? ", degraded" : "";

	if (process->state == NMT_STATE_LIVE)
		return new_string("live, %s%s%s", level_name(process),
				  process->flags & NMT_ATTACH_FOLLOW ? ", follow" : "", degraded);
	return new_string("%s %s ago%s", state_names[state_of(process)],
			  duration_text(now - wall_time(process->ended_at)).s, degraded);
}

static void add_line(struct libscols_table *table, const struct nmt_process *process,
		     uint64_t scale)
{
	struct libscols_line *line = must(scols_table_new_line(table, NULL));
	const uint64_t sizes[] = { process->committed, process->peak_committed, process->resident,
				   malloc_bytes(process) };
	size_t column = 0;

	scols_line_refer_data(line, column++, new_string("%llu", process->id));
	scols_line_refer_data(line, column++, new_string(process->pid ? "%d" : "-", process->pid));
	scols_line_set_data(line, column++, SAFE(NAME_OF(process->comm)));
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		scols_line_set_data(line, column++, size_text(sizes[i], scale).s);
	scols_line_refer_data(line, column, state_text(process));
}

static void print_table(FILE *out, const struct nmt_process *list, size_t count, uint64_t scale)
{
	static const struct {
		const char *name;
		int flags;
	} columns[] = {
		{ "ID", SCOLS_FL_RIGHT },
		{ "PID", SCOLS_FL_RIGHT },
		{ "COMMAND", 0 },
		{ "COMMITTED", SCOLS_FL_RIGHT },
		{ "PEAK", SCOLS_FL_RIGHT },
		{ "RESIDENT", SCOLS_FL_RIGHT },
		{ "MALLOC", SCOLS_FL_RIGHT },
		{ "STATE", 0 },
	};
	struct libscols_table *table = must(scols_new_table());

	scols_table_set_stream(table, out);
	scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
	scols_table_set_column_separator(table, "  ");
	scols_table_enable_noencoding(table, true);
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		must(scols_table_new_column(table, columns[i].name, 0, columns[i].flags));
	for (size_t i = 0; i < count; i++)
		add_line(table, &list[i], scale);
	scols_print_table(table);
	scols_unref_table(table);
}

static int write_list(const struct options *options, const struct nmt_process *list, size_t count)
{
	struct output output;

	if (output_open(&output, options->output, stdout))
		return -1;
	if (options->style.format == FORMAT_JSON) {
		struct emitter e = { .out = output.file };

		emit_array(&e, NULL);
		for (size_t i = 0; i < count; i++)
			emit_process(&e, &list[i]);
		emit_array_end(&e);
	} else if (count) {
		print_table(output.file, list, count, options->style.scale);
	} else {
		note("nothing is tracked; begin with `nmtctl baseline --pid PID`");
	}
	return output_close(&output, 0);
}

int list_processes(struct nmt *nmt, const struct options *options, const uint64_t *ids,
		   size_t count)
{
	struct nmt_process *list = new_array(count, sizeof(*list));
	size_t found = 0;
	int status;

	for (size_t i = 0; i < count; i++) {
		list[found] = (struct nmt_process){ .size = sizeof(*list), .id = ids[i] };
		found += !nmt_get_process(nmt, &list[found]);
	}
	status = write_list(options, list, found);
	free(list);
	return status;
}

static int list_all(const struct options *options)
{
	struct nmt_process process = {}, *list = NULL;
	struct nmt *nmt = open_module();
	size_t count = 0;
	int status;

	if (!nmt)
		return -1;
	while (next_process(nmt, &process))
		*APPEND(list, count) = process;
	nmt_close(nmt);
	status = write_list(options, list, count);
	free(list);
	return status;
}

const struct command cmd_list = {
	.name = "list",
	.summary = "list the tracked processes and the last states that are kept",
	.usage = "[OPTION...]",
	.help = "List the tracked processes, and the ended ones whose last state is kept.\n"
		"Pids get reused; --id takes the ID from here wherever --pid works.\n"
		"PEAK is of committed bytes. RESIDENT comes from the kernel's counters.\n",
	.flags = OPT_FORMAT | OPT_OUTPUT | OPT_SCALE,
	.formats = FORMATS_PLAIN,
	.run = list_all,
};
