/* SPDX-License-Identifier: GPL-2.0-only */
/* The module's Python and Java frames as a profile's. */
#ifndef NMTCTL_LINES_H
#define NMTCTL_LINES_H

#include <libnmt.h>

#include "profile/profile.h"

static inline bool raw_frame_is_line(const struct nmt_frame *raw)
{
	return raw->flags & (NMT_FRAME_PYTHON | NMT_FRAME_JAVA);
}

/* Give the sites' Python and Java frames their kinds and names, before any frame is added to them. */
void name_lines(struct profile *p, const struct nmt_image *snapshot);

/* Move Python frames that came last to the native frames that run them, which must have names. */
void place_lines(struct site *site);

#endif
