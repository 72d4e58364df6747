// SPDX-License-Identifier: GPL-2.0-only
/* From --cgroup to a tracked cgroup and its profile. */
#include <stdlib.h>

#include "capture/cgroupfs.h"
#include "capture/supply.h"
#include "check/prover.h"
#include "cli/service.h"
#include "util/message.h"
#include "util/name.h"

static void track_members(struct service *service, bool all)
{
	char *directory = cgroupfs_directory(service->path);
	struct options settings = *service->options;

	settings.given |= OPT_LEVEL;
	settings.level = service->cover.level == NMT_LEVEL_SUMMARY ? LEVEL_SUMMARY : LEVEL_DETAIL;
	attach_present_members(service->capture.nmt, &settings, directory, all);
	free(directory);
}

/* Whether the options ask for more than the processes that start there later would get. */
static bool asks_for_more(const struct options *options, const struct nmt_cgroup *cover)
{
	const struct malloc_request blocks = malloc_request_of(options);

	if (options->given & OPT_NO_TOUCH && !(cover->flags & NMT_ATTACH_NO_TOUCH))
		return true;
	return options->malloc_mode != MALLOC_OFF && blocks.via != VIA_PROBES &&
	       (!cover->malloc_source || cover->sample_interval != blocks.sample_interval);
}

static int begin_standing(struct service *service)
{
	bool stood = service->standing.id;
	char *word;

	if (!stood && !service->may_wait && !cgroupfs_exists(service->path))
		return fail(
			"the cgroup %s does not exist; `nmtctl top` lists those that do, and `nmtctl attach --cgroup` can wait for one",
			service->path);
	if (service_stand(service, &service->cover))
		return -1;
	word = shell_word(service->path);
	if (!stood)
		note("now tracking the cgroup %s, until `nmtctl detach --cgroup %s`", service->path,
		     word);
	free(word);
	return 0;
}

void service_renew(struct service *service)
{
	service_find_cover(service);
	if (!service->cover.id && !begin_standing(service))
		track_members(service, true);
}

int service_track(struct service *service, const struct options *options)
{
	bool is_new;

	if (service_open(service, options) || service_check_level(service, &service->cover) ||
	    require_proof())
		return -1;
	promise_tables(service->capture.nmt);
	/* One that lies in a standing cgroup must stand too, if it is to have other settings. */
	is_new = !service->cover.id || asks_for_more(options, &service->cover);
	if (is_new && begin_standing(service))
		return -1;
	if (is_new || options->malloc_mode != MALLOC_OFF || options->given & OPT_NO_TOUCH)
		track_members(service, true);
	return 0;
}

struct cgroup_profile *service_profile(struct service *service, const struct cgroup_profile *before)
{
	const struct options *options = service->options;
	struct cgroup_profile *c;

	/* A process that was moved in, and has not called exec since, is not tracked yet. */
	if (service->capture.nmt)
		track_members(service, false);
	c = capture_cgroup(&service->capture, service->path,
			   service->standing.id ? service->standing.path : service->path, before);
	for (size_t i = 0; i < c->nr_members; i++)
		if (c->members[i].profile)
			analyze_captured(c->members[i].profile, options->tags, options->nr_tags);
	return c;
}
