// SPDX-License-Identifier: GPL-2.0-only
/* Incidents in words. Each gets its answer when it is recorded, which so outlasts its snapshot. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/cgroup.h"
#include "analysis/history.h"
#include "util/alloc.h"
#include "util/signal_name.h"
#include "util/units.h"

#define INCIDENT_ROWS 5
#define MINOR_ROW 100 /* an incident's rows end below this fraction of its first */

static const struct request usual;

/* Takes over @text. */
static const char *keep_text(struct history *h, char *text)
{
	const char *kept = history_intern(h, text);

	free(text);
	return kept;
}

struct answer answer_of_process(struct history *h, const struct rows *rows, size_t max)
{
	struct answer answer = {};

	for (const struct row *row = rows->all; answer.count < MIN(rows->count, max); row++)
		*APPEND(answer.rows, answer.count) =
			(struct answer_row){ row->amount, row_evidence(row),
					     keep_text(h, row_text(row)),
					     history_add_stack(h, row->sites[0]) };
	return answer;
}

struct answer answer_of_cgroup(struct history *h, const struct cgroup_report *report, size_t max)
{
	struct answer answer = {};

	for (const struct cgroup_row *row = report->answer;
	     answer.count < MIN(report->nr_rows, max); row++)
		*APPEND(answer.rows, answer.count) = (struct answer_row){
			row->bytes, cgroup_row_evidence(row), keep_text(h, cgroup_row_text(row)),
			history_add_stack(h, row->row ? row->row->sites[0] : NULL)
		};
	return answer;
}

static void set_answer(struct incident *in, struct answer answer)
{
	while (answer.count && answer.rows[answer.count - 1].bytes < answer.rows->bytes / MINOR_ROW)
		answer.count--;
	in->answer = answer;
}

/* Its text is the process's name and then what @format says. */
static struct incident *__attribute__((format(printf, 4, 5)))
tell(struct history *h, enum incident_kind kind, const struct process *process, const char *format,
     ...)
{
	struct incident *in = history_add_incident(h);
	char deed[128];
	va_list args;

	va_start(args, format);
	vsnprintf(deed, sizeof(deed), format, args);
	va_end(args);
	in->kind = kind;
	in->pid = process->pid;
	in->comm = history_intern(h, process->comm);
	in->text = keep_text(h, new_string("%s (pid %" PRIu64 ") %s", process->comm ?: "a process",
					   process->pid, deed));
	return in;
}

struct incident *history_tell_start(struct history *h, const struct profile *p, bool was_running)
{
	return tell(h, INCIDENT_START, &p->process, "%s",
		    was_running ? "was already running, and is tracked from here" : "started");
}

static const struct finding *find_finding(const struct report *report, enum finding_code code)
{
	for (size_t i = 0; i < report->nr_findings; i++)
		if (report->findings[i].code == code)
			return &report->findings[i];
	return NULL;
}

static void answer_from_cgroup(struct history *h, struct incident *in,
			       const struct cgroup_profile *c)
{
	struct cgroup_report *report = cgroup_report_new(NULL, c, &usual, false);

	set_answer(in, answer_of_cgroup(h, report, INCIDENT_ROWS));
	cgroup_report_free(report);
}

/* Whether @c was seen so near to the kill that it has over half of what was charged then. */
static bool explains_kill(const struct cgroup_profile *c, const struct profile *p)
{
	return c && known_or_zero(c->charged.of[CHARGE_TOTAL]) > p->charged.of[CHARGE_TOTAL] / 2;
}

struct incident *history_tell_end(struct history *h, const struct report *last_state,
				  const struct cgroup_profile *around)
{
	const struct finding *elsewhere = find_finding(last_state, FINDING_NOT_THE_CAUSE);
	const struct profile *p = last_state->profile;
	const struct process *process = &p->process;
	const struct short_text held = size_text(process_in_use(p), 0);
	struct incident *in;

	if (process->state == STATE_OOM_KILLED)
		in = tell(h, INCIDENT_OOM_KILL, process, "was oom-killed with %s in use", held.s);
	else if (process->exit_signal != UNKNOWN)
		in = tell(h, INCIDENT_EXIT, process, "was killed by SIG%s with %s in use",
			  signal_name(process->exit_signal) ?: "RT", held.s);
	else
		in = tell(h, INCIDENT_EXIT, process, "exited with status %" PRIu64 " and %s in use",
			  process->exit_code, held.s);
	in->bytes = process_in_use(p);
	in->exit_code = process->exit_code;
	in->exit_signal = process->exit_signal;
	if (elsewhere && explains_kill(around, p)) {
		in->finding =
			"Its own memory was not the cause. The cgroup's sample nearest to the kill had:";
		answer_from_cgroup(h, in, around);
	} else if (elsewhere) {
		in->finding = keep_text(h, finding_text(elsewhere));
	} else {
		set_answer(in, answer_of_process(h, &last_state->answer, INCIDENT_ROWS));
	}
	return in;
}

struct incident *history_tell_counted_kill(struct history *h, const struct cgroup_profile *around)
{
	struct incident *in = history_add_incident(h);

	in->kind = INCIDENT_OOM_KILL;
	in->text = "a process that nmt did not track was oom-killed";
	in->finding = "The cgroup's last sample before the kill had:";
	answer_from_cgroup(h, in, around);
	return in;
}

struct incident *history_tell_rise(struct history *h, const struct report *diff,
				   const struct cgroup_report *cgroup_diff, uint64_t bytes)
{
	const struct cgroup_row *first;
	struct incident *in;

	if (diff) {
		in = tell(h, INCIDENT_SPIKE, &diff->profile->process, "rose quickly by %s",
			  size_text(bytes, 0).s);
		set_answer(in, answer_of_process(h, &diff->answer, INCIDENT_ROWS));
	} else {
		in = history_add_incident(h);
		in->kind = INCIDENT_SPIKE;
		in->text = keep_text(h, new_string("the cgroup rose quickly by %s",
						   size_text(bytes, 0).s));
		set_answer(in, answer_of_cgroup(h, cgroup_diff, INCIDENT_ROWS));
		first = cgroup_diff->nr_rows ? cgroup_diff->answer : NULL;
		if (first && first->nr_members) {
			in->pid = first->members[0]->member->pid;
			in->comm = history_intern(h, first->members[0]->member->comm);
		} else if (first && first->holder) {
			in->pid = first->holder->pid;
		}
	}
	in->bytes = bytes;
	return in;
}

struct incident *history_tell_peak(struct history *h, const struct profile *p, uint64_t bytes)
{
	struct report *report = report_new(NULL, p, &usual);
	const struct finding *spike = find_finding(report, FINDING_SPIKE);
	struct incident *in = tell(h, INCIDENT_SPIKE, &p->process, "had %s more for a moment",
				   size_text(bytes, 0).s);

	in->bytes = bytes;
	if (spike && spike->culprits.count)
		set_answer(in, answer_of_process(h, &spike->culprits, INCIDENT_ROWS));
	else
		in->finding =
			"It was too brief for its pages to be counted, so who made it is not known.";
	report_free(report);
	return in;
}
