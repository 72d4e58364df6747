// SPDX-License-Identifier: GPL-2.0-only
/* The module's stack walker, on a table, registers and a stack that are all the input's. */
#include <stdlib.h>

#include "garbage.h"

#define ROWS 16

struct input {
	u32 pc, sp, bp, bx, first_sp, uretprobe;
	u16 absent;
	u8 narrow, interrupted;
	struct nmt_rule rules[ROWS];
	u32 stack[256];
};

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct nmt_table *table = malloc(sizeof(*table) + ROWS * sizeof(struct nmt_row));
	struct input input = {};
	struct nmt_trace trace = EMPTY_TRACE;
	struct nmt_walk walk;

	memcpy(&input, data, min(size, sizeof(input)));
	env_reset(0);
	for (size_t i = 0; i < ENV_PAGES; i++)
		env.absent[i] = input.absent >> i & 1;
	for (size_t i = 0; i < ARRAY_SIZE(input.stack); i++)
		((u64 *)env.memory)[ENV_PAGE / 8 - 64 + i] = plausible(input.stack[i]);
	table->count = ROWS;
	for (u32 i = 0; i < ROWS; i++)
		table->rows[i] = (struct nmt_row){ 16 * i, input.rules[i] };
	walk = (struct nmt_walk){
		.regs.pc = plausible(input.pc ^ 4),
		.regs.sp = plausible(input.sp ^ ((ENV_PAGE - 512) << 3 | 1)),
		.regs.bp = plausible(input.bp),
		.regs.bx = plausible(input.bx),
		.first_sp = plausible(input.first_sp),
		.regs.interrupted = input.interrupted & 1,
		.regs.word = input.narrow & 1 ? 4 : 8,
		.uretprobe_count = 1,
		.uretprobes = { { ENV_MEMORY + ENV_PAGE - 512, plausible(input.uretprobe) } },
	};
	if (!nmt_table_check(table))
		walk_every_way(&trace, &walk, table);
	free(table);
	return 0;
}
