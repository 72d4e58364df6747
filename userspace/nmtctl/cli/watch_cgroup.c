// SPDX-License-Identifier: GPL-2.0-only
/* `watch --cgroup`. It goes on while the cgroup is empty or gone, since a restart is no end. */
#include <inttypes.h>
#include <stdlib.h>

#include "cli/service.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/progress.h"
#include "util/units.h"

/* NR_CHARGES if the limit is on nothing that a cgroup has. */
static enum charge watched_part(const struct threshold *limit)
{
	enum charge part = CHARGE_TOTAL;

	if (limit->names_figure)
		return NR_CHARGES;
	if (!strcasecmp(limit->category, "charged"))
		return CHARGE_TOTAL;
	while (part < NR_CHARGES && strcasecmp(limit->category, charge_infos[part].name) != 0)
		part++;
	return part;
}

static int raise_alarm(const struct options *options, const struct cgroup_profile *c,
		       enum charge part, uint64_t limit)
{
	char *usual = new_string("nmt-cgroup-%" PRIu64 ".json", c->taken_at);
	const char *path = options->output ?: usual;
	int status = save_cgroup(path, options->output, c);

	if (!status)
		note("%s is %s, above %s; see `nmtctl report %s`", charge_infos[part].phrase,
		     size_text(c->charged.of[part], 0).s, size_text(limit, 0).s, path);
	free(usual);
	return status ?: EXIT_ABOVE;
}

/* Returns 0 to go on, or else the exit status. */
static int show_interval(const struct options *options, const struct cgroup_profile *first,
			 const struct cgroup_profile *now)
{
	struct style style = options->style;

	progress_end();
	style_fit(&style, stdout);
	present_cgroup_interval(stdout, first, now, &style);
	if (output_flush())
		return -1;
	for (const struct threshold *t = options->above; t < options->above + options->nr_above;
	     t++) {
		enum charge part = watched_part(t);
		uint64_t value = part < NR_CHARGES ? now->charged.of[part] : UNKNOWN;

		if (value == UNKNOWN && now == first)
			note("there is no figure for %s yet; `nmtctl snapshot` says why",
			     t->category);
		if (known_or_zero(value) > t->bytes)
			return raise_alarm(options, now, part, t->bytes);
	}
	return 0;
}

static int keep_watching(struct service *service, const struct options *options)
{
	const uint64_t interval = (uint64_t)((options->interval ?: DEFAULT_INTERVAL) * 1e9);
	uint64_t next = monotonic_now();
	struct cgroup_profile *first = service_profile(service, NULL);
	int status = show_interval(options, first, first);

	for (uint64_t shown = 1; !status && shown != options->count; shown++) {
		struct cgroup_profile *now;

		next = next_turn(next, interval);
		wait_until(service->capture.nmt, next);
		now = service_profile(service, first);
		status = show_interval(options, first, now);
		cgroup_profile_free(now);
	}
	cgroup_profile_free(first);
	return status;
}

int watch_cgroup(const struct options *options)
{
	struct service service = {};
	int status;

	for (size_t i = 0; i < options->nr_above; i++)
		if (watched_part(&options->above[i]) == NR_CHARGES)
			return usage_error(
				options,
				"for a cgroup --above takes charged=SIZE, or a part such as anonymous=SIZE");
	if (options->given & (OPT_BY | OPT_GROUP))
		return usage_error(options, "--by and --group are for one process");
	status = service_track(&service, options);
	if (!status) {
		service.capture.lines = options->nr_above;
		status = keep_watching(&service, options);
	}
	service_close(&service);
	return status;
}
