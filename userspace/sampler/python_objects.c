// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The handlers for Python's small objects. One counter will do for them, under Python's lock.
 *
 * A sampled object takes a *detour*: it is asked for with a size that pymalloc passes on to malloc.
 * pymalloc then passes its end on to free, where the sampler sees it. So Python's own free, which
 * every other object passes, needs no redirect. Exact mode would make every object that large, and
 * has Python's free redirected instead.
 */
#include "handlers.h"

/* pymalloc passes a larger request on to malloc. */
#define PYTHON_SMALL 512
#define DETOUR_SIZE (PYTHON_SMALL + 1)
/* What Python's debugging hooks put before each object. */
#define DEBUG_HEADER 16

typedef uintptr_t python_function(uintptr_t context, uintptr_t first, uintptr_t second);

/* The thunk has taken @size from the countdown, and that has ended. */
static size_t object_weigh(size_t size)
{
	const intptr_t before = (intptr_t)(LOAD(data.countdowns[PYTHON_COUNTER]) + size);
	size_t weight;

	STORE(data.countdowns[PYTHON_COUNTER], before > 0 ? before : 0);
	weight = track_weigh(PYTHON_COUNTER, size);
	return size - 1 < PYTHON_SMALL ? weight : 0;
}

/* Whether free is called with @header bytes less than the address of an object that took the detour. */
static bool detour_ends_in_free(const struct entry *entry, uintptr_t context, uintptr_t first,
				uintptr_t header)
{
	const uintptr_t object = ((python_function *)entry->next)(context, first, DETOUR_SIZE);
	bool is_marked;

	if (!object)
		return false;
	track_free(object - header);
	is_marked = samples_add(object - header);
	((python_function *)entry->plain)(context, object, 0);
	return is_marked && !samples_remove(object - header);
}

/*
 * A program may have given Python something else than malloc, so the detour is tried once. With
 * @first as the argument before the size, the entry's function makes a new object.
 */
static bool detour_is_open(const struct entry *entry, uintptr_t context, uintptr_t first)
{
	if (likely(LOAD(data.detour.proven_for) == entry->plain))
		return true;
	for (uintptr_t header = 0; header <= DEBUG_HEADER; header += DEBUG_HEADER) {
		if (detour_ends_in_free(entry, context, first, header)) {
			STORE(data.detour.header, header);
			STORE(data.detour.proven_for, entry->plain);
			return true;
		}
	}
	track_missed();
	return false;
}

INLINE uintptr_t block_of(uintptr_t object)
{
	return object ? object - LOAD(data.detour.header) : 0;
}

INLINE uintptr_t object_allocate(PARAMETERS, const struct entry *entry, size_t size,
				 uintptr_t first)
{
	const size_t weight = object_weigh(size);
	uintptr_t object;

	if (weight && detour_is_open(entry, a, first)) {
		object = ((python_function *)entry->next)(a, first, DETOUR_SIZE);
		track_closely(block_of(object), size, weight, false);
		return object;
	}
	object = CALL(entry->next);
	if (track_is_exact() && size - 1 < PYTHON_SMALL)
		track_closely(object, size, 0, false);
	return object;
}

HANDLER(sampler_python_malloc)
{
	return object_allocate(ARGUMENTS, entry, b, DETOUR_SIZE);
}

HANDLER(sampler_python_calloc)
{
	return object_allocate(ARGUMENTS, entry, b * c, 1);
}

HANDLER(sampler_python_realloc)
{
	const size_t weight = object_weigh(c);
	uintptr_t object;
	bool is_marked;

	if (track_is_exact())
		return sampler_other(ARGUMENTS, entry);
	if (!weight || !detour_is_open(entry, a, 0))
		return CALL(entry->next);
	/* An object that is malloc's already has its chance in realloc, which takes this mark away. */
	is_marked = b && samples_add(block_of(b));
	object = ((python_function *)entry->next)(a, b, DETOUR_SIZE);
	if (!is_marked || samples_remove(block_of(b)))
		track_closely(block_of(object), c, weight, false);
	return object;
}

HANDLER(sampler_python_free)
{
	track_free(b);
	return CALL(entry->next);
}
