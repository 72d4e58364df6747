// SPDX-License-Identifier: LGPL-2.1-or-later
/* The handlers for the functions of allocators. */
#include "handlers.h"

/* Every block is checked until there have been so many samples, and then after one sample in so many. */
#define CHECKED_AT_FIRST 64
#define CHECKED_LATER 16

INLINE uintptr_t allocated(uintptr_t block, size_t size)
{
	const uint32_t counter = this_counter();

	if (track_may_know(block) || !track_skips(counter, size))
		track_closely(block, size, track_weigh(counter, size), false);
	return block;
}

/*
 * The *check* of a new block asks whether its address is that of a sample. That finds an inner call's
 * sample, and a block that was freed unseen. A program that frees unseen keeps doing so, and so most
 * blocks can go unchecked until the first such block has been found.
 */
static void choose_route(struct entry *entry)
{
	const uint64_t number = __atomic_add_fetch(&data.malloc_samples, 1, __ATOMIC_RELAXED);
	const bool checks = entry->shape.may_nest || LOAD(data.page.missed) ||
			    number <= CHECKED_AT_FIRST || number % CHECKED_LATER == 0;
	const uintptr_t route = checks ? entry->plain : entry->next;

	if (LOAD(entry->route) != route)
		STORE(entry->route, route);
}

/* The thunk has found that the countdown ends here. An inner call must not take that sample away. */
HANDLER(sampler_malloc)
{
	const size_t weight = track_weigh(this_counter(), a);
	const uintptr_t block = CALL(entry->next);

	track_closely(block, a, weight, !entry->shape.may_nest);
	if (weight)
		choose_route(&data.entries[entry - data.entries]);
	return block;
}

/* The thunk has got a block that is no sample, at an address that may be that of one. */
uintptr_t sampler_malloc_reused(uintptr_t block, const struct entry *entry);
uintptr_t sampler_malloc_reused(uintptr_t block, const struct entry *entry)
{
	if (!track_is_exact())
		track_closely(block, 0, 0, !entry->shape.may_nest);
	return block;
}

/* The same after calloc or realloc, which in any allocator may call malloc. */
uintptr_t sampler_inner_reused(uintptr_t block);
uintptr_t sampler_inner_reused(uintptr_t block)
{
	if (!track_is_exact())
		track_closely(block, 0, 0, false);
	return block;
}

/* These two also weigh first. If the product overflows there is no block to count. */
HANDLER(sampler_calloc)
{
	const size_t weight = track_weigh(this_counter(), a * b);
	const uintptr_t block = CALL(entry->next);

	track_closely(block, a * b, weight, false);
	return block;
}

HANDLER(sampler_realloc)
{
	const size_t weight = track_weigh(this_counter(), b);
	const bool resizing = track_may_know(a) && track_resize_begin(a);
	const uintptr_t block = CALL(entry->next);

	if (resizing)
		track_resized(a, block, b, weight);
	else
		track_closely(block, b, weight, false);
	return block;
}

/* The thunk has found that the module may know the block. */
HANDLER(sampler_free)
{
	track_free(a);
	return CALL(entry->next);
}

/*
 * No exception could pass the sampler, which the loader does not know of. So the block comes from the
 * function that the operator itself would call. Only after a failure is the operator jumped to, with
 * the sampler off the stack, to call the new-handler and to throw.
 */
HANDLER(sampler_new)
{
	const uintptr_t block = entry->shape.alignment ?
					((uintptr_t(*)(size_t, size_t))entry->plain)(b, a) :
					((uintptr_t(*)(size_t))entry->plain)(a);

	if (likely(block))
		return allocated(block, a);
	/* The handler may make room, and the block is then not seen. */
	if (a < ARCH_ADDRESS_SPACE)
		track_missed();
	return CALL(entry->next);
}

static size_t string_size(const char *text)
{
	size_t size = 1;

	while (text && *text++)
		size++;
	return size;
}

/* xallocx() resizes to between @size and @size + @extra if it can, and returns the usable size. */
static void resized_in_place(uintptr_t block, size_t size, size_t extra, size_t usable)
{
	if (usable < size)
		return;
	track_free(block);
	size = usable - size < extra ? usable : size + extra;
	track_closely(block, size, track_weigh(this_counter(), size), false);
}

uintptr_t sampler_other(PARAMETERS, const struct entry *entry)
{
	const uintptr_t arguments[MAX_ARGUMENTS + 1] = { 0, ARGUMENTS };
	const struct shape shape = entry->shape;
	const uintptr_t old = arguments[shape.old];
	size_t size = arguments[shape.size];
	uintptr_t result, block;
	bool resizing;

	if (shape.count && __builtin_mul_overflow(size, arguments[shape.count], &size))
		size = SIZE_MAX;
	resizing = shape.result == RESULT_BLOCK && track_may_know(old) && track_resize_begin(old);
	result = block = CALL(entry->next);
	if (shape.result == RESULT_STORED)
		block = (int)result ? 0 : *(const uintptr_t *)a;
	else if (shape.result == RESULT_STRING)
		size = string_size((const char *)block);
	if (shape.result == RESULT_USABLE)
		resized_in_place(old, size, c, result);
	else if (resizing)
		track_resized(old, block, size, track_weigh(this_counter(), size));
	else
		allocated(block, size);
	return result;
}
