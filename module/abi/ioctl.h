/* SPDX-License-Identifier: GPL-2.0 */
/* What both devices share: one table row for each ioctl, and every size check and copy. */
#ifndef NMT_ABI_IOCTL_H
#define NMT_ABI_IOCTL_H

#include "compat/env.h"

union nmt_argument {
	u32 size;
	struct nmt_stats stats;
	struct nmt_attach attach;
	struct nmt_detach detach;
	struct nmt_process process;
	struct nmt_snapshot snapshot;
	struct nmt_read read;
	struct nmt_events events;
	struct nmt_object_info object;
	struct nmt_object_read object_read;
	struct nmt_table_load table;
	struct nmt_probes probes;
	struct nmt_block_info block;
	struct nmt_tag_range tag;
	struct nmt_helper helper;
	struct nmt_cgroup cgroup;
	struct nmt_membership membership;
	struct nmt_sampler_load sampler;
	struct nmt_sampler_map sampler_map;
	struct nmt_redirect redirect;
	struct nmt_sampler_self sampler_self;
	struct nmt_thread_tag thread_tag;
	struct nmt_malloc_start malloc;
	struct nmt_block_record record;
	struct nmt_free_log_start free_log;
};

struct nmt_ioctl {
	u32 command;
	u16 size;
	u16 min_size; /* as first released */
	bool replies;
	int (*run)(void *client, union nmt_argument *argument);
};

/* @last is the last field that the struct had when it was first released. */
#define NMT_IOCTL(number, member, last, replying, function)                                    \
	{                                                                                      \
		.command = number, .size = sizeof_field(union nmt_argument, member),           \
		.min_size = offsetofend(union nmt_argument, member.last), .replies = replying, \
		.run = function,                                                               \
	}

/* @table ends with an empty row. */
long nmt_ioctl(const struct nmt_ioctl *table, void *client, unsigned int command,
	       unsigned long address);

#endif /* NMT_ABI_IOCTL_H */
