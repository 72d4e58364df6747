// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The handler of each bank. It gets the five arguments that any function of an allocator may have,
 * which travel in registers whatever their types, and then its entry.
 *
 * nmtctl knows the handlers' names, to show each as the function that the program called.
 */
#include "track.h"

/* pymalloc passes a larger request on to malloc, where it is counted. */
#define PYTHON_SMALL 512

#define PARAMETERS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e
#define ARGUMENTS a, b, c, d, e
#define HANDLER(name)                                          \
	uintptr_t name(PARAMETERS, const struct entry *entry); \
	uintptr_t name(PARAMETERS, const struct entry *entry)
#define CALL(function) ((uintptr_t(*)(PARAMETERS))(function))(ARGUMENTS)

#define INLINE static inline __attribute__((always_inline))

INLINE uintptr_t allocated(uintptr_t block, size_t size)
{
	const uint32_t counter = this_counter();

	if (track_may_know(block) || !track_skips(counter, size))
		track_closely(block, size, track_weigh(counter, size), false);
	return block;
}

/* The thunk has found that the countdown ends here. An inner call must not take that sample away. */
HANDLER(sampler_malloc)
{
	const size_t weight = track_weigh(this_counter(), a);
	const uintptr_t block = CALL(entry->next);

	track_closely(block, a, weight, !entry->shape.may_nest);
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

/* If the product overflows there is no block to count. */
HANDLER(sampler_calloc)
{
	return allocated(CALL(entry->next), a * b);
}

HANDLER(sampler_realloc)
{
	uintptr_t block;

	if (!track_may_know(a) || !track_resize_begin(a))
		return allocated(CALL(entry->next), b);
	block = CALL(entry->next);
	track_resized(a, block, b);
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

HANDLER(sampler_other)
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
		track_resized(old, block, size);
	else
		allocated(block, size);
	return result;
}

/*
 * The thunk has taken @size from the countdown, and that has ended. One counter will do under Python's
 * lock, and every free passes the same table, so no address comes back while it is still recorded.
 */
INLINE uintptr_t python_allocate(PARAMETERS, const struct entry *entry, size_t size)
{
	const intptr_t before = (intptr_t)(LOAD(data.countdowns[PYTHON_COUNTER]) + size);
	size_t weight;
	uintptr_t block;

	STORE(data.countdowns[PYTHON_COUNTER], before > 0 ? before : 0);
	weight = track_weigh(PYTHON_COUNTER, size);
	block = CALL(entry->next);
	if (size - 1 < PYTHON_SMALL)
		track_closely(block, size, weight, false);
	return block;
}

HANDLER(sampler_python_malloc)
{
	return python_allocate(ARGUMENTS, entry, b);
}

HANDLER(sampler_python_calloc)
{
	return python_allocate(ARGUMENTS, entry, b * c);
}

HANDLER(sampler_python_free)
{
	track_free(b);
	return CALL(entry->next);
}
