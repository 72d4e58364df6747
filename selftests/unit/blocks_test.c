// SPDX-License-Identifier: GPL-2.0-only
/* Blocks against a plain array; tags; threads. */
#include "empty_ledger.h"

#define SLOTS 64
#define SITES 4
#define SLOT_SIZE 1000

static void add(struct nmt_ledger *ledger, u8 kind, u64 address, u64 length, u64 site)
{
	const struct nmt_block draft = {
		.address = address,
		.length = length,
		.weight = length,
		.site = site_numbered(ledger, site),
		.kind = kind,
	};

	nmt_block_add(ledger, &draft);
}

struct slot {
	u64 length, site;
	s32 resizer;
};

static void random_step(struct nmt_ledger *ledger, struct slot *slot, u64 address)
{
	s32 tid = 1 + env_random(2);
	bool gone = env_random(2);

	switch (env_random(4)) {
	case 0:
		*slot = (struct slot){ 1 + env_random(SLOT_SIZE), 1 + env_random(SITES) };
		add(ledger, NMT_BLOCK_MALLOC, address, slot->length, slot->site);
		break;
	case 1:
		*slot = (struct slot){};
		nmt_block_free(ledger, NMT_BLOCK_MALLOC, address);
		break;
	case 2:
		slot->resizer = slot->site ? tid : 0;
		nmt_block_begin_resize(ledger, NMT_BLOCK_MALLOC, address, tid);
		break;
	default:
		if (slot->resizer == tid)
			*slot = gone ? (struct slot){} : (struct slot){ slot->length, slot->site };
		nmt_block_end_resize(ledger, NMT_BLOCK_MALLOC, address, tid, gone);
	}
}

TEST_F(ledger, blocks_follow_random_calls)
{
	struct slot slots[SLOTS] = {};
	u64 peak = 0;

	for (int i = 0; i < 50000; i++) {
		u64 index = env_random(SLOTS), asked = env_random(SLOTS * SLOT_SIZE);
		u64 bytes[SITES + 1] = {}, blocks[SITES + 1] = {}, total = 0;

		random_step(self->ledger, &slots[index], index * SLOT_SIZE);
		for (int s = 0; s < SLOTS; s++) {
			bytes[slots[s].site] += slots[s].length;
			blocks[slots[s].site]++;
			total += slots[s].length;
		}
		for (int s = 1; s <= SITES; s++) {
			ASSERT_EQ(peek_site(self->ledger, s)->figures[NMT_MALLOC].now, bytes[s]);
			ASSERT_EQ(peek_site(self->ledger, s)->figures[NMT_BLOCK_COUNT].now,
				  blocks[s]);
		}
		peak = max(peak, total);
		ASSERT_EQ(self->ledger->figures[NMT_MALLOC].now, total);
		ASSERT_EQ(self->ledger->figures[NMT_MALLOC].peak, peak);
		ASSERT_EQ(!!nmt_block_find(self->ledger, asked),
			  asked % SLOT_SIZE < slots[asked / SLOT_SIZE].length);
	}
}

TEST_F(ledger, a_sample_stands_for_its_weight)
{
	const struct nmt_block draft = { .length = 64,
					 .weight = 6400,
					 .site = site_numbered(self->ledger, 1) };

	nmt_block_add(self->ledger, &draft);
	ASSERT_EQ(draft.site->figures[NMT_MALLOC].now, 6400);
	ASSERT_EQ(draft.site->figures[NMT_BLOCK_COUNT].now, 100);
}

TEST_F(ledger, no_byte_counts_twice)
{
	struct nmt_ledger *ledger = self->ledger;

	add(ledger, NMT_BLOCK_MALLOC, 1000, 500, 1);
	add(ledger, NMT_BLOCK_ARENA, 1000, 300, 2);
	add(ledger, NMT_BLOCK_ARENA, 1000, 400, 2);
	add(ledger, NMT_BLOCK_CUSTOM, 1000, 30, 3);
	add(ledger, NMT_BLOCK_CUSTOM, 9000, 7, 3);
	ASSERT_EQ(ledger->figures[NMT_MALLOC].now, 37);
	ASSERT_EQ(ledger->tags.none.arena_bytes.now, 400);
	ASSERT_EQ(ledger->tags.none.arenas.now, 1);
	ASSERT_EQ(nmt_block_find(ledger, 1010)->kind, NMT_BLOCK_CUSTOM);
	ASSERT_EQ(nmt_block_find(ledger, 1100)->kind, NMT_BLOCK_ARENA);
	nmt_block_free(ledger, NMT_BLOCK_CUSTOM, 1000);
	nmt_block_free(ledger, NMT_BLOCK_ARENA, 1000);
	ASSERT_EQ(ledger->figures[NMT_MALLOC].now, 507);

	/* An inner block that outlives its outer one means nothing to the next block there. */
	add(ledger, NMT_BLOCK_CUSTOM, 1100, 30, 3);
	add(ledger, NMT_BLOCK_MALLOC, 1000, 200, 1);
	nmt_block_free(ledger, NMT_BLOCK_CUSTOM, 1100);
	ASSERT_EQ(ledger->figures[NMT_MALLOC].now, 207);
}

TEST_F(ledger, a_reader_sees_the_figures_of_its_moment)
{
	struct nmt_reader reader = {};

	add(self->ledger, NMT_BLOCK_MALLOC, 1000, 10, 1);
	nmt_reader_open(self->ledger, &reader);
	add(self->ledger, NMT_BLOCK_MALLOC, 2000, 20, 1);
	add(self->ledger, NMT_BLOCK_MALLOC, 3000, 30, 1);
	ASSERT_EQ(nmt_site_figure_for_reader(self->ledger, peek_site(self->ledger, 1), NMT_MALLOC),
		  10);
	nmt_reader_close(self->ledger);
	nmt_reader_open(self->ledger, &reader);
	ASSERT_EQ(nmt_site_figure_for_reader(self->ledger, peek_site(self->ledger, 1), NMT_MALLOC),
		  60);
	nmt_reader_close(self->ledger);
}

TEST_F(ledger, a_block_without_room_is_reported)
{
	add(self->ledger, NMT_BLOCK_MALLOC, 1000, 10, 1);
	env.refused = BIT(NMT_FOR_BLOCKS);
	for (u64 i = 0; i < 100; i++)
		add(self->ledger, NMT_BLOCK_ARENA, 5000 + i, 1, 1);
	ASSERT_EQ(self->ledger->degraded, NMT_DEGRADED_BLOCKS | NMT_DEGRADED_MEMORY);
	/* A block that takes another's place needs no room. */
	add(self->ledger, NMT_BLOCK_MALLOC, 1000, 20, 1);
	ASSERT_EQ(self->ledger->figures[NMT_MALLOC].now, 20);
}

TEST_F(ledger, sums_do_not_wrap)
{
	for (u64 i = 0; i <= 65536; i++)
		add(self->ledger, NMT_BLOCK_MALLOC, 16 * i, NMT_BLOCK_LIMIT - 1, 1);
	ASSERT_EQ(self->ledger->degraded, NMT_DEGRADED_BLOCKS);
	ASSERT_GT((s64)self->ledger->figures[NMT_MALLOC].now, 4 * NMT_BLOCK_LIMIT);
}

TEST_F(ledger, tags_have_their_own_figures)
{
	struct nmt_block draft = { .length = 9,
				   .weight = 9,
				   .site = site_numbered(self->ledger, 1) };
	struct nmt_tags *tags = &self->ledger->tags;
	struct subject child;

	nmt_ledger_unlock(self->ledger);
	nmt_params.max_tags = 2;
	ASSERT_EQ(nmt_tags_intern(self->ledger, "cach", 0), 1);
	draft.tag = nmt_tags_intern(self->ledger, "cache", 0);
	ASSERT_EQ(draft.tag, 2);
	ASSERT_EQ(nmt_tags_intern(self->ledger, "cache", 0), 2);
	ASSERT_EQ(nmt_tags_intern(self->ledger, "one more", 0), 0);
	ASSERT_EQ(self->ledger->degraded, NMT_DEGRADED_TAGS);
	ASSERT_TRUE(nmt_tags_inherit(subject_start(&child), self->ledger));
	ASSERT_STREQ(nmt_tag_at(&child.ledger.tags, 2)->name, "cache");
	destroy(&child.ledger);
	nmt_ledger_lock(self->ledger);
	nmt_block_add(self->ledger, &draft);
	nmt_block_free(self->ledger, NMT_BLOCK_MALLOC, 0);
	ASSERT_EQ(nmt_tag_at(tags, draft.tag)->malloc.peak, 9);
	ASSERT_EQ(nmt_tag_at(tags, draft.tag)->malloc.now, 0);
	ASSERT_EQ(tags->none.malloc.peak, 0);
}

static void change(struct nmt_ledger *ledger, u8 op, u64 page)
{
	struct nmt_record draft = {
		.op = op,
		.start = page * ENV_PAGE,
		.end = (page + 1) * ENV_PAGE,
		.site = site_numbered(ledger, 1),
	};

	nmt_staging_add(ledger, &draft);
	promote(ledger, ~0U);
}

static void run_thread(struct nmt_ledger *ledger, s32 tid, u64 page)
{
	static const char name[NMT_NAME_SIZE] = "worker";

	restock(ledger);
	nmt_thread_end(ledger, nmt_thread_add(ledger, tid, (page + 1) * ENV_PAGE, name));
}

TEST_F(ledger, ended_threads_stay_while_their_stacks_do)
{
	const struct nmt_thread *thread = NULL;
	int leaked = 0;

	for (s32 tid = 1; tid <= 10000; tid++) {
		change(self->ledger, NMT_OP_MAP, tid);
		run_thread(self->ledger, tid, tid);
		if (tid % 100)
			change(self->ledger, NMT_OP_RELEASE, tid);
	}
	ASSERT_LT(self->ledger->threads.count, 400);
	while ((thread = nmt_threads_next(&self->ledger->threads, thread ? thread->stack : 0,
					  thread ? thread->tid : 0)))
		leaked += thread->tid % 100 == 0;
	ASSERT_EQ(leaked, 100);
}

TEST_F(ledger, a_reused_stack_has_one_thread)
{
	change(self->ledger, NMT_OP_MAP, 1);
	for (s32 tid = 1; tid <= 50; tid++)
		run_thread(self->ledger, tid, 1);
	ASSERT_EQ(self->ledger->threads.count, 1);
	ASSERT_EQ(nmt_threads_next(&self->ledger->threads, 0, 0)->tid, 50);
	ASSERT_EQ(nmt_thread_find(&self->ledger->threads, 50), NULL);
}

TEST_F(ledger, threads_past_the_limit_are_reported)
{
	static const char name[NMT_NAME_SIZE] = "live";

	nmt_params.max_threads = 5;
	for (s32 tid = 1; tid <= 6; tid++) {
		restock(self->ledger);
		ASSERT_EQ(!!nmt_thread_add(self->ledger, tid * 7 % 11, tid, name), tid <= 5);
	}
	ASSERT_EQ(nmt_thread_add(self->ledger, 3, 0, name)->stack, 2);
	ASSERT_EQ(self->ledger->degraded, NMT_DEGRADED_THREADS);
}

TEST_HARNESS_MAIN
