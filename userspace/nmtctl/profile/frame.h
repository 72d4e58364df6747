/* SPDX-License-Identifier: GPL-2.0-only */
/* The names of frames, sites and regions, as every report gives them. */
#ifndef NMTCTL_FRAME_H
#define NMTCTL_FRAME_H

#include "profile/profile.h"

/* The function, or else object+offset. The caller frees this name and the next two. */
char *frame_name(const struct frame *frame);
/* The same without parameters, template arguments and the compiler's suffixes. */
char *frame_brief(const struct frame *frame);
/* The same for a short stack, in which all generated code that has no name reads alike. */
char *frame_short_name(const struct frame *frame);

static inline bool frame_is_line(const struct frame *frame)
{
	return frame->kind == FRAME_PYTHON || frame->kind == FRAME_JAVA;
}

/* Whether it is a call of CPython's evaluation loop. */
bool frame_runs_python(const struct frame *frame);

/* Whether the name of the frame's object, without its directory, starts with @prefix. */
bool frame_is_in(const struct frame *frame, const char *prefix);

/* The innermost telling frame, or NULL. */
const struct frame *site_caller(const struct site *site);

/* What to call a mapping whose path the kernel made up, such as "/dev/zero (deleted)", or NULL. */
const char *made_up_path_name(const char *path);

/* What the sites hold, if that says more than their stack does, or NULL. The caller frees it. */
char *sites_contents(const struct site *const *sites, size_t count);

/* What stands for a site without frames, such as "before the attach". */
const char *site_origin(const struct site *site);

/* A few words on what a region holds: its category, and its file, thread or site. Free it. */
char *region_label(const struct profile *p, const struct region *r);

static inline bool site_is_cut(const struct site *site)
{
	return site->kind == SITE_STACK && !site->complete;
}

#endif
