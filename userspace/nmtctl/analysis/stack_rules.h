/* SPDX-License-Identifier: GPL-2.0-only */
/* What a call stack says about the memory that it maps. */
#ifndef NMTCTL_RULES_H
#define NMTCTL_RULES_H

#include "capture/capture.h"

#define CATEGORY_JAVA_HEAP "Java Heap"

struct verdict {
	const char *tag; /* by one of the user's rules */
	const char *category; /* by a built-in rule */
	bool files; /* @category holds for mappings of files too */
};

/* One for each site of @p, in order. The caller frees the array. */
struct verdict *judge_sites(const struct capture *capture, const struct profile *p);

/* Whether the name of the frame's object, without its directory, starts with @prefix. */
bool frame_is_in(const struct frame *frame, const char *prefix);

#endif
