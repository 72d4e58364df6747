// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <sys/param.h>

#include "profile/charges.h"
#include "profile/diff.h"

const struct charge_info charge_infos[NR_CHARGES] = {
	[CHARGE_TOTAL] = { "total", "Total", "the charge" },
	[CHARGE_ANONYMOUS] = { "anonymous", "Anonymous", "anonymous memory" },
	[CHARGE_SHARED_MEMORY] = { "shared_memory", "Shared memory",
				   "shared memory (tmpfs files, memfds and segments)" },
	[CHARGE_PAGE_CACHE] = { "page_cache", "Page cache", "page cache" },
	[CHARGE_SLAB] = { "slab", "Slab", "the kernel's slab objects" },
	[CHARGE_PAGE_TABLES] = { "page_tables", "Page tables", "page tables" },
	[CHARGE_SOCKETS] = { "sockets", "Sockets", "socket buffers" },
	[CHARGE_OTHER] = { "other", "Other", "kernel memory" },
	[CHARGE_SWAP] = { "swap", "Swap", "swap" },
};

void charges_init(struct charges *charges)
{
	memset(charges, 0xff, sizeof(*charges));
}

enum charge charges_largest_part(const struct charges *charges, const struct charges *before)
{
	enum charge largest = CHARGE_OTHER;
	int64_t most = INT64_MIN;

	for (enum charge part = CHARGE_ANONYMOUS; part <= CHARGE_OTHER; part++) {
		int64_t amount = change_between(before ? before->of[part] : 0, charges->of[part]);

		if (amount > most) {
			most = amount;
			largest = part;
		}
	}
	return largest;
}

void charges_balance(struct charges *charges)
{
	uint64_t total = charges->of[CHARGE_TOTAL], sum = 0;

	if (total == UNKNOWN)
		return;
	charges->of[CHARGE_OTHER] = 0;
	for (enum charge part = CHARGE_ANONYMOUS; part < CHARGE_OTHER; part++)
		sum += known_or_zero(charges->of[part]);
	while (sum > total) {
		uint64_t *largest = &charges->of[charges_largest_part(charges, NULL)];
		uint64_t cut = MIN(*largest, sum - total);

		*largest -= cut;
		sum -= cut;
	}
	charges->of[CHARGE_OTHER] = total - sum;
}
