/* SPDX-License-Identifier: GPL-2.0-only */
/* What the loader of a process's snapshot lends to that of a cgroup's. */
#ifndef NMTCTL_LOAD_H
#define NMTCTL_LOAD_H

#include "format/scan.h"
#include "format/schema.h"

#define PROBLEM_SIZE 200

/* Reads the snapshot that comes next, which must end the input unless it is @nested. */
struct profile *profile_scan(struct scanner *scanner, const char *name, bool nested);

/*
 * Fills in @record, whose strings go to @strings. The first thing that is wrong is put into
 * @problem, with @where as the record's name.
 */
void load_record(struct json_object *object, const struct field *fields, void *record,
		 struct strmap *strings, const char *where, char problem[PROBLEM_SIZE]);

#endif
