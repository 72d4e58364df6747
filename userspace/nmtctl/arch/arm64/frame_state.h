/* SPDX-License-Identifier: GPL-2.0-only */
/* What is known about an arm64 frame at one instruction. Depths count from the CFA. */
#ifndef NMTCTL_ARCH_ARM64_FRAME_STATE_H
#define NMTCTL_ARCH_ARM64_FRAME_STATE_H

#include "arch/arm64/instruction.h"

struct frame_state {
	int32_t depth; /* or LOST */
	int32_t bp_depth; /* the depth that x29 points at, or LOST */
	int32_t bp_slot, link_slot; /* the depth at which the caller's value is saved, or 0 */
	bool bp_changed, link_changed; /* the register no longer has the caller's value */
	bool has_cloned; /* so it may be a new thread, on a stack of its own */
	bool outermost; /* it has cleared either register without saving it, or is such a thread */
};

#define STATE_AT_ENTRY ((struct frame_state){ .bp_depth = LOST })

#endif
