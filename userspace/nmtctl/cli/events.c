// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>

#include "capture/records.h"
#include "capture/supply.h"
#include "cli/live.h"
#include "util/message.h"
#include "util/progress.h"

#define BATCH 1024
#define WAIT_MS 1000

struct stream {
	struct capture capture;
	const struct options *options;
	struct nmt_process process;
	struct profile *sites; /* with --detail: the last snapshot, for its stacks */
	bool may_refresh;
	uint64_t left;
};

/* At most one snapshot for each batch of events, since it costs far more than they do. */
static const struct site *find_site(struct stream *s, const struct nmt_event *event)
{
	if (event->type == NMT_EVENT_EXEC) {
		profile_free(s->sites);
		s->sites = NULL;
		s->may_refresh = true;
	}
	if (!s->options->style.detail || !event->site)
		return NULL;
	if (s->may_refresh && !(s->sites && profile_find_site(s->sites, event->site))) {
		profile_free(s->sites);
		try_profile(&s->capture, s->options, s->process.id, &s->sites);
		s->may_refresh = false;
	}
	/* Site ids start again at an exec, and the snapshot may be from after one. */
	if (!s->sites || s->sites->process.exec_count != s->process.execs)
		return NULL;
	return profile_find_site(s->sites, event->site);
}

static void print_batch(struct stream *s, const struct nmt_event *batch, size_t count)
{
	s->may_refresh = true;
	for (size_t i = 0; i < count && s->left; i++, s->left--) {
		const struct event event = capture_event(&s->process, &batch[i]);

		s->process.execs += batch[i].type == NMT_EVENT_EXEC;
		format_event(stdout, &event, find_site(s, &batch[i]), &s->options->style);
	}
}

static int follow_events(struct stream *s)
{
	static struct nmt_event batch[BATCH];

	for (bool first = true; s->left; first = false) {
		struct nmt_events request = {
			.size = sizeof(request),
			.id = s->process.id,
			.array = { (uintptr_t)batch, BATCH, sizeof(*batch) },
			.timeout_ms = first ? 0 : WAIT_MS,
		};
		int err = nmt_get_events(s->capture.nmt, &request);

		if (err == -EINTR)
			continue;
		if (err)
			return module_failed(err, "read events");
		/* The titles follow the subscription, so whoever sees them misses no later event. */
		if (first)
			format_event_titles(stdout, &s->options->style);
		if (request.dropped)
			note("%llu events are missing here, since they were not read in time; the totals are not affected",
			     request.dropped);
		print_batch(s, batch, request.array.count);
		if (output_flush())
			return -1;
		if (request.flags & NMT_EVENTS_ENDED)
			break;
		supply_tables(s->capture.nmt);
	}
	return 0;
}

static int run_events(const struct options *options)
{
	struct stream s = { .options = options, .left = options->count ?: UINT64_MAX };
	int status = open_capture(&s.capture, options) ?:
			     find_process(s.capture.nmt, options, true, &s.process);

	/* An event's site may hold nothing by the time that it is looked up. */
	s.capture.every_site = true;
	if (!status && s.process.state != NMT_STATE_LIVE)
		status = fail(
			"that process has ended; `nmtctl snapshot --id %llu` shows its last state",
			s.process.id);
	progress_end();
	status = status ?: follow_events(&s);
	profile_free(s.sites);
	capture_close(&s.capture);
	return status;
}

const struct command cmd_events = {
	.name = "events",
	.summary = "print changes to the address space as they happen",
	.usage = "--pid PID [OPTION...]",
	.help = "Print each reserve, commit, uncommit, release, protect, discard, tag, fork and\n"
		"exec in sequence order, until the process ends. SECONDS count from the attach.\n"
		"--detail adds each call stack. JSON has one object to a line. The process never\n"
		"waits: a reader that falls behind misses events, and is told so.\n",
	.flags = OPTS_PROCESS | OPT_COUNT | OPT_DETAIL | OPT_FORMAT | OPT_SCALE | OPT_DEBUGINFOD,
	.needs = OPTS_PROCESS,
	.formats = FORMATS_PLAIN,
	.run = run_events,
};
