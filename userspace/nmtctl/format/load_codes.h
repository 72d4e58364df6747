/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The code of a reason in a saved snapshot. @code is what the file gives, or NULL if it has only
 * the sentence @text, as the files of version 1.0.0 do.
 */
#ifndef NMTCTL_LOAD_CODES_H
#define NMTCTL_LOAD_CODES_H

#include "profile/reasons.h"

enum degraded_code load_degraded_code(const char *code, const char *text);
enum cut_code load_cut_code(const char *code, const char *text);

#endif
