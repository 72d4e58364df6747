/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NMTCTL_GLOB_H
#define NMTCTL_GLOB_H

#include <stdbool.h>

/* Whether @name matches @glob, a constant that may use the extended patterns of FNM_EXTMATCH. */
bool glob_matches(const char *glob, const char *name);

#endif
