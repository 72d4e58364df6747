/* SPDX-License-Identifier: GPL-2.0 */
/* What happens when a process calls a probed function of its allocator. */
#ifndef NMT_SOURCE_PROBE_CALLS_H
#define NMT_SOURCE_PROBE_CALLS_H

#include <linux/uprobes.h>

struct nmt_probe_handler {
	struct uprobe_consumer consumer;
	u64 set_id;
	u8 kind; /* enum nmt_probe_kind */
};

/* @handler must be zeroed. */
void nmt_probe_handler_init(struct nmt_probe_handler *handler, u64 set_id, u8 kind);

#endif /* NMT_SOURCE_PROBE_CALLS_H */
