/* SPDX-License-Identifier: GPL-2.0-only */
/* Whose code a Python or Java frame is in. */
#ifndef NMTCTL_LINE_ORIGINS_H
#define NMTCTL_LINE_ORIGINS_H

#include "profile/profile.h"

enum frame_origin line_origin(const struct frame *frame);

#endif
