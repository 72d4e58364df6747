/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The *other stack* is one that the callers of a waiting walk are on, as a goroutine's is when Go maps
 * memory from its system stack. Without a table only the chain of frame pointers leads there.
 */
#ifndef NMT_UNWIND_OTHER_STACK_H
#define NMT_UNWIND_OTHER_STACK_H

#include "walk.h"

struct nmt_other_stack {
	u64 start, end; /* of the part that has the callers; both 0 if there is none */
	u64 hash; /* of their return addresses, or 0 */
};

/* Looks for one in the calling task, whose own stack reaches from @regs up to @end. */
struct nmt_other_stack nmt_other_stack_find(const struct nmt_regs *regs, u64 end,
					    const struct nmt_code_map *code);

#endif /* NMT_UNWIND_OTHER_STACK_H */
