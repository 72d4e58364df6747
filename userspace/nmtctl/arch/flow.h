/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What code_rules.c needs from an architecture. Its struct instruction has at least @address,
 * @target, @size, @flow and @effect, which may be EFFECT_SIGRETURN. Its struct frame_state has at
 * least @depth and @bp_slot, and is STATE_AT_ENTRY at the start of a function.
 */
#ifndef NMTCTL_ARCH_FLOW_H
#define NMTCTL_ARCH_FLOW_H

#include "arch/arch.h"
#include "arch/code_rules.h"

#include ARCH_FRAME_STATE

/* A depth that is not known. */
#define LOST (-1)
/* No real frame is larger, and sums of such amounts stay far from overflow. */
#define MAX_DEPTH (1 << 28)

static inline int32_t depth_plus(int32_t depth, int32_t amount)
{
	return depth == LOST || depth + amount < 0 || depth + amount > MAX_DEPTH ? LOST :
										   depth + amount;
}

/* Decodes the request's spans from end to end. The caller frees the array. */
struct instruction *instructions_decode(const struct code_request *request, size_t *count);

/* Whether @at, which has an instruction after it, looks like the start of a function. */
bool is_prologue(const struct instruction *at);
/* The slot from which @at restores bp if it starts with @depth, or LOST if it does not. */
int32_t bp_slot_read(const struct instruction *at, int32_t depth);
/* The depth that @at must start with to end with @after. Either may be LOST. */
int32_t depth_before(const struct instruction *at, int32_t after);

struct frame_state state_after(struct frame_state s, const struct instruction *at, int word);
/* Keeps what @s and @other agree on. Returns whether @s has changed, as it can only a few times. */
bool state_meet(struct frame_state *s, const struct frame_state *other);
/* What of @s may be taken to hold in other code of its function that has its depth. */
struct frame_state state_for_case(struct frame_state s);
/* It is NMT_CFA_NONE if too little is known. */
struct nmt_rule state_rule(const struct frame_state *s, int word);

#endif
