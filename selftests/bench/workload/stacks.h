/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BENCH_STACKS_H
#define BENCH_STACKS_H

#define STACKS 256
#define OWN_FRAME __attribute__((noinline, noclone))

typedef void step_fn(unsigned int stack);
typedef void caller_fn(step_fn *step, unsigned int stack);

/* Calls @step through 17 frames, which differ for each @stack below STACKS. */
void call_from_stack(step_fn *step, unsigned int stack);

#endif
