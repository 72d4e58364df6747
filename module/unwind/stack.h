/* SPDX-License-Identifier: GPL-2.0 */
/* Making a stack from a trace, and finishing one that was waiting. Neither needs a lock. */
#ifndef NMT_UNWIND_STACK_H
#define NMT_UNWIND_STACK_H

#include "saved_stack.h"

/*
 * Returns NULL without memory. The caller holds the code map that @trace was walked with, or
 * rcu_read_lock(), and whatever holds its lines. The stack takes over @rest, which is freed if this fails.
 */
struct nmt_stack *nmt_stack_new(struct nmt_account *account, const struct nmt_trace *trace,
				struct nmt_saved_stack *rest, unsigned int how);

/* How many frames the trace must have room for, to go on with a waiting stack. */
static inline unsigned int nmt_stack_room(const struct nmt_stack *stack)
{
	return stack->rest->groups ? NMT_MAX_MIXED_FRAMES : NMT_MAX_FRAMES;
}

/* Goes on with the walk of a waiting stack. Returns false if a table is still missing. */
bool nmt_stack_resume(const struct nmt_stack *stack, struct nmt_trace *trace);

#endif /* NMT_UNWIND_STACK_H */
