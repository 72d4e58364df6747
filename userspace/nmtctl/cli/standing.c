// SPDX-License-Identifier: GPL-2.0-only
/* Cgroups that stand: the module tracks whatever runs in them, until they are detached. */
#include <errno.h>
#include <stdlib.h>

#include "capture/cgroupfs.h"
#include "capture/services.h"
#include "cli/service.h"
#include "format/cgroup.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/name.h"

bool next_standing(struct nmt *nmt, struct nmt_cgroup *standing)
{
	*standing = (struct nmt_cgroup){
		.size = sizeof(*standing),
		.op = NMT_CGROUP_NEXT,
		.id = standing->id,
	};
	return !nmt_control_cgroup(nmt, standing);
}

static int request_for(const struct service *service, enum nmt_cgroup_op op,
		       struct nmt_cgroup *request)
{
	*request = (struct nmt_cgroup){ .size = sizeof(*request), .op = op };
	if (memccpy(request->path, service->path, '\0', sizeof(request->path)))
		return 0;
	return fail("the path of that cgroup is over %zu bytes long; name one of its parents",
		    sizeof(request->path) - 1);
}

void service_find_cover(struct service *service)
{
	struct nmt_cgroup request;

	service->standing = (struct nmt_cgroup){};
	if (!request_for(service, NMT_CGROUP_FIND, &request) &&
	    !nmt_control_cgroup(service->capture.nmt, &request))
		service->standing = request;
	service->cover = service->standing;
	for (struct nmt_cgroup other = {};
	     !service->standing.id && next_standing(service->capture.nmt, &other);)
		if (cgroupfs_covers(other.path, service->path) &&
		    (!service->cover.id || cgroupfs_covers(service->cover.path, other.path)))
			service->cover = other;
}

int service_open(struct service *service, const struct options *options)
{
	struct nmt_cgroup request;

	service->options = options;
	service->path = cgroupfs_resolve(options->cgroup);
	if (!service->path || request_for(service, NMT_CGROUP_FIND, &request) ||
	    open_capture(&service->capture, options))
		return -1;
	service_find_cover(service);
	return 0;
}

void service_close(struct service *service)
{
	capture_close(&service->capture);
	free(service->path);
}

int service_check_level(const struct service *service, const struct nmt_cgroup *base)
{
	char *word;

	if (service->options->malloc_mode == MALLOC_OFF || service->options->given & OPT_LEVEL ||
	    base->level != NMT_LEVEL_SUMMARY)
		return 0;
	word = shell_word(service->path);
	fail("%s is tracked without the stacks that --malloc needs; first run `nmtctl attach --cgroup %s --level detail`",
	     service->path, word);
	free(word);
	return -1;
}

int service_stand(struct service *service, const struct nmt_cgroup *base)
{
	const struct malloc_request blocks = malloc_request_of(service->options);
	struct nmt_attach settings = attach_settings(service->options, true);
	struct nmt_cgroup request;
	int err;

	if (request_for(service, NMT_CGROUP_ATTACH, &request))
		return -1;
	request.flags = settings.flags | base->flags;
	request.level = settings.level ?: base->level;
	request.malloc_source = base->malloc_source;
	request.sample_interval = base->sample_interval;
	if (service->options->malloc_mode != MALLOC_OFF && blocks.via != VIA_PROBES) {
		request.malloc_source = NMT_MALLOC_REDIRECT;
		request.sample_interval = blocks.sample_interval;
	}
	if (base->malloc_source && base->sample_interval != request.sample_interval)
		err = -EEXIST;
	else
		err = nmt_control_cgroup(service->capture.nmt, &request);
	if (err == -EEXIST)
		return fail("malloc is tracked in %s already, in another mode; detach it first",
			    base->id ? base->path : service->path);
	if (err == -ENOSPC)
		return fail("too many cgroups stand; detach some, or attach to their parent");
	if (err == -ENOTTY)
		return fail(
			"the loaded module is too old to follow a cgroup; run `nmtctl unload`, and try again");
	if (err == -EBUSY)
		return fail("function tracing is off; run `sysctl kernel.ftrace_enabled=1`");
	if (err)
		return module_failed(err, "attach the cgroup");
	service->standing = request;
	service->cover = request;
	offer_helper(service->capture.nmt, service->options, request.level);
	return 0;
}

void service_warn(const struct service *service)
{
	const char *path = service->path;

	if (!cgroupfs_exists(path))
		note("the cgroup %s does not exist yet; whatever starts there will be tracked, so check the spelling",
		     path);
	if (service_is_container(path))
		note("a container that is made again gets a new cgroup; to follow it, attach to its pod or parent with --cgroup %.*s",
		     (int)(strrchr(path, '/') - path) ?: 1, path);
}

static int end_standing(struct nmt *nmt, uint64_t id)
{
	struct nmt_cgroup request = { .size = sizeof(request), .op = NMT_CGROUP_DETACH, .id = id };
	int err = nmt_control_cgroup(nmt, &request);

	return err && err != -ENOENT ? module_failed(err, "detach the cgroup") : 0;
}

int service_detach(struct service *service)
{
	if (!service->cover.id)
		return fail("the cgroup %s is not attached; `nmtctl list` shows those that are",
			    service->path);
	if (!service->standing.id)
		return fail("%s is attached only as a part of %s; detach that", service->path,
			    service->cover.path);
	save_kills(service->options, service->standing.id, NULL);
	return end_standing(service->capture.nmt, service->standing.id);
}

int detach_all_standing(struct nmt *nmt)
{
	struct nmt_cgroup standing = {};
	int status = 0;

	while (!status && next_standing(nmt, &standing))
		status = end_standing(nmt, standing.id);
	return status;
}

size_t list_standing(struct nmt *nmt, FILE *out)
{
	struct nmt_cgroup raw = {};
	size_t count = 0;

	for (; next_standing(nmt, &raw); count++) {
		const struct standing standing = {
			.path = raw.path,
			.level = raw.level == NMT_LEVEL_SUMMARY ? LEVEL_SUMMARY : LEVEL_DETAIL,
			.seconds = (monotonic_now() - raw.started_at) / 1000000000,
			.missed = raw.missed,
		};

		format_standing(out, &standing);
	}
	return count;
}
