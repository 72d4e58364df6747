// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#include "capture/cgroupfs.h"
#include "capture/own.h"
#include "capture/top.h"
#include "cli/live.h"
#include "format/cgroup.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/name.h"
#include "util/progress.h"
#include "util/units.h"

#define TEXT_ROWS 10
#define JSON_ROWS 100
#define OTHER_LINES 9 /* of a frame, besides its rows and answers */
#define MAX_ANSWERS 3 /* each costs a snapshot */
#define REAL_GROWTH (1 << 20)

struct top {
	const struct options *options;
	struct top_sampler sampler;
	struct profile *firsts[4 * MAX_ANSWERS]; /* of the tracked processes that were shown last */
	size_t next_first;
};

/* Takes over @p if it is the first of its process. */
static const struct profile *first_profile(struct top *top, struct profile *p)
{
	struct profile **place = &top->firsts[top->next_first % ARRAY_SIZE(top->firsts)];

	for (size_t i = 0; i < ARRAY_SIZE(top->firsts); i++)
		if (top->firsts[i] && top->firsts[i]->process.id == p->process.id)
			return top->firsts[i];
	top->next_first++;
	profile_free(*place);
	*place = p;
	return p;
}

static char *first_row(const struct profile *before, const struct profile *p, uint64_t scale)
{
	struct report *report = report_new(before, p, &(struct request){});
	size_t first = 0;
	char *answer = NULL;

	while (!before && first < report->answer.count && !report->answer.all[first].stack.count)
		first++;
	if (first < report->answer.count) {
		const struct row *row = &report->answer.all[first];
		char *text = row_text(row);

		answer = new_string("%s%s %s", row_is_estimate(row, p) ? "~" : "",
				    before ? change_text((int64_t)row->amount, scale).s :
					     size_text(row->amount, scale).s,
				    text);
		free(text);
	}
	report_free(report);
	return answer;
}

/* What has grown since top first showed the process, or else the stack that holds most. */
static char *answer_of(struct top *top, struct capture *capture, uint64_t id)
{
	const uint64_t scale = top->options->style.scale;
	const struct profile *first;
	struct profile *p;
	char *answer;

	if (try_profile(capture, top->options, id, &p))
		return NULL;
	first = first_profile(top, p);
	answer = (first == p ? NULL : first_row(first, p, scale)) ?: first_row(NULL, p, scale);
	if (first != p)
		profile_free(p);
	return answer;
}

/* The module is never loaded for this, and is let go between rounds so that it can be unloaded. */
static void add_answers(struct top *top, struct top_round *round)
{
	struct capture capture = {};
	size_t answers = 0;

	if (nmt_open(&capture.nmt))
		return;
	own_detach(capture.nmt);
	for (size_t i = 0; i < round->shown_processes; i++) {
		struct top_process *shown = &round->processes[i];
		struct nmt_process process = {
			.size = sizeof(process),
			.find = NMT_FIND_PID,
			.pid = (pid_t)shown->pid,
		};

		shown->tracked = !nmt_get_process(capture.nmt, &process);
		if (shown->tracked && answers++ < MAX_ANSWERS)
			shown->answer = answer_of(top, &capture, process.id);
	}
	capture_close(&capture);
}

/* A process that explains its service's growth is the better start, since its diff says more. */
static char *next_command(const struct top_round *round)
{
	const struct top_service *service = round->shown_services ? round->services : NULL;
	const struct top_process *process = round->shown_processes ? round->processes : NULL;
	int64_t most = process ? process->growth : 0;
	char *word, *command;

	if (service && (most < REAL_GROWTH || most < service->growth / 2)) {
		word = shell_word(service->cgroup);
		command = new_string("nmtctl %s --cgroup %s",
				     service->growth >= REAL_GROWTH ? "baseline" : "snapshot",
				     word);
		free(word);
		return command;
	}
	if (!process)
		return NULL;
	return new_string("nmtctl %s --pid %" PRIu64, most >= REAL_GROWTH ? "baseline" : "snapshot",
			  process->pid);
}

static int show_round(struct top *top)
{
	struct style style = top->options->style;
	size_t services = style.format == FORMAT_JSON ? JSON_ROWS : TEXT_ROWS, processes = services;
	struct top_round round;

	style_fit(&style, stdout);
	if (style.rows && style.format == FORMAT_TEXT) {
		size_t room =
			MAX(style.rows, OTHER_LINES + MAX_ANSWERS + 3) - OTHER_LINES - MAX_ANSWERS;

		services = room / 3;
		processes = room - services;
	}
	round = top_sample(&top->sampler, style.top ?: services, style.top ?: processes);
	add_answers(top, &round);
	round.next = next_command(&round);
	progress_end();
	format_top(stdout, &round, &style);
	top_round_free(&round);
	return output_flush();
}

static int run_top(const struct options *options)
{
	const uint64_t interval = (uint64_t)((options->interval ?: DEFAULT_INTERVAL) * 1e9);
	char *path = options->cgroup ? cgroupfs_resolve(options->cgroup) : NULL;
	struct top top = { .options = options, .sampler.cgroup = path };
	uint64_t next = monotonic_now();
	int status = options->cgroup && !path ? -1 : 0;

	if (path && !cgroupfs_exists(path))
		status = fail("the cgroup %s does not exist; `nmtctl top` lists those that do",
			      path);
	for (uint64_t shown = 0; !status && (!shown || shown != options->count); shown++) {
		const struct timespec time = { (time_t)(next / 1000000000),
					       (long)(next % 1000000000) };

		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
		status = show_round(&top);
		next = next_turn(next, interval);
	}
	for (size_t i = 0; i < ARRAY_SIZE(top.firsts); i++)
		profile_free(top.firsts[i]);
	top_sampler_free(&top.sampler);
	free(path);
	return status;
}

const struct command cmd_top = {
	.name = "top",
	.summary = "rank services and processes by growth; needs no module",
	.usage = "[--cgroup DIR] [OPTION...]",
	.help = "Show which services and processes have grown most since this command began,\n"
		"every 2 seconds, and what to run next. A service counts by its cgroup's charge,\n"
		"and a process by its anonymous memory and swap. In a pipe, print one record each\n"
		"time. This attaches to nothing, but shows the answer for what is tracked.\n"
		"\n"
		"  nmtctl top\n"
		"  nmtctl top --unit postgresql --interval 60 --count 2\n",
	.flags = OPTS_CGROUP | OPT_INTERVAL | OPT_COUNT | OPT_FORMAT | OPT_SCALE | OPT_TOP,
	.formats = FORMATS_PLAIN,
	.run = run_top,
};
