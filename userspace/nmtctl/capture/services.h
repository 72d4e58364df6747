/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The names of units and containers. They come from the cgroups' paths and from the files that the
 * container runtimes keep, so no daemon is asked, and none has to be alive. The caller frees each
 * result.
 */
#ifndef NMTCTL_SERVICES_H
#define NMTCTL_SERVICES_H

#include <stdbool.h>

/* The name of the innermost container or unit in @path, or NULL. */
char *service_name(const char *path);

bool service_is_container(const char *path);

/* Whether only slices lie above @path, so that no user and no container can have made it. */
bool service_is_hosts(const char *path);

/* The path of a unit's cgroup, or the one that systemd would give it. NULL after a message. */
char *service_find_unit(const char *unit);

/* The path of a running container, by its name or the start of its id. NULL after a message. */
char *service_find_container(const char *wanted);

#endif
