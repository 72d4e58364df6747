/* SPDX-License-Identifier: GPL-2.0-only */
/* What the commands that take a cgroup share. An int is 0, or -1 after a message. */
#ifndef NMTCTL_SERVICE_H
#define NMTCTL_SERVICE_H

#include "capture/cgroup.h"
#include "cli/live.h"

/* The cgroup that a command is about. Start with zeros. */
struct service {
	struct capture capture;
	const struct options *options;
	bool may_wait; /* for a cgroup that does not exist yet */
	char *path;
	struct nmt_cgroup standing; /* its id is 0 unless the cgroup stands */
	struct nmt_cgroup cover; /* the same for it or else for the innermost that it lies in */
};

/* standing.c: opens the module, and finds the cgroup that the options name. */
int service_open(struct service *service, const struct options *options);
/* Looks again whether it stands, or lies in one that does. */
void service_find_cover(struct service *service);
void service_close(struct service *service);

/* Fails if the options ask for malloc, and would leave the cgroup at @base's summary level. */
int service_check_level(const struct service *service, const struct nmt_cgroup *base);
/*
 * Makes the cgroup stand, with the settings of @base and those of the options on top. Its present
 * members are left to the caller.
 */
int service_stand(struct service *service, const struct nmt_cgroup *base);
/* Says what a user must know about a cgroup that has just been attached. */
void service_warn(const struct service *service);
int service_detach(struct service *service);

/* Step to the standing cgroup with the next id. Start with zeros. */
bool next_standing(struct nmt *nmt, struct nmt_cgroup *standing);
/* Returns how many it has written. */
size_t list_standing(struct nmt *nmt, FILE *out);
int detach_all_standing(struct nmt *nmt);

/*
 * attach.c: tracks the processes below @directory that are not tracked yet. With @all it takes each
 * one, and tracks its malloc if the options ask for that.
 */
void attach_present_members(struct nmt *nmt, const struct options *options, const char *directory,
			    bool all);

/* service.c: service_open(), and the start of tracking if need be. */
int service_track(struct service *service, const struct options *options);
/* Tracks it again if it has been detached since, or its path has changed. */
void service_renew(struct service *service);
/* A profile that is ready for a report, with the kills since @before, which may be NULL. */
struct cgroup_profile *service_profile(struct service *service,
				       const struct cgroup_profile *before);

/* baseline.c: NULL after a message. */
struct cgroup_profile *load_cgroup_baseline(const struct service *service);

/* watch_cgroup.c: returns the exit status. */
int watch_cgroup(const struct options *options);

#endif
