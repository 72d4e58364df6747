/* SPDX-License-Identifier: GPL-2.0-only */
/* Where control goes from an instruction. */
#ifndef NMTCTL_ARCH_FLOW_KIND_H
#define NMTCTL_ARCH_FLOW_KIND_H

#include <stdbool.h>
#include <stdint.h>

enum __attribute__((packed)) flow {
	FLOW_NEXT,
	FLOW_PADDING, /* a no-op, which also goes on to the next */
	FLOW_CALL,
	FLOW_BRANCH, /* to its target, or to the next */
	FLOW_JUMP,
	FLOW_RETURN, /* or a jump that can only be a tail call */
	FLOW_STOP, /* a trap, a computed jump, or no instruction at all */
};

#endif
