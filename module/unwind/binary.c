// SPDX-License-Identifier: GPL-2.0
/* The slots of the binaries, and searching their tables. */
#include "arch/unwind.h"
#include "binary.h"

struct nmt_binary *nmt_binary_slots[NMT_BINARY_SLOTS];
u32 nmt_runtimes_loaded;

const struct nmt_rule *nmt_table_find(const struct nmt_table *table, u64 offset)
{
	u32 low = 0, high = table->count;

	while (low < high) {
		const u32 middle = (low + high) / 2;

		if (table->rows[middle].offset > offset)
			high = middle;
		else
			low = middle + 1;
	}
	return low ? &table->rows[low - 1].rule : NULL;
}

int nmt_table_check(const struct nmt_table *table)
{
	int error = 0;
	u32 i;

	for (i = 0; i < table->count; i++) {
		if (!nmt_arch_rule_is_known(&table->rows[i].rule))
			return -EOPNOTSUPP;
		if (i && table->rows[i].offset <= table->rows[i - 1].offset)
			error = -EINVAL;
	}
	return error;
}
