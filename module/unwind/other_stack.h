/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The *other stack* is one that the callers of a waiting walk are on, as a goroutine's is when Go maps
 * memory from its system stack. Without a table the chain of frame pointers leads there, unless the
 * architecture knows another way.
 */
#ifndef NMT_UNWIND_OTHER_STACK_H
#define NMT_UNWIND_OTHER_STACK_H

#include "walk.h"

#define NMT_OTHER_STACK_BYTES 16384

struct nmt_other_stack {
	u64 start, end; /* of the part that has the callers; both 0 if there is none */
	u64 hash; /* of their return addresses, or 0 */
};

/* Looks for one in the calling task, whose own stack reaches from @regs up to @end. */
struct nmt_other_stack nmt_other_stack_find(const struct nmt_regs *regs, u64 end,
					    const struct nmt_code_map *code);

/* Asks the architecture for one. This sets no hash. */
static inline bool nmt_other_stack_is_detached(const struct nmt_regs *regs,
					       struct nmt_other_stack *other)
{
	if (!nmt_arch_detached_stack(regs, &other->start, &other->end))
		return false;
	other->end = min(other->end, other->start + NMT_OTHER_STACK_BYTES);
	return true;
}

#endif /* NMT_UNWIND_OTHER_STACK_H */
