// SPDX-License-Identifier: GPL-2.0-only
/* The stack walker on stacks that are built to order and on garbage; code maps; waiting stacks. */
#include "fixture.h"
#include "walk_fixture.h"

enum function {
	PLAIN,
	FRAMED,
	SAVES,
	BY_BX,
	REALIGNED,
	DEREF,
	PLT,
	SIGNAL,
	START,
	GAP,
	ODD,
	COUNT
};

#define AT(function) (CODE + 16 * (function) + 5)

static const struct nmt_rule rules[COUNT] = {
	[PLAIN] = { .cfa = NMT_CFA_SP, .cfa_offset = 32 },
	[FRAMED] = { .cfa = NMT_CFA_BP,
		     .cfa_offset = 16,
		     .bp_offset = -16,
		     .flags = NMT_RULE_BP_SAVED },
	[SAVES] = { .cfa = NMT_CFA_SP,
		    .cfa_offset = 32,
		    .bp_offset = -16,
		    .bx_offset = -24,
		    .flags = NMT_RULE_BP_SAVED | NMT_RULE_BX_SAVED },
	[BY_BX] = { .cfa = NMT_CFA_BX, .cfa_offset = 32 },
	[REALIGNED] = { .cfa = NMT_CFA_BP_DEREF,
			.cfa_offset = -8,
			.flags = NMT_RULE_FROM_BP | NMT_RULE_BP_SAVED },
	[DEREF] = { .cfa = NMT_CFA_SP_DEREF, .cfa_offset = 8, .cfa_add = 8 },
	[PLT] = { .cfa = NMT_CFA_PLT },
	[SIGNAL] = { .cfa = NMT_CFA_SIGNAL },
	[START] = { .cfa = NMT_CFA_END },
	[ODD] = { .cfa = NMT_CFA_UNKNOWN },
};

FIXTURE_SETUP(walk)
{
	const struct nmt_regs first = { .pc = AT(PLAIN) - 1, .sp = BOTTOM, .word = 8 };

	walk_set_up(self, rules, COUNT, first);
}

static void put(u64 offset, u64 value, size_t word)
{
	memcpy(env.memory + (BOTTOM - ENV_MEMORY) + offset, &value, word);
}

TEST_F(walk, every_kind_of_rule)
{
	put(24, LATE(SAVES), 8);
	put(40, BOTTOM + 200, 8); /* bx */
	put(48, BOTTOM + 100 + 4, 8); /* bp */
	put(56, AT(FRAMED), 8);
	put(104, BOTTOM + 304, 8); /* the next bp */
	put(112, LATE(BY_BX), 8);
	put(224, AT(REALIGNED), 8);
	put(296, BOTTOM + 400, 8); /* its CFA */
	put(392, AT(DEREF), 8);
	put(408, BOTTOM + 496, 8);
	put(496, AT(START), 8);
	EXPECT_WALK(NMT_END_COMPLETE, AT(PLAIN), LATE(SAVES), AT(FRAMED), LATE(BY_BX),
		    AT(REALIGNED), AT(DEREF), AT(START));
	ASSERT_EQ(self->trace.head.flags, 0);
}

TEST_F(walk, signal_that_interrupted_a_plt_entry)
{
	put(24, LATE(SIGNAL), 8);
	put(32 + 168, AT(PLT) + 6, 8);
	put(32 + 160, BOTTOM + 1000, 8);
	put(1008, AT(START), 8);
	EXPECT_WALK(NMT_END_COMPLETE, AT(PLAIN), LATE(SIGNAL), AT(PLT) + 6, AT(START));
	ASSERT_TRUE(self->trace.frames[2] & NMT_FRAME_INTERRUPTED);
}

TEST_F(walk, frame_pointers_bridge_jit_code_and_gaps)
{
	self->walk.regs.bp = BOTTOM + 64;
	put(24, JIT, 8);
	put(64, BOTTOM + 128, 8);
	put(72, LATE(GAP), 8);
	put(136, AT(START), 8);
	EXPECT_WALK(NMT_END_COMPLETE, AT(PLAIN), JIT, LATE(GAP), AT(START));
	ASSERT_EQ(self->trace.head.flags, NMT_SITE_FRAME_POINTER);
}

TEST_F(walk, a_saved_bp_leads_through_jit_code)
{
	put(24, AT(SAVES), 8);
	put(48, BOTTOM + 128, 8);
	put(56, JIT, 8);
	put(136, AT(START), 8);
	EXPECT_WALK(NMT_END_COMPLETE, AT(PLAIN), AT(SAVES), JIT, AT(START));
}

TEST_F(walk, a_word_that_is_in_no_code_is_no_frame)
{
	self->walk.regs.bp = BOTTOM + 64;
	put(24, LATE(GAP), 8);
	put(64, BOTTOM + 128, 8);
	put(72, BOTTOM, 8);
	put(136, AT(START), 8);
	EXPECT_WALK(NMT_END_NO_RULE, AT(PLAIN), LATE(GAP));
	put(24, 0x1234, 8);
	EXPECT_WALK(NMT_END_NO_RULE, AT(PLAIN));
	put(24, 0, 8);
	EXPECT_WALK(NMT_END_NO_RULE, AT(PLAIN));
}

/* Of three neighbouring calls, two share their places in the cache. */
TEST_F(walk, a_full_cache_comes_to_hold_a_whole_stack)
{
	static struct nmt_rule_cache cache;
	struct nmt_account account = {};
	struct nmt_code_map *code = usual_code(&account);
	unsigned int held = 0;

	for (u64 i = 0; i < NMT_RULE_CACHE_SIZE; i++)
		cache.entries[i].key = 4 * (NMT_RULE_CACHE_SIZE + i);
	nmt_binary_at(0)->table = self->table;
	put(24, AT(PLAIN) + 4, 8);
	put(56, AT(PLAIN) + 8, 8);
	put(88, AT(START), 8);
	for (int i = 0; i < 3; i++) {
		struct nmt_walk walk = { .regs = self->walk.regs, .jit = &usual_jit };

		self->trace.head.all = 0;
		nmt_walk_live(&self->trace, &walk, code, &cache);
	}
	for (u64 i = 0; i < NMT_RULE_CACHE_SIZE; i++)
		held += !!cache.entries[i].frame;
	nmt_code_map_put(code);
	ASSERT_EQ(self->trace.head.depth, 4);
	ASSERT_EQ(held, 4);
}

TEST_F(walk, only_a_rule_that_says_so_leads_to_a_lower_stack)
{
	self->walk.regs.bp = BOTTOM - 64;
	put(24, AT(FRAMED), 8);
	put(-56, AT(START), 8);
	EXPECT_WALK(NMT_END_NO_RULE, AT(PLAIN), AT(FRAMED));
	self->table->rows[FRAMED].rule.flags |= NMT_RULE_OTHER_STACK;
	EXPECT_WALK(NMT_END_COMPLETE, AT(PLAIN), AT(FRAMED), AT(START));
}

TEST_F(walk, a_cut_says_why)
{
	put(24, AT(GAP), 8);
	EXPECT_WALK(NMT_END_NO_RULE, AT(PLAIN), AT(GAP));
	self->walk.first_sp = BOTTOM + 32;
	EXPECT_WALK(NMT_END_COMPLETE, AT(PLAIN), AT(GAP));
	put(24, AT(ODD), 8);
	EXPECT_WALK(NMT_END_NO_RULE, AT(PLAIN), AT(ODD));
	env.absent[2] = true;
	EXPECT_WALK(NMT_END_UNREADABLE, AT(PLAIN));
	env.absent[2] = false;
	for (u64 i = 0; i < 200; i++)
		put(24 + 32 * i, AT(PLAIN), 8);
	walk_every_way(&self->trace, &self->walk, self->table);
	ASSERT_EQ(self->trace.head.depth, NMT_MAX_FRAMES);
	ASSERT_EQ(self->trace.head.end, NMT_END_DEPTH);
}

TEST_F(walk, return_probe_is_seen_through)
{
	put(24, URETPROBE, 8);
	EXPECT_WALK(NMT_END_NO_RULE, AT(PLAIN), URETPROBE);
	self->walk.uretprobes[1] = (struct nmt_uretprobe_slot){ BOTTOM + 24, LATE(START) };
	self->walk.uretprobe_count = 2;
	EXPECT_WALK(NMT_END_COMPLETE, AT(PLAIN), LATE(START));
}

TEST_F(walk, i386_system_call_and_both_signal_frames)
{
	self->walk.regs =
		(struct nmt_regs){ .pc = VDSO + 9, .sp = BOTTOM, .word = 4, .interrupted = true };
	put(12, LATE(PLAIN), 4);
	put(44, VDSO + 100, 4);
	put(48 + 60, AT(PLAIN), 4);
	put(48 + 32, BOTTOM + 500, 4);
	put(528, VDSO + 200, 4);
	put(532 + 4, BOTTOM + 532 + 12, 4);
	put(532 + 216, AT(START), 4);
	EXPECT_WALK(NMT_END_COMPLETE, LATE(PLAIN), VDSO + 100, AT(PLAIN), VDSO + 200, AT(START));
}

TEST_F(walk, garbage)
{
	u64 deep = 0;

	for (int round = 0; round < 300; round++) {
		self->table->count = env_random(256);
		for (u32 i = 0; i < self->table->count; i++)
			self->table->rows[i] = (struct nmt_row){
				i + 1,
				{ 8 * env_random(12) - 8,
				  -8 * env_random(4),
				  { -8 * env_random(4) },
				  8,
				  env_random(4) ? NMT_CFA_SP : env_random(NMT_CFA_UNKNOWN + 1),
				  env_random(16) },
			};
		ASSERT_EQ(nmt_table_check(self->table), 0);
		for (size_t i = 0; i < sizeof(env.memory) / 8; i++)
			((u64 *)env.memory)[i] = plausible(env_random(~0U));
		env.absent[env_random(ENV_PAGES)] = round % 2;
		for (int i = 0; i < 50; i++) {
			self->walk.regs.pc = plausible(env_random(~0U));
			self->walk.regs.sp = plausible(env_random(~0U) / 8 * 8 + !!i) & ~7ULL;
			/* No read may reach the kernel's half, wherever the stack pointer is. */
			self->walk.regs.sp |= i == 1 ? ~0ULL << 47 : 0;
			self->walk.regs.bp = plausible(env_random(~0U));
			self->walk.regs.word = i % 5 ? 8 : 4;
			walk_every_way(&self->trace, &self->walk, self->table);
			deep += self->trace.head.depth > 4;
		}
	}
	ASSERT_GT(deep, 100);
}

TEST_F(walk, bad_tables_are_refused)
{
	ASSERT_EQ(nmt_table_check(self->table), 0);
	self->table->rows[3].offset = self->table->rows[2].offset;
	ASSERT_EQ(nmt_table_check(self->table), -EINVAL);
	self->table->count = 1;
	self->table->rows[0].rule.flags = 0x80;
	ASSERT_EQ(nmt_table_check(self->table), -EOPNOTSUPP);
	self->table->rows[0].rule = (struct nmt_rule){ .cfa = NMT_CFA_UNKNOWN + 1 };
	ASSERT_EQ(nmt_table_check(self->table), -EOPNOTSUPP);
}

TEST_F(walk, code_map_follows_random_changes)
{
	struct nmt_account account = {};
	struct nmt_code_map *code = NULL;
	int slots[404] = {}; /* plus one */

	for (int i = 0; i < 3000; i++) {
		u64 start = env_random(400), end = start + 1 + env_random(4), slot = env_random(4);
		struct nmt_code_range range = { start, end, 0, slot ? slot - 1 : 0, !!slot };
		struct nmt_code_map *old = code;
		bool same = true;

		for (u64 a = start; a < end; a++) {
			same &= slots[a] == (int)slot;
			slots[a] = slot;
		}
		ASSERT_TRUE(same || !nmt_code_map_agrees(code, &range));
		code = nmt_code_map_with(&account, old, &range, 0);
		nmt_code_map_put(old);
		ASSERT_TRUE(nmt_code_map_agrees(code, &range));
		for (u64 a = 0; a < ARRAY_SIZE(slots); a++)
			ASSERT_EQ(nmt_code_map_find(code, a) ?
					  nmt_code_map_find(code, a)->slot + 1 :
					  0,
				  slots[a]);
	}
	nmt_code_map_put(code);
	ASSERT_TRUE(env_clean());
}

TEST_F(walk, a_full_code_map_takes_only_removals)
{
	struct nmt_code_range range = { .kind = NMT_CODE_BINARY };
	struct nmt_code_map *code = NULL, *old;
	struct nmt_account account = {};

	/* Downwards, as mmap goes. The environment checks that no allocation is above a page. */
	for (u64 i = NMT_CODE_RANGES + 1; i; i--) {
		range.start = 10 * i;
		range.end = 10 * i + 5;
		old = code;
		code = nmt_code_map_with(&account, old, &range, 0);
		nmt_code_map_put(old);
	}
	ASSERT_EQ(code->range_count, NMT_CODE_RANGES);
	ASSERT_EQ(nmt_code_map_find(code, 10), NULL);
	range = (struct nmt_code_range){ .start = 501, .end = 502 };
	for (env.fail_in = 2; !(old = nmt_code_map_with(&account, code, &range, 0));)
		ASSERT_NE(nmt_code_map_find(code, 501), NULL);
	ASSERT_EQ(old->range_count, NMT_CODE_RANGES);
	ASSERT_EQ(nmt_code_map_find(old, 500)->end, 501);
	ASSERT_EQ(nmt_code_map_next(old, 501)->start, 510);
	nmt_code_map_put(old);
	nmt_code_map_put(code);
	ASSERT_TRUE(env_clean());
}

TEST_F(walk, jit_ranges_cover_all_that_was_added)
{
	struct nmt_jit_ranges jit = {};
	u64 starts[100];

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
		starts[i] = (1 + env_random(20)) << 30 | env_random(64) << 16;
		nmt_jit_ranges_add(&jit, starts[i], starts[i] + ENV_PAGE);
		for (size_t j = 0; j <= i; j++)
			ASSERT_TRUE(nmt_jit_ranges_cover(&jit, starts[j], starts[j] + ENV_PAGE));
	}
	ASSERT_FALSE(nmt_jit_ranges_cover(&jit, 0, 1));
	ASSERT_FALSE(nmt_jit_ranges_cover(&jit, 30ULL << 30, (30ULL << 30) + 1));
}

/* As the module does for a call whose walk meets a binary with no table. */
static struct nmt_site *waiting_site(FIXTURE_DATA(walk) * self, struct nmt_ledger *ledger,
				     struct nmt_code_map *code)
{
	const u64 top = BOTTOM + 3 * ENV_PAGE;
	struct nmt_walk walk = self->walk;
	struct nmt_saved_stack *rest;

	walk_twice(&self->trace, &walk, code);
	self->trace.hash += nmt_stack_rest_hash(&walk, top, code, &usual_jit);
	rest = nmt_saved_stack_new(ledger->account, &walk, top, code);
	return rest ? site_of_trace(ledger, &self->trace, rest) : nmt_site_refused(ledger);
}

TEST_F(walk, calls_that_differ_only_in_data_share_a_waiting_site)
{
	static const u64 callers[] = { AT(START), LATE(START), JIT, JIT + 8 };
	struct subject subject;
	struct nmt_ledger *ledger = subject_start(&subject);
	struct nmt_code_map *code = usual_code(ledger->account);
	struct nmt_site *sites[ARRAY_SIZE(callers)] = {};

	nmt_binary_at(0)->table = self->table;
	put(24, LATE(PLAIN), 8);
	for (u64 i = 0; i < 100; i++) {
		const size_t caller = i % ARRAY_SIZE(callers);
		struct nmt_site *site;

		put(56, callers[caller], 8);
		put(32, i, 8);
		put(8 * (100 + i), BOTTOM + i, 8);
		site = waiting_site(self, ledger, code);
		ASSERT_EQ(site, sites[caller] ?: site);
		sites[caller] = site;
		nmt_site_put(ledger, site);
	}
	ASSERT_EQ(ledger->sites.waiting, ARRAY_SIZE(callers));
	nmt_code_map_put(code);
	destroy(ledger);
	ASSERT_TRUE(env_clean());
}

TEST_F(walk, a_waiting_stack_keeps_its_callers_on_another_stack)
{
	static const u64 callers[] = { AT(START), LATE(START) };
	struct subject subject;
	struct nmt_ledger *ledger = subject_start(&subject);
	struct nmt_code_map *code = usual_code(ledger->account);
	struct nmt_site *sites[ARRAY_SIZE(callers)];

	self->table->rows[FRAMED].rule.flags |= NMT_RULE_OTHER_STACK;
	nmt_binary_at(0)->table = self->table;
	self->walk.regs.bp = BOTTOM + 64;
	put(24, LATE(FRAMED), 8);
	put(64, BOTTOM - 4000, 8);
	put(72, LATE(FRAMED), 8);
	put(-4000, BOTTOM - 3000, 8);
	put(-3992, LATE(FRAMED), 8);
	for (size_t i = 0; i < ARRAY_SIZE(sites); i++) {
		put(-2992, callers[i], 8);
		sites[i] = waiting_site(self, ledger, code);
	}
	memset(env.memory, 0, sizeof(env.memory));
	nmt_binary_at(1)->table = self->table;
	for (size_t i = 0; i < ARRAY_SIZE(sites); i++) {
		ASSERT_TRUE(nmt_stack_resume(sites[i]->stack, &self->trace));
		ASSERT_EQ(self->trace.head.end, NMT_END_COMPLETE);
		ASSERT_EQ(address_of(self->trace.frames[self->trace.head.depth - 1]), callers[i]);
		nmt_site_put(ledger, sites[i]);
	}
	nmt_code_map_put(code);
	destroy(ledger);
	ASSERT_TRUE(env_clean());
}

TEST_F(walk, waiting_sites_merge_when_they_are_finished)
{
	struct subject subject;
	struct nmt_ledger *ledger = subject_start(&subject);
	struct nmt_code_map *code = usual_code(ledger->account);
	struct nmt_site *sites[99];

	nmt_binary_at(0)->table = self->table;
	put(24, LATE(PLAIN), 8);
	for (size_t i = 0; i < ARRAY_SIZE(sites); i++) {
		put(56, i % 2 ? AT(START) : LATE(START), 8);
		/* A return address that an earlier call has left behind. */
		put(32, AT(PLAIN) + i, 8);
		sites[i] = waiting_site(self, ledger, code);
		nmt_ledger_charge(ledger, sites[i], NMT_MALLOC, 10);
	}
	ASSERT_EQ(nmt_site_add(ledger, nmt_stack_get(sites[0]->stack)), sites[0]);
	nmt_site_put(ledger, sites[0]);
	ASSERT_EQ(ledger->sites.waiting, ARRAY_SIZE(sites));
	ASSERT_FALSE(nmt_stack_resume(sites[1]->stack, &self->trace));

	memset(env.memory, 0, sizeof(env.memory));
	nmt_binary_at(1)->table = self->table;
	nmt_params.max_sites = 0;
	for (size_t i = 0; i < ARRAY_SIZE(sites); i++) {
		ASSERT_TRUE(nmt_stack_resume(sites[i]->stack, &self->trace));
		ASSERT_EQ(self->trace.head.end, NMT_END_COMPLETE);
		nmt_site_finish(ledger, sites[i],
				nmt_stack_new(ledger->account, &self->trace, NULL, 0));
	}
	ASSERT_EQ(ledger->sites.waiting, 0);
	ASSERT_EQ(nmt_site_real(sites[2])->figures[NMT_MALLOC].now, 500);
	ASSERT_EQ(nmt_site_real(sites[3])->figures[NMT_MALLOC].now, 490);
	ASSERT_EQ(ledger->figures[NMT_MALLOC].peak, 990);
	for (size_t i = 0; i < ARRAY_SIZE(sites); i++)
		nmt_site_put(ledger, sites[i]);
	nmt_code_map_put(code);
	destroy(ledger);
	ASSERT_TRUE(env_clean());
}

TEST_F(walk, each_allocation_of_a_waiting_stack_may_fail)
{
	struct subject subject;
	struct nmt_ledger *ledger = subject_start(&subject);
	struct nmt_code_map *code = usual_code(ledger->account);
	int without = 0;

	self->walk.regs.pc = LATE(PLAIN);
	restock(ledger);
	for (int nth = 1; nth < 20; nth++) {
		struct nmt_site *site;

		env.fail_in = nth;
		site = waiting_site(self, ledger, code);
		without += !site->stack->rest;
		ASSERT_TRUE(site->stack->rest || site->id == NMT_SITE_UNKNOWN);
		nmt_site_put(ledger, site);
	}
	ASSERT_EQ(without, 15); /* the saved stack, its 13 chunks, and the stack */
	nmt_code_map_put(code);
	destroy(ledger);
	ASSERT_TRUE(env_clean());
}

TEST_HARNESS_MAIN
