// SPDX-License-Identifier: GPL-2.0-only
#include <libnmt.h>

#include "sampler.h"

void give_sampler(void)
{
	struct nmt_sampler_map of_nobody = { .size = sizeof(of_nobody) };
	struct nmt *nmt;

	MUST(nmt_open(&nmt));
	INSIST(nmt_map_sampler(nmt, &of_nobody) == -ENOENT);
	nmt_close(nmt);
}

bool call_door(__u64 sampler, __u32 flags, const struct nmt_block_record *record)
{
	struct nmt_sampler_call call = { .flags = flags, .record = *record };

	((void (*)(struct nmt_sampler_call *))(sampler + NMT_SAMPLER_DOOR))(&call);
	return call.answered;
}
