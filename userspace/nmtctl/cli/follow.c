// SPDX-License-Identifier: GPL-2.0-only
/* The recorder's subject: what it is called, and keeping it tracked through restarts. */
#include <stdlib.h>
#include <unistd.h>

#include "capture/cgroupfs.h"
#include "capture/services.h"
#include "capture/supply.h"
#include "cli/recorder.h"
#include "util/alloc.h"
#include "util/message.h"

/* Each restart can bring new binaries. Beyond this many, all are closed and read again as needed. */
#define MAX_OPEN_BINARIES 512
#define EAGER_SECONDS 300

static void name_cgroup(struct recorder *r, const char *path)
{
	char *name = service_name(path);

	if (name && !service_is_container(path) && strcmp(name, basename(path)) != 0) {
		free(name);
		name = NULL;
	}
	free(r->name);
	free(r->key);
	r->name = name ?: must(strdup(path));
	/* Until a unit runs, its path is only a guess. */
	r->key = r->options->given & OPT_UNIT ? new_string("unit %s", r->name) :
						new_string("cgroup %s", path);
	r->gauged = must(strdup(path));
	r->recording.subject = (struct subject){ r->key, true, r->name, r->gauged };
}

int recorder_identify(struct recorder *r)
{
	const struct lineage *l = &r->lineage;
	char *path;

	if (r->options->cgroup) {
		path = cgroupfs_resolve(r->options->cgroup);
		if (path)
			name_cgroup(r, path);
		free(path);
		return r->key ? 0 : -1;
	}
	if (!lineage_begin(&r->lineage, r->options->pid))
		return fail(
			"no such process: %d is not running, or is a kernel thread; check the pid with `ps`",
			r->options->pid);
	r->key = new_string("process %s in %s: %s", l->exe, l->cgroup, l->command);
	r->name = must(strdup(l->comm));
	r->cgroup = must(strdup(l->cgroup));
	r->recording.subject = (struct subject){ r->key, false, r->name, r->cgroup };
	return 0;
}

static void look_at_cgroup(struct recorder *r)
{
	const struct service *service = &r->service;

	r->lookout.nmt = service->capture.nmt;
	r->lookout.cgroup = service->standing.id ? service->standing.path : service->path;
}

static int track_cgroup(struct recorder *r)
{
	struct service *service = &r->service;

	service->may_wait = true;
	if (service_track(service, r->options)) {
		if (service->capture.nmt || !service->path)
			return -1;
		note("going on without the module: the store gets the cgroup's charges and holders, and no stacks");
	}
	service_warn(service);
	look_at_cgroup(r);
	return 0;
}

static int track_process(struct recorder *r, pid_t pid)
{
	struct nmt *nmt = r->service.capture.nmt;
	struct options settings = *r->options;
	struct nmt_process process;
	uint64_t limit;

	settings.pid = pid;
	if (find_process(nmt, &settings, true, &process))
		return -1;
	r->lookout.nmt = nmt;
	r->lookout.id = process.id;
	r->execs = process.execs;
	r->wants_sample = true;
	free(r->gauged);
	r->gauged = *r->lineage.cgroup ? cgroupfs_tightest(r->lineage.cgroup, &limit) : NULL;
	return begin_malloc(nmt, &settings, &r->lookout.id, 1);
}

int recorder_track(struct recorder *r)
{
	int status;

	if (r->options->cgroup)
		status = track_cgroup(r);
	else
		status = open_capture(&r->service.capture, r->options) ?:
				 track_process(r, r->options->pid);
	r->service.capture.lines = true;
	return status;
}

/*
 * A unit that had not started may have come up in a slice other than the usual one. A user's or a
 * container's unit of the same name must not take its place while it is down.
 */
static void follow_unit(struct recorder *r)
{
	struct service *service = &r->service;
	char *path = service_find_unit(r->options->name);

	if (path && strcmp(path, service->path) != 0 && service_is_hosts(path) &&
	    cgroupfs_exists(path)) {
		note("%s has started in %s", r->name, path);
		free(r->gauged);
		name_cgroup(r, path);
		free(service->path);
		service->path = path;
		path = NULL;
	}
	free(path);
}

/* A wrapper has become the program itself, which is the command that the next run will be found by. */
static void follow_exec(struct recorder *r, uint32_t execs)
{
	struct lineage now;

	if (execs == r->execs || !lineage_begin(&now, r->lineage.pid))
		return;
	lineage_free(&r->lineage);
	r->lineage = now;
	r->execs = execs;
}

static void follow_process(struct recorder *r, bool anew)
{
	const struct sighting *s = r->lookout.count ? r->lookout.all : NULL;

	if (s && s->process.state == NMT_STATE_LIVE) {
		r->lineage.seen_ticks = ticks_now();
		follow_exec(r, s->process.execs);
		return;
	}
	if (s && !s->end_is_handled)
		return;
	/* Going through /proc is dear, so a process that stays away is looked for less often. */
	if (!anew && ticks_now() > r->lineage.seen_ticks + EAGER_SECONDS * sysconf(_SC_CLK_TCK))
		return;
	if (lineage_advance(&r->lineage) && !track_process(r, r->lineage.pid))
		lookout_update(&r->lookout, true);
}

void recorder_follow(struct recorder *r, bool anew)
{
	struct service *service = &r->service;

	if (r->options->cgroup && anew) {
		if (r->options->given & OPT_UNIT && !cgroupfs_exists(service->path))
			follow_unit(r);
		if (service->capture.nmt)
			service_renew(service);
		look_at_cgroup(r);
	}
	lookout_update(&r->lookout, anew);
	if (!r->options->cgroup)
		follow_process(r, anew);
}

struct saved recorder_capture(struct recorder *r)
{
	struct capture *capture = &r->service.capture;
	struct saved now = {};

	if (capture->binaries.count > MAX_OPEN_BINARIES)
		binaries_close(&capture->binaries);
	if (r->options->cgroup) {
		now.cgroup = service_profile(&r->service, r->recording.last.cgroup);
	} else if (r->lookout.count && r->lookout.all->process.state == NMT_STATE_LIVE &&
		   !try_profile(capture, r->options, r->lookout.id, &now.process)) {
		capture_descendants(now.process);
		capture_charges(now.process);
	}
	return now;
}

void recorder_free(struct recorder *r)
{
	saved_close(&r->recording.last);
	store_close(r->recording.store);
	service_close(&r->service);
	lineage_free(&r->lineage);
	free(r->lookout.all);
	free(r->gauged);
	free(r->cgroup);
	free(r->name);
	free(r->key);
}
