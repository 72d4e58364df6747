/* SPDX-License-Identifier: GPL-2.0-only */
/* Naming the frames of a saved snapshot from debug files that were not there when it was taken. */
#ifndef NMTCTL_LATE_NAMES_H
#define NMTCTL_LATE_NAMES_H

#include "profile/profile.h"

/* Binaries are known by their build ids. It tells the user of those that it finds nothing for. */
void add_late_names(struct profile *p, bool debuginfod);

#endif
