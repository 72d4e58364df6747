/* SPDX-License-Identifier: GPL-2.0-only */
/* The runtimes of tracked processes: their layouts for the module, and their areas for a profile. */
#ifndef NMTCTL_RUNTIMES_H
#define NMTCTL_RUNTIMES_H

#include "capture/binaries.h"
#include "capture/capture.h"

/* If @binary is a runtime, say so in @load, which may then point to @layout. */
void runtime_describe(struct nmt *nmt, struct binary *binary, struct nmt_table_load *load,
		      struct nmt_runtime *layout);

/* If @binary is a runtime whose frames the module cannot read, say so in the profile. */
void runtime_report_unknown(struct profile *p, const struct binary *binary);

/* Name the regions that a running JVM had mapped before the attach. The regions must be sorted. */
void add_jvm_areas(struct capture *capture, struct profile *p);

#endif
