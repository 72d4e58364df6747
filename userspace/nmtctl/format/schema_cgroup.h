/* SPDX-License-Identifier: GPL-2.0-only */
/* The JSON keys of a cgroup's records, which the writer and the loader share. */
#ifndef NMTCTL_SCHEMA_CGROUP_H
#define NMTCTL_SCHEMA_CGROUP_H

#include "format/schema.h"

extern const struct field cgroup_fields[], charge_fields[], holder_fields[], member_fields[];
/* Of a struct profile: what lies beside the charges in a process's "charged". */
extern const struct field charged_cgroup_fields[];

#endif
