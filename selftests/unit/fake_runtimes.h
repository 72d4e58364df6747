/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A process in the tests' memory that runs both Python and Java. Its stack has, innermost first: a
 * native frame, the call of Python's loop with two frames, a native frame, a compiled Java method
 * with one inlined into it, an interpreted one, the entry from native code, and the thread's first.
 */
#ifndef NMT_FAKE_RUNTIMES_H
#define NMT_FAKE_RUNTIMES_H

#include <stdio.h>
#include <stdlib.h>

#include "garbage.h"
#include "unwind/runtime.h"

/* Each of these is a place in the tests' memory, and the next few hundred bytes are its own. */
enum fake_place {
	THREAD = ENV_MEMORY,
	PY_STATE = THREAD + 0x80,
	PY_INNER = THREAD + 0x100,
	PY_OUTER = THREAD + 0x140,
	PY_CODE = THREAD + 0x180,
	PY_NAME = THREAD + 0x200,
	PY_FILE = THREAD + 0x240,
	PY_LINES = THREAD + 0x280,
	JVM_VARIABLES = THREAD + 0x300,
	JVM_THREAD = THREAD + 0x340,
	JVM_HEAP = THREAD + 0x380,
	JVM_MAP = THREAD + 0x400,
	JVM_METHOD = THREAD + 0x440,
	JVM_POOL = THREAD + 0x500,
	JVM_SYMBOLS = THREAD + 0x580,
	JVM_CODE = THREAD + ENV_PAGE, /* 256 bytes of interpreter, and then one blob */
	JVM_BLOB = JVM_CODE + 0x100 + 8,
	STACK = THREAD + 2 * ENV_PAGE,
	FAKE_END = STACK + 0x200,
};

#define CALL_RETURN (JVM_CODE + 0x380)
#define PLAIN_CODE(binary) (CODE + (binary)*CODE_SIZE + 5)
#define FIRST_CODE (CODE + 21)

/* clang-format off */
static const struct nmt_runtime fake_python = {
	.slots = { { 0, 8, 8, 4 } },
	.python = {
		.lines = NMT_PYTHON_LOCATIONS, .entry = NMT_PYTHON_ENTRY_FRAMES, .state_thread = 8,
		.state_frame = 16, .frame_position = 8, .frame_previous = 16, .frame_mark = 24,
		.entry_mark = 3, .code_name = 8, .code_full_name = 8, .code_file = 16,
		.code_first_line = 24, .code_lines = 32, .code_bytecode = 40, .str_hash = 8,
		.str_width = 16, .str_ascii = 24, .str_other = 24, .bytes_data = 8,
	},
};

static const struct nmt_runtime fake_hotspot = {
	.slots = { { 0, 8, 8, 4 } },
	.hotspot = {
		.code_heaps = JVM_VARIABLES - (CODE + CODE_SIZE),
		.interpreter = JVM_VARIABLES + 8 - (CODE + CODE_SIZE),
		.call_return = JVM_VARIABLES + 16 - (CODE + CODE_SIZE),
		.os_thread = 48, .thread_anchor = 8, .anchor_pc = 8, .anchor_fp = 16,
		.array_data = 8, .queue_start = 24, .queue_size = 56, .heap_start = 24,
		.heap_end = 32, .heap_map = 40, .heap_shift = 48, .block_size = 8,
		.blob_frame_size = 8, .blob_frame_complete = 12, .blob_method = 16,
		.blob_compile_id = 24, .blob_original_pc = 28, .code = { .add32 = 32 },
		.deopt = { { .add32 = 36 }, { .add32 = 36 } }, .pcs = { .add32 = 40 },
		.pcs_end = { .add32 = 44 }, .scopes = { .add32 = 44 }, .metadata = { .add16 = 48 },
		.pc_size = 8, .pc_scope = 4, .const_pool = 8, .const_flags = 16, .has_lines = 1,
		.const_code_size = 18, .const_name = 20, .const_bytecode = 24, .pool_file = 16,
		.pool_slots = 24, .class_name = 8, .symbol_text = 2,
	},
};

/* clang-format on */

struct fake_process {
	struct nmt_account account;
	struct nmt_runtime python, hotspot;
	struct nmt_table *table;
	struct nmt_code_map *code;
	struct nmt_workspace *workspace;
	struct nmt_walk walk;
};

static inline void *fake_at(u64 address)
{
	return env.memory + (address - ENV_MEMORY);
}

#define FAKE(address, type, ...) \
	memcpy(fake_at(address), (type[]){ __VA_ARGS__ }, sizeof((type[]){ __VA_ARGS__ }))

static inline void fake_string(u64 address, const char *text)
{
	FAKE(address, u64, strlen(text), text[0], 1 | 8 | 16);
	strcpy(fake_at(address + 24), text);
}

/* The function has its first instruction on line 10, and the next two on line 12. */
static inline void fake_python_thread(void)
{
	FAKE(PY_STATE, u64, 0, THREAD, PY_INNER);
	FAKE(PY_INNER, u64, PY_CODE, PY_CODE + 40 + 2, PY_OUTER);
	FAKE(PY_OUTER, u64, PY_CODE | 1, PY_CODE + 40, STACK + 0x40);
	FAKE(STACK + 0x40, u64, 0, 0, 0, 3);
	FAKE(PY_CODE, u64, 0, PY_NAME, PY_FILE, 10, PY_LINES);
	fake_string(PY_NAME, "serve");
	fake_string(PY_FILE, "app.py");
	FAKE(PY_LINES, u64, 4);
	FAKE(PY_LINES + 8, u8, 0x80, 0, 0x80 | 13 << 3 | 1, 2 << 1);
}

/* The method has its bytecodes 0 to 3 on line 5, and 4 to 7 on line 7. */
static inline void fake_java_thread(void)
{
	FAKE(JVM_VARIABLES, u64, JVM_HEAP, JVM_HEAP, CALL_RETURN);
	FAKE(JVM_THREAD, u64, JVM_THREAD, STACK + 0xc0, 0, 0, 0, 0, THREAD);
	FAKE(JVM_HEAP, u64, 1, JVM_HEAP + 16, JVM_HEAP, JVM_CODE, JVM_CODE + 0x400, JVM_MAP, 7,
	     0x100);
	FAKE(JVM_MAP, u8, 0, 1, 0, 1, 255, 255, 255, 0);
	FAKE(JVM_METHOD, u64, JVM_METHOD, JVM_POOL, 1 | 8 << 16 | 1ULL << 32);
	FAKE(JVM_METHOD + 32, u8, 5, 4 << 3 | 2, 0);
	FAKE(JVM_POOL, u64, JVM_POOL, JVM_SYMBOLS, 2, 0, JVM_SYMBOLS + 16, JVM_SYMBOLS + 32);
	memcpy(fake_at(JVM_SYMBOLS), "\3\0a/B", 5);
	memcpy(fake_at(JVM_SYMBOLS + 16), "\3\0run", 5);
	memcpy(fake_at(JVM_SYMBOLS + 32), "\6\0B.java", 8);
	strcpy(fake_at(JVM_SYMBOLS + 48), "nmethod");
	FAKE(JVM_BLOB, u64, JVM_SYMBOLS + 48, 4 | 2ULL << 32, JVM_METHOD);
	FAKE(JVM_BLOB + 24, u32, 77, 8, 128, 200, 56, 64, 80, 0, 20, 1);
	FAKE(JVM_BLOB + 64, u8, 0, 4, 1, 6, 0, 1, 1);
	FAKE(JVM_BLOB + 80, u64, JVM_METHOD);

	FAKE(STACK + 0xd0, u64, STACK + 0x130, JVM_CODE + 9);
	FAKE(STACK + 0xf0, u64, JVM_METHOD + 24 + 4, 0, 0, 0, 0, JVM_METHOD, 0, STACK + 0x140,
	     STACK + 0x180, CALL_RETURN);
	FAKE(STACK + 0x150, u64, STACK + 0x1c0);
	FAKE(STACK + 0x188, u64, FIRST_CODE);
}

/* Binary 0 is Python and binary 1 the JVM. Binary 2 is neither, and holds the innermost frame. */
static inline void fake_process_begin(struct fake_process *p)
{
	*p = (struct fake_process){ .python = fake_python, .hotspot = fake_hotspot };
	p->table = calloc(1, sizeof(*p->table) + 2 * sizeof(struct nmt_row));
	p->table->count = 2;
	p->table->rows[0].rule = (struct nmt_rule){ .cfa = NMT_CFA_SP, .cfa_offset = 0x40 };
	p->table->rows[1] = (struct nmt_row){ 16, { .cfa = NMT_CFA_END } };
	for (u32 i = 0; i < 3; i++) {
		nmt_binary_at(i)->table = p->table;
		p->code =
			with_range(&p->account, p->code, CODE + i * CODE_SIZE, NMT_CODE_BINARY, i);
	}
	nmt_binary_at(0)->runtime_kind = NMT_RUNTIME_PYTHON;
	nmt_binary_at(0)->runtime = &p->python;
	nmt_binary_at(1)->runtime_kind = NMT_RUNTIME_HOTSPOT;
	nmt_binary_at(1)->runtime = &p->hotspot;
	nmt_runtimes_loaded++;
	p->workspace = nmt_workspace_init(calloc(1, nmt_workspace_size()));
	p->walk = (struct nmt_walk){ .regs = { .pc = PLAIN_CODE(2), .sp = STACK, .word = 8 },
				     .jit = &usual_jit };
	FAKE(THREAD, u64, THREAD, 0, PY_STATE, JVM_THREAD);
	FAKE(STACK + 0x38, u64, PLAIN_CODE(0));
	FAKE(STACK + 0x78, u64, PLAIN_CODE(1));
	FAKE(STACK + 0xb8, u64, JVM_BLOB + 128 + 20);
	fake_python_thread();
	fake_java_thread();
}

/* One event, as source/origin.c has it. Returns NULL without memory. */
static inline struct nmt_stack *fake_process_walk(struct fake_process *p)
{
	static struct nmt_rule_cache cache;
	struct nmt_workspace *workspace = p->workspace;
	struct nmt_trace trace = { .frames = workspace->frames };
	struct nmt_saved_stack *rest = NULL;
	struct nmt_walk walk = p->walk;
	struct nmt_stack *stack = NULL;

	assert(nmt_code_map_has_runtime(p->code));
	nmt_workspace_begin(workspace, &p->account, p->code->salt);
	nmt_runtimes_read(workspace, p->code, &walk.regs, THREAD);
	nmt_runtimes_walk(workspace, &trace, &walk, p->code, &cache);
	assert(!env.peeking && trace.head.depth <= NMT_MAX_MIXED_FRAMES);
	if (trace.head.end == NMT_END_NO_TABLE)
		rest = nmt_saved_stack_new(&p->account, &walk, FAKE_END, p->code);
	if (trace.head.end != NMT_END_NO_TABLE ||
	    (rest && nmt_saved_stack_add_groups(rest, workspace->groups, workspace->placed,
						trace.head.depth)))
		stack = nmt_stack_new(&p->account, &trace, rest, 0);
	else
		nmt_saved_stack_free(rest);
	nmt_workspace_end(workspace);
	return stack;
}

/* Gives binary 2 its table, and exchanges a waiting stack for the finished one. */
static inline struct nmt_stack *fake_process_finish(struct fake_process *p,
						    struct nmt_stack *waiting)
{
	struct nmt_trace trace = { .frames = (u64[NMT_MAX_MIXED_FRAMES]){} };
	struct nmt_stack *stack;

	nmt_binary_at(2)->table = p->table;
	assert(nmt_stack_resume(waiting, &trace));
	stack = nmt_stack_new(&p->account, &trace, NULL, 0);
	nmt_stack_put(waiting);
	return stack;
}

/* Lists the frames, a native one as its binary's number, and frees the stack. */
static inline const char *describe(char *text, struct nmt_stack *stack)
{
	static const char *const ends[] = { "complete", "depth", "unreadable", "no-rule",
					    "no-table" };
	char *at = text;

	for (unsigned int i = 0; i < stack->head.depth; i++) {
		const struct nmt_binary *binary = nmt_frame_binary(stack->frames[i]);
		const struct nmt_line *line = nmt_frame_line(stack->frames[i]);

		if (line)
			at += sprintf(at, "%s %s:%u, ", line->text, nmt_line_file(line),
				      line->number);
		else
			at += binary ? sprintf(at, "%u, ", binary->id) : sprintf(at, "?, ");
	}
	strcpy(at, ends[stack->head.end]);
	nmt_stack_put(stack);
	return text;
}

static inline void fake_process_end(struct fake_process *p)
{
	nmt_workspace_empty(p->workspace);
	free(p->workspace);
	free(p->table);
	nmt_code_map_put(p->code);
	assert(env_clean());
}

#endif
