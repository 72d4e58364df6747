// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * CPython allocates through tables of functions, which tracemalloc also swaps at run time. They have
 * no symbol. But its debugging hooks keep one table for each domain, side by side and each after the
 * domain's letter, and the tables that are in use lie close by.
 */
#include "python.h"
#include "objects.h"
#include "swaps.h"

#define NEARBY 512
#define MAX_SEARCHED (64 << 20)

enum {
	MALLOC,
	CALLOC,
	REALLOC,
	FREE,
	NR_FUNCTIONS
};

struct table {
	uintptr_t context;
	uintptr_t functions[NR_FUNCTIONS];
};

struct hooks {
	struct {
		uintptr_t letter;
		struct table table;
	} raw, memory, objects;
};

static bool are_hooks(const struct hooks *hooks)
{
	return hooks->raw.letter == 'r' && hooks->memory.letter == 'm' &&
	       hooks->objects.letter == 'o' && !hooks->objects.table.context;
}

/* Whether the table's functions are the interpreter's own, or the sampler's thunks for those. */
static bool is_pymalloc(const struct plan *plan, const struct object *object,
			const struct hooks *hooks)
{
	const uintptr_t function = hooks->objects.table.functions[MALLOC];
	uintptr_t start, end;

	if (function == hooks->raw.table.functions[MALLOC])
		return false;
	for (size_t i = 0; object_segment(plan->memory, object, &i, PF_X, &start, &end);)
		if (function >= start && function < end)
			return true;
	return plan_find_entry(plan, function) != NO_ENTRY;
}

static void swap_tables(struct plan *plan, const struct table *table, uintptr_t start,
			uintptr_t end)
{
	/* The context is the first argument of each. */
	const struct {
		enum bank bank;
		struct shape shape;
	} kinds[NR_FUNCTIONS] = {
		[MALLOC] = { BANK_PYTHON_MALLOC, {} },
		[CALLOC] = { BANK_PYTHON_CALLOC, {} },
		[REALLOC] = { BANK_PYTHON_REALLOC, { .old = 2, .size = 3 } },
		[FREE] = { BANK_PYTHON_FREE, {} },
	};
	const int known_free = plan_find_entry(plan, table->functions[FREE]);
	const uintptr_t own_free = known_free == NO_ENTRY ? table->functions[FREE] :
							    plan->functions[known_free];

	/* Sampled objects end in the C library's free: see python_objects.c. */
	for (int i = 0; i < (plan->is_exact ? NR_FUNCTIONS : FREE); i++) {
		const struct entry wanted = { .next = table->functions[i],
					      .plain = own_free,
					      .shape = kinds[i].shape };
		const int entry = plan_add_entry(plan, kinds[i].bank, &wanted);
		uintptr_t word;

		for (uintptr_t at = start; at + sizeof(word) <= end; at += sizeof(word))
			if (READ(plan->memory, at, &word) && plan_find_entry(plan, word) == entry)
				plan_add_swap(plan, entry, at, 0, word);
	}
}

/* From 3.12 a constant copy of the runtime's first state has such tables too, and comes first. */
static void search_segment(struct plan *plan, const struct object *object, uintptr_t start,
			   uintptr_t end)
{
	struct hooks hooks;

	start += -start % sizeof(uintptr_t);
	for (uintptr_t at = start; at + sizeof(hooks) <= end && at - start < MAX_SEARCHED;
	     at += sizeof(uintptr_t)) {
		if (!READ(plan->memory, at, &hooks.raw.letter))
			break;
		if (hooks.raw.letter != 'r' || !READ(plan->memory, at, &hooks) ||
		    !are_hooks(&hooks))
			continue;
		if (is_pymalloc(plan, object, &hooks))
			swap_tables(plan, &hooks.objects.table,
				    at - start > NEARBY ? at - NEARBY : start,
				    end - at > NEARBY ? at + NEARBY : end);
	}
}

void plan_python(struct plan *plan, const struct object *object)
{
	uintptr_t start, end;

	/* A build without the global lock has another allocator, which passes nothing on to malloc. */
	if (!object_find(plan->memory, object, "PyObject_Malloc") ||
	    object_find(plan->memory, object, "_Py_DecRefShared"))
		return;
	for (size_t i = 0; object_segment(plan->memory, object, &i, PF_W, &start, &end);)
		search_segment(plan, object, start, end);
}
