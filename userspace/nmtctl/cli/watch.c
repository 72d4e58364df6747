// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "cli/service.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/output.h"
#include "util/progress.h"
#include "util/units.h"

static uint64_t watched_figure(const struct profile *p, const struct threshold *limit)
{
	if (!limit->category)
		return p->total.of[limit->figure];
	for (size_t i = 0; i < p->nr_categories; i++)
		if (!strcasecmp(p->categories[i].name, limit->category))
			return p->categories[i].usage.of[limit->figure];
	return UNKNOWN;
}

/* A misspelt category would otherwise be watched in silence. */
static void check_limits(const struct options *options, const struct profile *p)
{
	for (const struct threshold *t = options->above; t < options->above + options->nr_above;
	     t++)
		if (watched_figure(p, t) == UNKNOWN)
			note("there is no figure for %s %s yet; `nmtctl snapshot` shows the categories, and malloc needs --malloc",
			     t->category ?: "total", figures[t->figure].name);
}

static const struct threshold *first_crossed(const struct options *options, const struct profile *p)
{
	for (const struct threshold *t = options->above; t < options->above + options->nr_above;
	     t++)
		if (known_or_zero(watched_figure(p, t)) > t->bytes)
			return t;
	return NULL;
}

static int raise_alarm(const struct options *options, const struct profile *p,
		       const struct threshold *limit)
{
	char *usual = new_string("nmt-%" PRIu64 "-%" PRIu64 ".json", known_or_zero(p->process.pid),
				 p->process.taken_at);
	const char *path = options->output ?: usual;
	int status = save_profile(path, options->output, p);

	if (!status)
		note("%s %s is %s, above %s; see `nmtctl report %s`", limit->category ?: "total",
		     figures[limit->figure].name, size_text(watched_figure(p, limit), 0).s,
		     size_text(limit->bytes, 0).s, path);
	free(usual);
	return status ?: EXIT_ABOVE;
}

/* Returns the exit status, or EXIT_SUCCESS with @done unset to go on. */
static int show_interval(const struct options *options, const struct profile *first,
			 const struct profile *now, struct recent_totals *recent, bool *done)
{
	const struct threshold *limit = first_crossed(options, now);
	struct style style = options->style;
	int status;

	progress_end();
	style_fit(&style, stdout);
	present_interval(stdout, first, now, recent, &style);
	status = output_flush();
	*done = status || limit || now->process.state != STATE_LIVE;
	if (limit)
		return raise_alarm(options, now, limit);
	if (now->process.state != STATE_LIVE)
		note("the process has ended (%s); `nmtctl snapshot --id %" PRIu64
		     "` shows its last state",
		     state_names[now->process.state], now->process.id);
	return status;
}

static int keep_watching(struct capture *capture, const struct options *options,
			 const struct profile *first)
{
	uint64_t interval = (uint64_t)((options->interval ?: DEFAULT_INTERVAL) * 1e9);
	uint64_t next = monotonic_now();
	struct recent_totals recent = {};
	bool done;
	int status = show_interval(options, first, first, &recent, &done);

	for (uint64_t shown = 1; !done && shown != options->count; shown++) {
		struct profile *now;

		next = next_turn(next, interval);
		wait_until(capture->nmt, next);
		now = take_profile(capture, options, first->process.id);
		if (!now)
			return -1;
		status = show_interval(options, first, now, &recent, &done);
		profile_free(now);
	}
	return status;
}

static int run_watch(const struct options *options)
{
	struct nmt_process process;
	struct capture capture;
	struct profile *first;
	int status = -1;

	if (options->output && !options->nr_above)
		return usage_error(options, "here -o names the snapshot that --above saves");
	if (options->nr_above && output_check(options->output ?: "./nmt-PID-TIME.json"))
		return -1;
	if (options->cgroup)
		return watch_cgroup(options);
	first = profile_target(&capture, options, true, &process);
	if (first && !check_figure(first, options->style.by)) {
		check_limits(options, first);
		capture.lines = options->nr_above;
		status = keep_watching(&capture, options, first);
	}
	profile_free(first);
	capture_close(&capture);
	return status;
}

const struct command cmd_watch = {
	.name = "watch",
	.summary = "watch a process or a cgroup grow, and catch it passing a limit",
	.usage = "--pid PID [OPTION...]\n"
		 "--cgroup DIR [OPTION...]",
	.help = "Show the totals, their trend and the sites that have grown most, every 2 seconds\n"
		"until the process ends. In a pipe, print one record each time.\n"
		"\n"
		"When a figure passes an --above limit, save a detailed snapshot as -o says, or\n"
		"else as nmt-PID-TIME.json, and exit with status 3.\n"
		"A cgroup is watched through restarts. Its limits are on `charged`, or on a part:\n"
		"anonymous, shared_memory, page_cache, slab, page_tables, sockets, other or swap.\n"
		"\n"
		"  nmtctl watch --pid 4242 --above resident=2G --above Heap=1G -o big.json\n"
		"  nmtctl watch --unit app --above charged=900M\n",
	.flags = OPTS_PROCESS | OPTS_CGROUP | OPT_NO_TOUCH | OPTS_MALLOC | OPTS_CAPTURE |
		 OPT_INTERVAL | OPT_COUNT | OPT_ABOVE | OPT_FORMAT | OPT_OUTPUT | OPT_SCALE |
		 OPT_TOP | OPT_GROUP | OPT_BY,
	.needs = OPTS_PROCESS | OPTS_CGROUP,
	.formats = FORMATS_PLAIN,
	.run = run_watch,
};
