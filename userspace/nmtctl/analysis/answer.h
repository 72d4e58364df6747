/* SPDX-License-Identifier: GPL-2.0-only */
/* The answer: the ranked list of those who are responsible for the memory. */
#ifndef NMTCTL_ANSWER_H
#define NMTCTL_ANSWER_H

#include "analysis/analysis.h"

/* Fills in report->answer and, for a diff, report->shrunk. */
void answer_build(struct report *report, const struct request *request);

#endif
