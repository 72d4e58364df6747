/* SPDX-License-Identifier: GPL-2.0-only */
/* What an arm64 instruction does to the stack, to x29 and x30, and to the flow of control. */
#ifndef NMTCTL_ARCH_ARM64_INSTRUCTION_H
#define NMTCTL_ARCH_ARM64_INSTRUCTION_H

#include "arch/flow_kind.h"

enum __attribute__((packed)) effect {
	EFFECT_NONE,
	EFFECT_GROW, /* sp -= amount */
	EFFECT_BP_FROM_SP, /* x29 = sp + amount */
	EFFECT_SP_FROM_BP, /* sp = x29 + amount */
	EFFECT_WRITE_SP, /* with any other value */
	EFFECT_SIGRETURN, /* it loads that system call's number, and the next one makes the call */
	EFFECT_CLONE, /* it loads that system call's number */
};

/* What is done to x29 or x30. */
struct use {
	enum __attribute__((packed)) {
		USE_NONE,
		USE_STORE, /* at sp + offset, with sp as it was before the instruction */
		USE_LOAD,
		USE_CLEAR,
		USE_WRITE, /* with any other value */
	} how;
	int16_t offset;
};

struct instruction {
	uint64_t address;
	uint64_t target; /* of a direct call or jump, or 0 */
	int32_t amount;
	struct use bp, link;
	uint8_t size;
	enum flow flow;
	enum effect effect;
};

#endif
