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
#define SLOW static __attribute__((noinline, noclone, cold))

INLINE uintptr_t allocated(uintptr_t block, size_t size, const struct entry *innermost)
{
	struct counter *counter = this_counter();

	if (track_may_know(block) || !track_skips(counter, size))
		track_closely(counter, block, size, innermost && !innermost->shape.may_nest);
	return block;
}

HANDLER(sampler_malloc)
{
	return allocated(CALL(entry->next), a, entry);
}

/* If the product overflows there is no block to count. */
HANDLER(sampler_calloc)
{
	return allocated(CALL(entry->next), a * b, NULL);
}

HANDLER(sampler_realloc)
{
	uintptr_t block;

	if (!track_may_know(a) || !track_resize_begin(a))
		return allocated(CALL(entry->next), b, NULL);
	block = CALL(entry->next);
	track_resized(a, block, b);
	return block;
}

SLOW uintptr_t free_closely(PARAMETERS, const struct entry *entry)
{
	track_free(a);
	return CALL(entry->next);
}

HANDLER(sampler_free)
{
	return track_may_know(a) ? free_closely(ARGUMENTS, entry) : CALL(entry->next);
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
		return allocated(block, a, NULL);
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
	track_closely(this_counter(), block, usable - size < extra ? usable : size + extra, false);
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
		allocated(block, size, NULL);
	return result;
}

static __attribute__((noinline, noclone)) uintptr_t sampler_PyObject_Malloc(
	PARAMETERS, const struct entry *entry)
{
	const uintptr_t block = CALL(entry->next);

	if (b - 1 < PYTHON_SMALL)
		track_closely(data.counters, block, b, false);
	return block;
}

/*
 * Python allocates so often that it gets the shortest way there is. One counter will do under its
 * lock, and every free passes the same table, so no address comes back while it is still recorded.
 */
HANDLER(sampler_python_malloc)
{
	if (b > PYTHON_SMALL || likely(!track_is_exact() && track_skips(data.counters, b)))
		return CALL(entry->next);
	return sampler_PyObject_Malloc(ARGUMENTS, entry);
}

SLOW uintptr_t python_free_closely(PARAMETERS, const struct entry *entry)
{
	track_free(b);
	return CALL(entry->next);
}

HANDLER(sampler_python_free)
{
	return track_may_know(b) ? python_free_closely(ARGUMENTS, entry) : CALL(entry->next);
}
