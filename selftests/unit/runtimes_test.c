// SPDX-License-Identifier: GPL-2.0-only
/* The readers of Python and Java frames, in the cases that a real runtime cannot be made to show. */
#include "fake_runtimes.h"
#include "kselftest_harness.h"

#define PYTHON "serve app.py:12, serve app.py:10, "
#define JAVA "a/B.run B.java:7, a/B.run B.java:5, a/B.run B.java:7, "
#define WHOLE "2, 0, " PYTHON "1, " JAVA "0, complete"

FIXTURE(process)
{
	struct fake_process p;
	char text[16384];
};

FIXTURE_SETUP(process)
{
	env_reset(1);
	fake_process_begin(&self->p);
}

FIXTURE_TEARDOWN(process)
{
	fake_process_end(&self->p);
}

#define EXPECT_STACK(wanted) EXPECT_STREQ(wanted, describe(self->text, fake_process_walk(&self->p)))

TEST_F(process, a_warm_walk_equals_a_cold_one_and_allocates_only_its_stack)
{
	EXPECT_STACK(WHOLE);
	env.fail_in = 2;
	EXPECT_STACK(WHOLE);
	EXPECT_EQ(NMT_MAX_MISSES, self->p.workspace->misses_left);
}

TEST_F(process, a_waiting_stack_has_its_lines_and_places_them_later)
{
	struct nmt_stack *waiting, *live, *late;

	nmt_binary_at(2)->table = NULL;
	EXPECT_STACK("2, " PYTHON JAVA "no-table");
	waiting = fake_process_walk(&self->p);
	late = fake_process_finish(&self->p, waiting);
	live = fake_process_walk(&self->p);
	EXPECT_EQ(live->hash, late->hash);
	nmt_stack_put(live);
	EXPECT_STREQ(WHOLE, describe(self->text, late));
}

TEST_F(process, each_allocation_may_fail_and_none_of_that_is_cached)
{
	for (int i = 1; i <= 5; i++) {
		nmt_workspace_empty(self->p.workspace);
		env.fail_in = i;
		nmt_stack_put(fake_process_walk(&self->p));
		EXPECT_EQ(i < 5, self->p.workspace->starved);
		EXPECT_STACK(WHOLE);
	}
}

TEST_F(process, a_name_that_is_absent_costs_only_that_name)
{
	FAKE(JVM_POOL + 8, u64, ENV_MEMORY + 5 * ENV_PAGE);
	memcpy(fake_at(ENV_MEMORY + 5 * ENV_PAGE), "\3\0a/B", 5);
	env.absent[5] = true;
	EXPECT_STACK("2, 0, " PYTHON "1, ?, ?, ?, 0, complete");
	env.absent[5] = false;
	EXPECT_STACK(WHOLE);
}

TEST_F(process, a_circle_of_frames_ends)
{
	struct nmt_stack *stack;

	FAKE(PY_OUTER + 16, u64, PY_INNER);
	stack = fake_process_walk(&self->p);
	EXPECT_EQ(NMT_END_DEPTH, stack->head.end);
	EXPECT_EQ(3 + NMT_MAX_LINES, stack->head.depth);
	nmt_stack_put(stack);
}

TEST_F(process, a_deoptimised_frame_has_its_saved_place)
{
	FAKE(STACK + 0xb8, u64, JVM_BLOB + 200);
	FAKE(STACK + 0xc8, u64, JVM_BLOB + 128 + 20);
	EXPECT_STACK(WHOLE);
}

TEST_F(process, a_freed_blob_is_not_believed)
{
	EXPECT_STACK(WHOLE);
	FAKE(JVM_MAP + 2, u8, 255, 255);
	EXPECT_STACK("2, 0, " PYTHON "1, no-rule");
}

TEST_F(process, a_thread_without_an_anchor_is_found_by_the_native_walk)
{
	FAKE(JVM_THREAD + 8, u64, 0);
	EXPECT_STACK(WHOLE);
}

TEST_F(process, a_fault_in_compiled_code_has_its_method_and_no_line)
{
	struct nmt_regs *regs = &self->p.walk.regs;

	FAKE(THREAD + 16, u64, 0);
	FAKE(JVM_THREAD + 8, u64, 0);
	*regs = (struct nmt_regs){ JVM_BLOB + 128 + 19, STACK + 0xc0, .interrupted = true,
				   .word = 8 };
	EXPECT_STACK("a/B.run B.java:0, a/B.run B.java:7, 0, complete");
	/* The first instruction probes the stack, before the frame is built. */
	regs->pc = JVM_BLOB + 128;
	regs->sp = STACK + 0xd8;
	regs->bp = STACK + 0x130;
	EXPECT_STACK("a/B.run B.java:0, a/B.run B.java:7, 0, complete");
}

TEST_HARNESS_MAIN
