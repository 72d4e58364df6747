// SPDX-License-Identifier: GPL-2.0-only
/* From --cgroup to a tracked cgroup and its profile. */
#include <stdlib.h>

#include "capture/cgroupfs.h"
#include "capture/supply.h"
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

int service_track(struct service *service, const struct options *options)
{
	char *word;

	if (service_open(service, options))
		return -1;
	promise_tables(service->capture.nmt);
	/* One that lies in a standing cgroup is tracked already, but perhaps without its malloc. */
	if (service->cover.id && options->malloc_mode != MALLOC_OFF) {
		if (service->standing.id && service_stand(service))
			return -1;
		track_members(service, true);
	}
	if (service->cover.id)
		return 0;
	if (!cgroupfs_exists(service->path))
		return fail(
			"the cgroup %s does not exist; `nmtctl top` lists those that do, and `nmtctl attach --cgroup` can wait for one",
			service->path);
	if (service_stand(service))
		return -1;
	track_members(service, true);
	word = shell_word(service->path);
	note("now tracking the cgroup %s, until `nmtctl detach --cgroup %s`", service->path, word);
	free(word);
	return 0;
}

struct cgroup_profile *service_profile(struct service *service, const struct cgroup_profile *before)
{
	const struct options *options = service->options;
	struct cgroup_profile *c;

	/* A process that was moved in, and has not called exec since, is not tracked yet. */
	track_members(service, false);
	c = capture_cgroup(&service->capture, service->path,
			   service->standing.id ? service->standing.path : service->path, before);
	for (size_t i = 0; i < c->nr_members; i++)
		if (c->members[i].profile)
			analyze_captured(c->members[i].profile, options->tags, options->nr_tags);
	return c;
}
