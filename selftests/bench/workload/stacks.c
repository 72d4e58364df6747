// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes 256 call stacks out of four levels, each with a choice of four chains of four functions.
 * This file is part of the workload, and is also built as a library that it can load later.
 */
#include "stacks.h"

#define FUNCTION(name, bytes, call)                                   \
	static OWN_FRAME void name(step_fn *step, unsigned int stack) \
	{                                                             \
		volatile char locals[bytes] __attribute__((unused));  \
                                                                      \
		locals[0] = 0;                                        \
		call;                                                 \
	}

#define CHAIN(name, bytes, call)                    \
	FUNCTION(name##4, bytes, call)              \
	FUNCTION(name##3, 16, name##4(step, stack)) \
	FUNCTION(name##2, 80, name##3(step, stack)) \
	FUNCTION(name, 32, name##2(step, stack))

#define LEVEL(name, call)          \
	CHAIN(name##_a, 16, call)  \
	CHAIN(name##_b, 48, call)  \
	CHAIN(name##_c, 96, call)  \
	CHAIN(name##_d, 208, call) \
	static caller_fn *const name[] = { name##_a, name##_b, name##_c, name##_d }

LEVEL(fourth, step(stack));
LEVEL(third, fourth[stack / 64](step, stack));
LEVEL(second, third[stack / 16 % 4](step, stack));
LEVEL(first, second[stack / 4 % 4](step, stack));

OWN_FRAME void call_from_stack(step_fn *step, unsigned int stack)
{
	first[stack % 4](step, stack);
}
