// SPDX-License-Identifier: GPL-2.0-only
/*
 * The module's readers of Python and Java frames. The input is a list of changes to a process that is
 * sound at first: to its memory, to its registers and to the two layouts, with walks between them.
 */
#include "fake_runtimes.h"

#define MAX_CHANGES 64

struct change {
	u8 what, size;
	u16 where;
	u32 value;
};

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static u64 change_value(const struct change *change)
{
	if (change->size & 0x80)
		return ENV_MEMORY + change->value % (FAKE_END - ENV_MEMORY);
	return change->size & 0x40 ? plausible(change->value) : (u64)(s32)change->value;
}

/* The module would refuse a layout that fails its check, so such a change is undone. */
static void change_layout(struct nmt_runtime *layout, u32 kind, const struct change *change)
{
	struct nmt_runtime changed = *layout;

	((u16 *)&changed)[change->where % (sizeof(changed) / sizeof(u16))] = change->value;
	if (!nmt_runtime_check(kind, &changed))
		*layout = changed;
}

static void check_lines(const struct nmt_stack *stack)
{
	for (unsigned int i = 0; stack && i < stack->head.depth; i++) {
		const struct nmt_line *line = nmt_frame_line(stack->frames[i]);

		assert(!line || (strlen(line->text) + 1 == line->file_at &&
				 line->file_at + strlen(nmt_line_file(line)) + 1 == line->size &&
				 line->number <= NMT_LINE_MAX_NUMBER));
	}
}

static void walk(struct fake_process *p, bool without_table)
{
	struct nmt_stack *stack;

	nmt_binary_at(2)->table = without_table ? NULL : p->table;
	stack = fake_process_walk(p);
	if (stack && stack->rest)
		stack = fake_process_finish(p, stack);
	check_lines(stack);
	nmt_stack_put(stack);
}

static void apply(struct fake_process *p, const struct change *change)
{
	u64 *const registers[] = { &p->walk.regs.pc, &p->walk.regs.sp, &p->walk.regs.bp };
	const u64 value = change_value(change);

	switch (change->what % 16) {
	case 0:
		walk(p, change->size & 1);
		break;
	case 1:
		change_layout(&p->python, NMT_RUNTIME_PYTHON, change);
		break;
	case 2:
		change_layout(&p->hotspot, NMT_RUNTIME_HOTSPOT, change);
		break;
	case 3:
		*registers[change->where % ARRAY_SIZE(registers)] = value;
		p->walk.regs.interrupted = change->size & 1;
		break;
	case 4:
		env.absent[change->where % 4] = change->size & 1;
		env.fail_in = change->value % 16;
		break;
	default:
		memcpy(env.memory + change->where % (FAKE_END - ENV_MEMORY) /
					    (1 << change->size % 4) * (1 << change->size % 4),
		       &value, 1 << change->size % 4);
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct change changes[MAX_CHANGES];
	struct fake_process p;

	size = min(size, sizeof(changes));
	memcpy(changes, data, size);
	env_reset(0);
	fake_process_begin(&p);
	for (size_t i = 0; i < size / sizeof(*changes); i++)
		apply(&p, &changes[i]);
	walk(&p, false);
	walk(&p, true);
	fake_process_end(&p);
	return 0;
}
