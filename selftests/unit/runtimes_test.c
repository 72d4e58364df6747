// SPDX-License-Identifier: GPL-2.0-only
/* The readers of Python and Java frames, in the cases that a real runtime cannot be made to show. */
#include "fake_runtimes.h"
#include "cases.h"
#include "unwind/python.h"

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

/* The line of the instruction at @offset of the Python function, or -1 if it cannot be read. */
static int python_line(struct fake_process *p, s64 offset)
{
	bool is_read;

	nmt_workspace_begin(p->workspace, &p->account, 0);
	is_read = nmt_python_draft_line(p->workspace, &p->python.python, PY_CODE, offset);
	nmt_workspace_end(p->workspace);
	return is_read ? (int)p->workspace->draft.number : -1;
}

#define FAKE_LINES(...)                                             \
	do {                                                        \
		FAKE(PY_LINES, u64, sizeof((u8[]){ __VA_ARGS__ })); \
		FAKE(PY_LINES + 8, u8, __VA_ARGS__);                \
	} while (0)

/* Checks the line of each instruction from the first. Each has two bytes. */
#define EXPECT_LINES(...)                                                   \
	do {                                                                \
		const int wanted[] = { __VA_ARGS__ };                       \
                                                                            \
		for (size_t i = 0; i < ARRAY_SIZE(wanted); i++)             \
			EXPECT_EQ(wanted[i], python_line(&self->p, 2 * i)); \
	} while (0)

TEST_F(process, python_3_9_steps_back_and_in_several_parts)
{
	self->p.python.python.lines = NMT_PYTHON_LNOTAB;
	FAKE_LINES(2, 1, 4, 127, 0, 73, 2, -128, 0, -72);
	EXPECT_LINES(10, 11, 11, 211, 11, 11);
}

TEST_F(process, python_3_10_has_instructions_without_a_line)
{
	self->p.python.python.lines = NMT_PYTHON_LINETABLE;
	FAKE_LINES(2, 1, 2, -128, 0, 127, 4, 73, 2, -100);
	EXPECT_LINES(11, 0, 211, 211, 111, 0);
}

TEST_F(process, python_3_11_has_every_form_of_location)
{
	FAKE_LINES(0x80 | 3 << 3, 0x15, 0x80 | 10 << 3, 4, 9, 0x80 | 11 << 3, 4, 9,
		   0x80 | 12 << 3 | 1, 4, 9, 0x80 | 15 << 3, 0x80 | 14 << 3, 0x40 | 8, 3, 0, 5, 10,
		   0x80 | 13 << 3, 3 << 1 | 1);
	EXPECT_LINES(10, 10, 11, 13, 13, 0, 113, 110, 0);
}

TEST_F(process, python_outside_its_bytecode_has_the_first_line_or_none)
{
	EXPECT_EQ(10, python_line(&self->p, -2));
	EXPECT_EQ(0, python_line(&self->p, -4));
	EXPECT_EQ(0, python_line(&self->p, 1LL << 40));
}

TEST_F(process, python_names_of_each_width_become_utf_8)
{
	FAKE(PY_NAME, u64, 3, 0, 1 | 8);
	FAKE(PY_NAME + 24, u8, 'n', 0xe9, 0);
	FAKE(PY_FILE, u64, 2, 0, 2 | 8);
	FAKE(PY_FILE + 24, u16, 0x7ff, 0x800);
	EXPECT_EQ(10, python_line(&self->p, 0));
	EXPECT_STREQ("n\u00e9?", self->p.workspace->draft.text);
	EXPECT_STREQ("\u07ff\u0800",
		     self->p.workspace->draft.text + self->p.workspace->draft.file_at);

	FAKE(PY_NAME, u64, 2, 0, 4 | 8);
	FAKE(PY_NAME + 24, u32, 0xfffd, 0x10000);
	EXPECT_EQ(10, python_line(&self->p, 0));
	EXPECT_STREQ("\ufffd\U00010000", self->p.workspace->draft.text);
}

TEST_F(process, a_long_python_name_is_cut_between_characters)
{
	const u64 name = ENV_MEMORY + 5 * ENV_PAGE;

	FAKE(PY_CODE + 8, u64, name);
	FAKE(name, u64, 1000, 0, 1 | 8);
	memset(fake_at(name + 24), 0xe9, 1000);
	EXPECT_EQ(10, python_line(&self->p, 0));
	EXPECT_EQ(NMT_LINE_NAME_SIZE - 2, strlen(self->p.workspace->draft.text));
}

TEST_F(process, python_code_that_is_partly_unreadable_has_no_line)
{
	const u64 name = ENV_MEMORY + 5 * ENV_PAGE - 32;

	FAKE(PY_NAME + 16, u64, 3 | 8);
	EXPECT_EQ(-1, python_line(&self->p, 0));
	FAKE(PY_CODE + 8, u64, name);
	fake_string(name, "over_the_page");
	EXPECT_EQ(10, python_line(&self->p, 0));
	env.absent[5] = true;
	EXPECT_EQ(-1, python_line(&self->p, 0));
}

TEST_F(process, a_shim_of_the_interpreter_is_left_out_cold_and_warm)
{
	FAKE(PY_CODE + 24, u64, 0);
	EXPECT_STACK("2, 0, serve app.py:2, 1, " JAVA "0, complete");
	EXPECT_STACK("2, 0, serve app.py:2, 1, " JAVA "0, complete");
	EXPECT_EQ(NMT_MAX_MISSES, self->p.workspace->misses_left);
}

/* The result of the check on @good with one member changed. */
#define CHECK_WITH(kind, good, member, value)      \
	({                                         \
		struct nmt_runtime changed = good; \
                                                   \
		changed.member = value;            \
		nmt_runtime_check(kind, &changed); \
	})
#define CHECK_PYTHON(member, value) CHECK_WITH(NMT_RUNTIME_PYTHON, fake_python, member, value)
#define CHECK_HOTSPOT(member, value) CHECK_WITH(NMT_RUNTIME_HOTSPOT, fake_hotspot, member, value)

TEST(a_layout_is_accepted_up_to_its_limits_and_no_further)
{
	EXPECT_EQ(0, CHECK_PYTHON(slots[1].count, NMT_MAX_THREAD_SLOTS));
	EXPECT_EQ(-EINVAL, CHECK_PYTHON(slots[1].count, NMT_MAX_THREAD_SLOTS + 1));
	EXPECT_EQ(0, CHECK_PYTHON(python.bytes_data, NMT_MAX_FIELD));
	EXPECT_EQ(-EINVAL, CHECK_PYTHON(python.bytes_data, NMT_MAX_FIELD + 1));
	EXPECT_EQ(0, CHECK_PYTHON(python.width_shift, 3));
	EXPECT_EQ(-EINVAL, CHECK_PYTHON(python.width_shift, 4));
	EXPECT_EQ(-EINVAL, CHECK_PYTHON(python.pad, 1));
	EXPECT_EQ(-EOPNOTSUPP, CHECK_PYTHON(python.lines, NMT_PYTHON_LOCATIONS + 1));
	EXPECT_EQ(-EOPNOTSUPP, CHECK_PYTHON(python.entry, NMT_PYTHON_ENTRY_FRAMES + 1));

	EXPECT_EQ(0, CHECK_HOTSPOT(hotspot.thread_os, NMT_MAX_FIELD));
	EXPECT_EQ(-EINVAL, CHECK_HOTSPOT(hotspot.thread_os, NMT_MAX_FIELD + 1));
	EXPECT_EQ(-EINVAL, CHECK_HOTSPOT(hotspot.symbol_text, NMT_MAX_FIELD + 1));
	EXPECT_EQ(-EINVAL, CHECK_HOTSPOT(hotspot.pc_size, 0));
	EXPECT_EQ(-EINVAL, CHECK_HOTSPOT(hotspot.pad, 1));
	EXPECT_EQ(-EINVAL, nmt_runtime_check(NMT_RUNTIME_HOTSPOT + 1, &fake_hotspot));
}

TEST_HARNESS_MAIN
