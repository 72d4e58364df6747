/* SPDX-License-Identifier: GPL-2.0-only */
/* Choosing the best evidence for each byte. */
#ifndef NMTCTL_EVIDENCE_H
#define NMTCTL_EVIDENCE_H

#include "analysis/analysis.h"

/* Ranked rows that list each byte once. A @sign of -1 lists what has shrunk. */
struct rows rows_by_best_evidence(struct report *report, const struct request *request, int sign);

#endif
