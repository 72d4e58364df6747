// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>

#include "capture/supply.h"
#include "cli/live.h"
#include "format/schema.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/units.h"

#define BATCH 1024
#define WAIT_MS 1000

static const char *const type_names[] = {
	[NMT_EVENT_RESERVE] = "reserve",   [NMT_EVENT_COMMIT] = "commit",
	[NMT_EVENT_UNCOMMIT] = "uncommit", [NMT_EVENT_RELEASE] = "release",
	[NMT_EVENT_PROTECT] = "protect",   [NMT_EVENT_DISCARD] = "discard",
	[NMT_EVENT_TAG] = "tag",	   [NMT_EVENT_FORK] = "fork",
	[NMT_EVENT_EXEC] = "exec",
};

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
		capture_profile(&s->capture, s->process.id, &s->sites);
		s->may_refresh = false;
	}
	/* Site ids start again at an exec, and the snapshot may be from after one. */
	if (!s->sites || s->sites->process.exec_count != s->process.execs)
		return NULL;
	return profile_find_site(s->sites, event->site);
}

static const char *type_name(const struct nmt_event *event)
{
	return (event->type < ARRAY_SIZE(type_names) ? type_names[event->type] : NULL) ?: "other";
}

static double seconds_tracked(const struct stream *s, const struct nmt_event *event)
{
	return event->time > s->process.started_at ?
		       (double)(event->time - s->process.started_at) / 1e9 :
		       0;
}

static void print_json(const struct stream *s, const struct nmt_event *event,
		       const struct site *site)
{
	struct emitter e = { .out = stdout, .one_line = true };

	emit_object(&e, NULL);
	emit_number(&e, "sequence", event->sequence);
	emit_time(&e, "time", wall_time(event->time));
	emit_number(&e, "elapsed_ms", (uint64_t)(seconds_tracked(s, event) * 1000));
	emit_string(&e, "type", type_name(event));
	emit_address(&e, "start", event->start);
	emit_address(&e, "end", event->end);
	emit_number(&e, "size", event->end - event->start);
	emit_string(&e, "prot", prot_names[event->prot & NMT_PROT_ACCESS]);
	emit_id(&e, "tid", event->tid ? (uint32_t)event->tid : NO_ID);
	emit_id(&e, "site", event->site ?: NO_ID);
	if (site) {
		emit_array(&e, "frames");
		for (size_t i = 0; i < site->nr_frames; i++) {
			emit_object(&e, NULL);
			emit_fields(&e, frame_fields, &site->frames[i]);
			emit_object_end(&e);
		}
		emit_array_end(&e);
		emit_bool(&e, "complete", site->complete);
	}
	emit_object_end(&e);
}

static void print_text(const struct stream *s, const struct nmt_event *event,
		       const struct site *site)
{
	printf("%8llu %9.3f %7d %-8s %012llx-%012llx %5s %s", event->sequence,
	       seconds_tracked(s, event), event->tid, type_name(event), event->start, event->end,
	       size_text(event->end - event->start, s->options->style.scale).s,
	       prot_names[event->prot & NMT_PROT_ACCESS]);
	if (event->site)
		printf(" %u", event->site);
	putchar('\n');
	if (site)
		format_stack(stdout, site, 9);
}

static void print_batch(struct stream *s, const struct nmt_event *batch, size_t count)
{
	s->may_refresh = true;
	for (size_t i = 0; i < count && s->left; i++, s->left--) {
		s->process.execs += batch[i].type == NMT_EVENT_EXEC;
		if (s->options->style.format == FORMAT_JSON)
			print_json(s, &batch[i], find_site(s, &batch[i]));
		else
			print_text(s, &batch[i], find_site(s, &batch[i]));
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
		/* Only now, so that whoever sees the header misses nothing that follows it. */
		if (first && s->options->style.format == FORMAT_TEXT)
			printf("%8s %9s %7s %-8s %-25s %5s %s\n", "SEQUENCE", "SECONDS", "THREAD",
			       "EVENT", "RANGE", "SIZE", "    SITE");
		if (request.dropped)
			note("%llu events are missing here, since they were not read in time; the totals are not affected",
			     request.dropped);
		print_batch(s, batch, request.array.count);
		if (fflush(stdout) || request.flags & NMT_EVENTS_ENDED)
			break;
		supply_tables(s->capture.nmt);
	}
	return 0;
}

static int events(const struct options *options)
{
	struct stream s = { .options = options, .left = options->count ?: UINT64_MAX };
	int status = open_capture(&s.capture, options) ?:
			     find_process(s.capture.nmt, options, true, &s.process);

	if (!status && s.process.state != NMT_STATE_LIVE)
		status = fail(
			"that process has ended; `nmtctl snapshot --id %llu` shows its last state",
			s.process.id);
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
	.run = events,
};
