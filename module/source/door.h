/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The *door* is an empty function of the sampler, with a uprobe on it. Through it the sampler reports
 * with no descriptor and no system call, so neither a container nor a seccomp filter has a say. Once
 * the probe has gone, a call simply returns unanswered.
 */
#ifndef NMT_SOURCE_DOOR_H
#define NMT_SOURCE_DOOR_H

#include <linux/fs.h>

/* Probes the door of the sampler in @file, in every process, from now until the unload. May sleep. */
int nmt_door_open(struct file *file);
void nmt_doors_exit(void);

#endif /* NMT_SOURCE_DOOR_H */
