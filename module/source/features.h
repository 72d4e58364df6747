/* SPDX-License-Identifier: GPL-2.0 */
/* The optional features that this kernel cannot support. They are settled while the module loads. */
#ifndef NMT_SOURCE_FEATURES_H
#define NMT_SOURCE_FEATURES_H

#include "compat/env.h"

/* Turns off what is known without looking at the running kernel. */
void nmt_features_init(void);
/* Turns off one NMT_FEATURE_*, because ftrace cannot hook @function. */
void nmt_feature_lacks_hook(u32 feature, const char *function);
u32 nmt_missing_features(void);

#endif /* NMT_SOURCE_FEATURES_H */
