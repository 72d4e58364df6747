/* SPDX-License-Identifier: GPL-2.0-only */
/* A walk through functions of 16 bytes, each with one rule. The test supplies FIXTURE_SETUP(walk). */
#ifndef NMT_WALK_FIXTURE_H
#define NMT_WALK_FIXTURE_H

#include "garbage.h"
#include "cases.h"

/* The same function in the binary whose table comes late. */
#define LATE(function) (AT(function) + CODE_SIZE)
#define BOTTOM (ENV_MEMORY + 2 * ENV_PAGE)

FIXTURE(walk)
{
	struct nmt_table *table;
	struct nmt_walk walk;
	struct nmt_trace trace;
	u64 frames[NMT_MAX_FRAMES];
};

static void walk_set_up(FIXTURE_DATA(walk) * self, const struct nmt_rule *rules, u32 count,
			struct nmt_regs regs)
{
	env_reset(1);
	self->trace.frames = self->frames;
	self->table = calloc(1, sizeof(*self->table) + 256 * sizeof(struct nmt_row));
	self->table->count = count;
	for (u32 i = 0; i < count; i++)
		self->table->rows[i] = (struct nmt_row){ 16 * i, rules[i] };
	self->walk = (struct nmt_walk){ .regs = regs };
}

FIXTURE_TEARDOWN(walk)
{
	free(self->table);
}

static u64 address_of(u64 frame)
{
	const struct nmt_binary *binary = nmt_frame_binary(frame);

	return nmt_frame_offset(frame) + (binary ? CODE + binary->id * CODE_SIZE : 0);
}

#define EXPECT_WALK(how, ...)                                                    \
	do {                                                                     \
		const u64 frames[] = { __VA_ARGS__ };                            \
                                                                                 \
		walk_every_way(&self->trace, &self->walk, self->table);          \
		ASSERT_EQ(self->trace.head.depth, ARRAY_SIZE(frames));           \
		for (size_t i = 0; i < ARRAY_SIZE(frames); i++)                  \
			ASSERT_EQ(address_of(self->trace.frames[i]), frames[i]); \
		ASSERT_EQ(self->trace.head.end, how);                            \
	} while (0)

#endif
