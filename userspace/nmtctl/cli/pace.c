// SPDX-License-Identifier: GPL-2.0-only
/* The pace of the commands that work in rounds. */
#include "capture/supply.h"
#include "cli/live.h"

uint64_t next_turn(uint64_t last, uint64_t interval)
{
	uint64_t now = monotonic_now();

	return (last + interval < now ? now : last) + interval;
}

void wait_until(struct nmt *nmt, uint64_t deadline)
{
	for (uint64_t now; (now = monotonic_now()) < deadline;) {
		uint64_t left_ms = (deadline - now) / 1000000 + 1;

		serve_tables(nmt, left_ms < 1000 ? left_ms : 1000);
	}
}
