// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "binary/elf.h"
#include "binary/go_frames.h"

#define MAX_FRAME_SIZE (1 << 30)
#define MAX_RUNS (1U << 26)
#define MAX_INLINED_DEPTH 1024

/* These leave a goroutine's stack for good, and start afresh at the top of the thread's. */
static bool starts_a_stack(const struct go_function *function)
{
	return function->is_outermost || !strcmp(function->name, "runtime.mcall") ||
	       !strcmp(function->name, "runtime.morestack");
}

static int32_t first_frame_size(const struct go_table *table, const struct go_function *function)
{
	struct go_runs runs = go_runs_of(table, function, GO_FRAME_SIZE);

	while (runs.end < function->size && go_runs_next(&runs))
		if (runs.value > 0)
			return MIN(runs.value, MAX_FRAME_SIZE);
	return 0;
}

static void compile_function(const struct go_table *table, const struct go_function *function,
			     uint64_t offset, struct rule_sink sink, uint32_t *budget)
{
	struct go_runs runs = go_runs_of(table, function, GO_FRAME_SIZE);
	struct go_frame frame = {
		.function = function->name,
		.word = table->word,
		.first_size = first_frame_size(table, function),
	};

	if (starts_a_stack(function)) {
		sink.cover(sink.context, offset, function->size,
			   (struct nmt_rule){ .cfa = NMT_CFA_END });
		return;
	}
	for (uint64_t done = 0; done < function->size && *budget && go_runs_next(&runs);
	     done = runs.end, --*budget) {
		struct nmt_rule rule = { .cfa = NMT_CFA_UNKNOWN };

		frame.size = runs.value;
		frame.may_have_switched = function->switches_stack &&
					  (frame.size || !frame.first_size);
		if (frame.size >= 0 && frame.size <= MAX_FRAME_SIZE)
			rule = code_rule_for_go(&frame);
		sink.cover(sink.context, offset + done, MIN(runs.end, function->size) - done, rule);
	}
}

void go_rules_compile(Elf *elf, const struct go_table *table, struct rule_sink sink)
{
	uint32_t budget = MAX_RUNS;
	struct go_function function;
	uint64_t text;

	if (!elf_file_offset(elf, table->text, &text))
		return;
	for (uint32_t i = 0; i < table->nr_functions && budget; i++)
		if (go_function_get(table, i, &function))
			compile_function(table, &function, text + function.address - table->text,
					 sink, &budget);
}

/* It has always been the highest id, and every program has wrappers. */
uint8_t go_wrapper_id(const struct go_table *table)
{
	struct go_function function;
	uint8_t highest = 1;

	for (uint32_t i = 0; i < table->nr_functions; i++)
		if (go_function_get(table, i, &function))
			highest = MAX(highest, function.id);
	return highest;
}

static struct source_frame frame_at(const struct go_table *table,
				    const struct go_function *function, uint64_t offset,
				    const char *name)
{
	const int32_t line = go_value_at(table, function, GO_LINE, offset);
	const int32_t file = go_value_at(table, function, GO_FILE, offset);

	if (line <= 0)
		return (struct source_frame){ .function = name };
	return (struct source_frame){ name, go_file_name(table, function, file), line };
}

/* Keeps the outermost frames, and room for one more. */
static void add_inlined_frame(struct place *place, struct source_frame frame)
{
	if (place->nr_frames == MAX_PLACE_FRAMES - 1)
		memmove(place->frames, place->frames + 1, --place->nr_frames * sizeof(frame));
	place->frames[place->nr_frames++] = frame;
}

bool go_place_at(const struct go_table *table, uint8_t wrapper_id, uint64_t address,
		 struct place *place)
{
	struct go_function function;
	uint64_t offset;

	if (!go_function_at(table, address, &function))
		return false;
	offset = address - function.address;
	place->nr_frames = 0;
	for (int depth = 0;; depth++) {
		const int32_t number = go_value_at(table, &function, GO_INLINED_CALL, offset);
		struct go_inlined_call call;

		if (number < 0)
			break;
		/* Without the call, the line would be that of some other function. */
		if (depth == MAX_INLINED_DEPTH ||
		    !go_inlined_call_get(table, &function, number, &call)) {
			place->nr_frames = 0;
			offset = UINT64_MAX;
			break;
		}
		if (call.id != wrapper_id)
			add_inlined_frame(place, frame_at(table, &function, offset, call.name));
		offset = call.site;
	}
	place->kind = function.id == wrapper_id && !place->nr_frames ? PLACE_GO_WRAPPER : PLACE_GO;
	if (function.id != wrapper_id || !place->nr_frames)
		place->frames[place->nr_frames++] =
			frame_at(table, &function, offset, function.name);
	return true;
}

void go_printed_name(char *printed, size_t size, const char *name)
{
	const char *open = strchr(name, '['), *close = strrchr(name, ']');

	if (open && close > open)
		snprintf(printed, size, "%.*s[...%s", (int)MIN((size_t)(open - name), size), name,
			 close);
	else
		snprintf(printed, size, "%s", name);
}
