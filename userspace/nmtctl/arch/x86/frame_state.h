/* SPDX-License-Identifier: GPL-2.0-only */
/* What is known about an x86 frame at one instruction. Depths count from the return address. */
#ifndef NMTCTL_ARCH_X86_FRAME_STATE_H
#define NMTCTL_ARCH_X86_FRAME_STATE_H

#include "arch/x86/instruction.h"

struct frame_state {
	int32_t depth; /* or LOST */
	int32_t bp_depth; /* the depth that bp points at, or LOST */
	int16_t bp_slot, bx_slot; /* the depth at which the caller's value is saved, or 0 */
	bool outermost; /* it has cleared bp without saving it, as a thread's first frame does */
};

#define STATE_AT_ENTRY ((struct frame_state){ .bp_depth = LOST })

#endif
