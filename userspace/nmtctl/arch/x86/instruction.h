/* SPDX-License-Identifier: GPL-2.0-only */
/* What an x86 instruction does to the stack, to bp and bx, and to the flow of control. */
#ifndef NMTCTL_ARCH_X86_INSTRUCTION_H
#define NMTCTL_ARCH_X86_INSTRUCTION_H

#include "arch/flow_kind.h"

enum __attribute__((packed)) effect {
	EFFECT_NONE,
	EFFECT_GROW, /* sp -= amount */
	EFFECT_PUSH_BP,
	EFFECT_PUSH_BX,
	EFFECT_POP_BP,
	EFFECT_STORE_BP, /* at sp + amount */
	EFFECT_STORE_BX,
	EFFECT_BP_FROM_SP, /* bp = sp + amount */
	EFFECT_SP_FROM_BP, /* sp = bp + amount */
	EFFECT_LEAVE,
	EFFECT_CLEAR_BP,
	EFFECT_WRITE_BP, /* with any other value */
	EFFECT_WRITE_SP,
	EFFECT_SIGRETURN, /* it loads that system call's number, and the next one makes the call */
};

struct instruction {
	uint64_t address;
	uint64_t target; /* of a direct call or jump; for others, an address that it loads; or 0 */
	int32_t amount;
	uint8_t size;
	enum flow flow;
	enum effect effect;
};

#endif
