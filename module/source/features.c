// SPDX-License-Identifier: GPL-2.0
/* Each feature that is turned off gets one line in the kernel's log. */
#include <linux/printk.h>

#include "features.h"

static u32 missing_features __read_mostly;

void nmt_features_init(void)
{
	if (NMT_RETURN_PROBES_KILL) {
		pr_info("probes are off: here a seccomp filter may kill a process for a return probe\n");
		missing_features |= NMT_FEATURE_PROBES;
	}
}

void nmt_feature_lacks_hook(u32 feature, const char *function)
{
	if (!(missing_features & feature))
		pr_info("%s are off: cannot hook %s()\n",
			feature == NMT_FEATURE_TOUCHES ? "touches" : "discards", function);
	missing_features |= feature;
}

u32 nmt_missing_features(void)
{
	return missing_features;
}
