/* SPDX-License-Identifier: GPL-2.0-only */
/* What each part of a process held when the whole was at its largest. */
#ifndef NMTCTL_PEAKS_H
#define NMTCTL_PEAKS_H

#include "profile/profile.h"

/* For a newly captured profile that has its splits: gives the categories their figures at the peaks. */
void split_peaks(struct profile *p);

/* How far the total has fallen from @figure, which is one at a peak; 0 if that is not known. */
uint64_t fall_from_peak(const struct profile *p, enum figure figure);

/* The figure that `--by peak` stands for. */
enum figure telling_peak(const struct profile *p);

#endif
