// SPDX-License-Identifier: GPL-2.0-only
/* The stack walker with arm64's frames, on stacks that are built to order and on garbage. */
#include "fake_runtimes.h"
#include "walk_fixture.h"

enum function {
	LEAF,
	PLAIN, /* 48 bytes, with its frame record at the bottom */
	LARGE,
	FRAMED,
	NO_RECORD,
	GO,
	GO_CALL,
	GO_SWITCH,
	SIGNAL,
	START,
	GAP,
	COUNT
};

#define AT(function) (CODE + 16 * (function) + 8)
#define SIGNED(address) ((address) | 0x005aULL << 48)
#define RECORD (NMT_RULE_BP_SAVED | NMT_RULE_LINK_SAVED)
#define RULE(kind, size, at, how)                                                          \
	{                                                                                  \
		.cfa = kind, .cfa_offset = size, .bp_offset = at, .link_offset = (at) + 8, \
		.flags = how                                                               \
	}

static const struct nmt_rule rules[COUNT] = {
	[LEAF] = { .cfa = NMT_CFA_SP },
	[PLAIN] = RULE(NMT_CFA_SP, 48, -48, RECORD),
	[LARGE] = RULE(NMT_CFA_SP, 40000, 16, RECORD | NMT_RULE_FROM_BASE),
	[FRAMED] = RULE(NMT_CFA_BP, 32, -32, RECORD),
	[NO_RECORD] = RULE(NMT_CFA_SP, 16, -24, NMT_RULE_LINK_SAVED),
	[GO] = RULE(NMT_CFA_SP, 32, -40, RECORD),
	[GO_CALL] = RULE(NMT_CFA_GO_CALL, 16, -24, RECORD | NMT_RULE_OTHER_STACK),
	[GO_SWITCH] = RULE(NMT_CFA_GO_SWITCH, 16, -24, RECORD | NMT_RULE_OTHER_STACK),
	[SIGNAL] = { .cfa = NMT_CFA_SIGNAL },
	[START] = { .cfa = NMT_CFA_END },
};

FIXTURE_SETUP(walk)
{
	const struct nmt_regs first = {
		.pc = AT(LEAF) - 1, .sp = BOTTOM, .link = AT(PLAIN), .word = 8
	};

	walk_set_up(self, rules, COUNT, first);
}

#define PUT(offset, ...) FAKE(BOTTOM + (offset), u64, __VA_ARGS__)

TEST_F(walk, a_leaf_and_signed_return_addresses)
{
	PUT(0, BOTTOM + 96, SIGNED(LATE(FRAMED)));
	PUT(96, 0, SIGNED(AT(LARGE)));
	PUT(128 + 16, 0, SIGNED(AT(START)));
	EXPECT_WALK(NMT_END_COMPLETE, AT(LEAF), AT(PLAIN), LATE(FRAMED), AT(LARGE), AT(START));
	ASSERT_EQ(self->trace.head.flags, 0);
}

TEST_F(walk, the_link_register_serves_only_the_first_frame)
{
	self->walk.regs.link = LATE(LEAF);
	EXPECT_WALK(NMT_END_NO_RULE, AT(LEAF), LATE(LEAF));
}

TEST_F(walk, a_record_of_zeros_is_the_first_frame)
{
	EXPECT_WALK(NMT_END_COMPLETE, AT(LEAF), AT(PLAIN));
	PUT(0, BOTTOM + 96);
	EXPECT_WALK(NMT_END_NO_RULE, AT(LEAF), AT(PLAIN));
}

TEST_F(walk, a_signal_in_a_leaf_through_the_vdso_or_a_restorer)
{
	const u64 ways[] = { VDSO + 8, LATE(SIGNAL) };

	PUT(48 + 544, 0, SIGNED(LATE(PLAIN)), BOTTOM + 1024, AT(LEAF));
	PUT(1024, 0, AT(START));
	for (size_t way = 0; way < ARRAY_SIZE(ways); way++) {
		PUT(8, ways[way]);
		EXPECT_WALK(NMT_END_COMPLETE, AT(LEAF), AT(PLAIN), ways[way], AT(LEAF), LATE(PLAIN),
			    AT(START));
		ASSERT_TRUE(self->trace.frames[3] & NMT_FRAME_INTERRUPTED);
	}
}

TEST_F(walk, a_function_of_the_vdso_with_a_record_or_without)
{
	self->walk.regs.pc = VDSO + 64;
	self->walk.regs.interrupted = true;
	PUT(0, BOTTOM + 64, SIGNED(AT(PLAIN)));
	PUT(64, 0, AT(START));
	for (u64 record = 0; record <= 64; record += 64) {
		self->walk.regs.bp = BOTTOM + record;
		EXPECT_WALK(NMT_END_COMPLETE, AT(PLAIN), AT(START));
		ASSERT_EQ(self->trace.head.flags, NMT_SITE_FRAME_POINTER);
	}
	self->walk.regs.link = VDSO + 32;
	EXPECT_WALK(NMT_END_NO_RULE, VDSO + 32);
}

/* The JIT's frame goes on for 48 bytes above its record, where a stale return address lies. */
TEST_F(walk, a_guess_does_not_say_where_its_frame_ends)
{
	PUT(0, BOTTOM + 64, JIT);
	PUT(64, BOTTOM + 128, LATE(PLAIN), AT(LEAF), AT(LEAF));
	PUT(128, 0, AT(NO_RECORD));
	PUT(176, AT(START));
	EXPECT_WALK(NMT_END_COMPLETE, AT(LEAF), AT(PLAIN), JIT, LATE(PLAIN), AT(NO_RECORD),
		    AT(START));
	ASSERT_EQ(self->trace.head.flags, NMT_SITE_FRAME_POINTER);
}

TEST_F(walk, a_caller_with_no_record_is_taken_to_start_at_the_guessed_one)
{
	PUT(0, BOTTOM + 64, JIT);
	PUT(64, 0, AT(NO_RECORD), AT(START));
	EXPECT_WALK(NMT_END_COMPLETE, AT(LEAF), AT(PLAIN), JIT, AT(NO_RECORD), AT(START));
	ASSERT_EQ(self->trace.head.flags, NMT_SITE_FRAME_POINTER);
	PUT(80, BOTTOM);
	EXPECT_WALK(NMT_END_NO_RULE, AT(LEAF), AT(PLAIN), JIT, AT(NO_RECORD));
}

TEST_F(walk, a_return_probe_in_the_register_or_on_the_stack)
{
	self->walk.regs.link = URETPROBE;
	PUT(8, SIGNED(URETPROBE));
	EXPECT_WALK(NMT_END_NO_RULE, AT(LEAF), URETPROBE);
	self->walk.uretprobes[0] = (struct nmt_uretprobe_slot){ BOTTOM, LATE(PLAIN) };
	self->walk.uretprobes[1] = (struct nmt_uretprobe_slot){ BOTTOM + 48, AT(START) };
	self->walk.uretprobe_count = 2;
	EXPECT_WALK(NMT_END_COMPLETE, AT(LEAF), LATE(PLAIN), AT(START));
}

enum {
	OWN = -8000,
	GO_THREAD = -7000,
	GOROUTINE = -6000,
	GO_STACK = -4000
};

static void put_goroutine(void)
{
	PUT(OWN, BOTTOM - 64, BOTTOM + 512, 0, 0, 0, 0, BOTTOM + GO_THREAD);
	PUT(GO_THREAD, BOTTOM + OWN);
	PUT(GO_THREAD + 192, BOTTOM + GOROUTINE);
	PUT(GOROUTINE, 0, BOTTOM + GO_STACK + 512, 0, 0, 0, 0, BOTTOM + GO_THREAD,
	    BOTTOM + GO_STACK);
	PUT(GO_STACK - 8, BOTTOM + GO_STACK + 8, LATE(GO), BOTTOM + GO_STACK + 40, AT(START));
}

TEST_F(walk, go_has_called_c)
{
	put_goroutine();
	PUT(8, AT(GO_CALL));
	PUT(48, BOTTOM + GOROUTINE, 512);
	EXPECT_WALK(NMT_END_COMPLETE, AT(LEAF), AT(PLAIN), AT(GO_CALL), LATE(GO), AT(START));
	PUT(48, 0, BOTTOM + GO_STACK);
	EXPECT_WALK(NMT_END_COMPLETE, AT(LEAF), AT(PLAIN), AT(GO_CALL), LATE(GO), AT(START));
}

TEST_F(walk, go_has_switched_with_its_frame_pointer_or_without)
{
	put_goroutine();
	self->walk.regs.link = LATE(GO);
	PUT(-8, BOTTOM + GO_STACK - 8, AT(GO_SWITCH));
	EXPECT_WALK(NMT_END_COMPLETE, AT(LEAF), LATE(GO), AT(GO_SWITCH), LATE(GO), AT(START));
	PUT(-8, 0);
	EXPECT_WALK(NMT_END_NO_RULE, AT(LEAF), LATE(GO), AT(GO_SWITCH));
	self->walk.regs.goroutine = BOTTOM + OWN;
	EXPECT_WALK(NMT_END_COMPLETE, AT(LEAF), LATE(GO), AT(GO_SWITCH), LATE(GO), AT(START));
	PUT(GOROUTINE + 48, BOTTOM);
	EXPECT_WALK(NMT_END_NO_RULE, AT(LEAF), LATE(GO), AT(GO_SWITCH));
}

/* The goroutine's stack has been moved, and its frame pointers lead to where it was. */
TEST_F(walk, a_waiting_stack_keeps_its_goroutine)
{
	struct nmt_account account = {};
	struct nmt_code_map *code = usual_code(&account);
	struct nmt_stack *waiting;
	u64 hash;

	put_goroutine();
	PUT(GO_STACK - 8, BOTTOM + 9000);
	self->walk.regs.link = LATE(GO);
	self->walk.regs.bp = BOTTOM - 8;
	self->walk.regs.goroutine = BOTTOM + OWN;
	PUT(-8, 0, AT(GO_SWITCH));
	nmt_binary_at(0)->table = self->table;
	walk_twice(&self->trace, &self->walk, code);
	PUT(GO_STACK + 16, LATE(START));
	hash = nmt_stack_rest_hash(&self->walk, 0, code, &usual_jit);
	PUT(GO_STACK + 16, AT(START));
	ASSERT_NE(hash, nmt_stack_rest_hash(&self->walk, 0, code, &usual_jit));
	waiting = nmt_stack_new(&account, &self->trace,
				nmt_saved_stack_new(&account, &self->walk, 0, code), 0);
	memset(env.memory, 0, sizeof(env.memory));
	nmt_binary_at(1)->table = self->table;
	ASSERT_TRUE(nmt_stack_resume(waiting, &self->trace));
	ASSERT_EQ(self->trace.head.end, NMT_END_COMPLETE);
	ASSERT_EQ(self->trace.head.depth, 5);
	nmt_stack_put(waiting);
	nmt_code_map_put(code);
}

TEST_F(walk, waiting_stacks_differ_by_the_link_and_by_signed_addresses)
{
	struct nmt_account account = {};
	struct nmt_code_map *code = usual_code(&account);
	u64 hashes[4];

	for (size_t i = 0; i < ARRAY_SIZE(hashes); i++) {
		self->walk.regs.link = i == 1 ? AT(FRAMED) : AT(PLAIN);
		PUT(8, (i == 2 ? AT(GAP) : AT(START)) | (i + 1) << 48);
		hashes[i] = nmt_stack_rest_hash(&self->walk, 0, code, &usual_jit);
	}
	EXPECT_NE(hashes[0], hashes[1]);
	EXPECT_NE(hashes[0], hashes[2]);
	EXPECT_EQ(hashes[0], hashes[3]);
	nmt_code_map_put(code);
}

TEST_F(walk, a_32_bit_program_has_one_frame)
{
	self->walk.regs.word = 4;
	EXPECT_WALK(NMT_END_NO_RULE, AT(LEAF));
}

TEST_F(walk, the_rules_of_x86_are_refused)
{
	ASSERT_EQ(nmt_table_check(self->table), 0);
	self->table->rows[0].rule = (struct nmt_rule){ .cfa = NMT_CFA_PLT };
	ASSERT_EQ(nmt_table_check(self->table), -EOPNOTSUPP);
	self->table->rows[0].rule = (struct nmt_rule){ .flags = NMT_RULE_BX_SAVED };
	ASSERT_EQ(nmt_table_check(self->table), -EOPNOTSUPP);
	self->table->rows[0].rule = (struct nmt_rule){ .cfa = 255 };
	ASSERT_EQ(nmt_table_check(self->table), -EOPNOTSUPP);
}

TEST_F(walk, garbage)
{
	u64 deep = 0;

	for (int round = 0; round < 300; round++) {
		self->table->count = env_random(256);
		for (u32 i = 0; i < self->table->count; i++) {
			struct nmt_rule rule = rules[env_random(4) ? PLAIN : env_random(COUNT)];

			rule.cfa_offset = 8 * env_random(12) - 8;
			rule.flags ^= env_random(4) ? 0 : env_random(16) << 3;
			self->table->rows[i] = (struct nmt_row){ i + 1, rule };
		}
		ASSERT_EQ(nmt_table_check(self->table), 0);
		for (size_t i = 0; i < sizeof(env.memory) / 8; i++)
			((u64 *)env.memory)[i] = plausible(env_random(~0U)) & ~3ULL;
		env.absent[env_random(ENV_PAGES)] = round % 2;
		for (int i = 0; i < 50; i++) {
			self->walk.regs.pc = plausible(env_random(~0U));
			self->walk.regs.sp = plausible(env_random(~0U) / 8 * 8 + !!i) & ~7ULL;
			self->walk.regs.bp = plausible(env_random(~0U));
			self->walk.regs.link = nmt_arch_code_address(plausible(env_random(~0U)));
			self->walk.regs.goroutine = plausible(env_random(~0U));
			self->walk.regs.interrupted = i % 2;
			walk_every_way(&self->trace, &self->walk, self->table);
			deep += self->trace.head.depth > 4;
		}
	}
	ASSERT_GT(deep, 100);
}

#define JAVA "a/B.run B.java:7, a/B.run B.java:5, a/B.run B.java:7, "
#define COMPILED_CALL (JVM_BLOB + 128 + 20)
#define STUB (JVM_CODE + 0x380 + 8)

FIXTURE(process)
{
	struct fake_process p;
	char text[1024];
};

/* The process of fake_runtimes.h, with arm64's thread and its interpreted and entry frames. */
FIXTURE_SETUP(process)
{
	env_reset(1);
	fake_process_begin(&self->p);
	self->p.table->rows[0].rule =
		(struct nmt_rule)RULE(NMT_CFA_SP, 0x40, -16, NMT_RULE_LINK_SAVED);
	FAKE(PY_STATE + 8, u64, THREAD - 0x740);
	FAKE(JVM_THREAD + 48, u64, THREAD - 0x740);
	FAKE(STACK + 0xe8, u64, JVM_METHOD + 24 + 4, 0, 0, 0, 0, 0, JVM_METHOD, 0, STACK + 0x140,
	     STACK + 0x180, SIGNED(CALL_RETURN), STACK + 0x1c0, 0, 0);
}

FIXTURE_TEARDOWN(process)
{
	fake_process_end(&self->p);
}

#define EXPECT_STACK(wanted) EXPECT_STREQ(wanted, describe(self->text, fake_process_walk(&self->p)))

TEST_F(process, python_and_java)
{
	EXPECT_STACK("2, 0, serve app.py:12, serve app.py:10, 1, " JAVA "0, complete");
	/* This record is that of the thread whose stack lies just below. */
	FAKE(PY_STATE + 8, u64, THREAD - 0x740 - 0x4000);
	EXPECT_STACK("2, 0, 1, " JAVA "0, complete");
}

TEST_F(process, an_interpreted_caller_may_end_below_its_callee)
{
	FAKE(PY_STATE + 16, u64, 0);
	FAKE(STACK + 0x128, u64, STACK + 0xa0);
	EXPECT_STACK("2, 0, 1, " JAVA "0, complete");
}

TEST_F(process, a_call_that_leaves_no_anchor_pushes_two_words)
{
	FAKE(PY_STATE + 16, u64, 0);
	FAKE(JVM_THREAD + 8, u64, 0);
	FAKE(COMPILED_CALL, u32, 0x910043ff);
	FAKE(STACK + 0xa8, u64, COMPILED_CALL, 0, 0);
	self->p.walk.regs.sp = STACK + 0x70;
	EXPECT_STACK("2, " JAVA "0, complete");
}

TEST_F(process, a_stub_with_no_frame_returns_by_the_link)
{
	FAKE(PY_STATE + 16, u64, 0);
	FAKE(JVM_THREAD + 8, u64, 0);
	FAKE(STUB, u64, JVM_SYMBOLS);
	self->p.walk.regs = (struct nmt_regs){ .pc = STUB + 64,
					       .sp = STACK + 0xc0,
					       .bp = STACK + 0x130,
					       .link = COMPILED_CALL,
					       .word = 8,
					       .interrupted = true };
	EXPECT_STACK(JAVA "0, complete");
}

TEST_HARNESS_MAIN
