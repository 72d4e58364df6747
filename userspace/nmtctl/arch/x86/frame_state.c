// SPDX-License-Identifier: GPL-2.0-only
#include "arch/flow.h"

bool is_prologue(const struct instruction *at)
{
	return at->effect == EFFECT_PUSH_BP && at[1].effect == EFFECT_BP_FROM_SP && !at[1].amount;
}

int32_t bp_slot_read(const struct instruction *at, int32_t depth)
{
	return at->effect == EFFECT_POP_BP ? depth : LOST;
}

int32_t depth_before(const struct instruction *at, int32_t after)
{
	switch (at->effect) {
	case EFFECT_GROW:
	case EFFECT_PUSH_BP:
	case EFFECT_PUSH_BX:
	case EFFECT_POP_BP:
		return depth_plus(after, -at->amount);
	case EFFECT_SP_FROM_BP:
	case EFFECT_LEAVE:
	case EFFECT_WRITE_SP:
		return LOST;
	default:
		return after;
	}
}

static void note_save(int16_t *slot, int32_t depth)
{
	if (!*slot && depth > 0 && depth < INT16_MAX / 2)
		*slot = (int16_t)depth;
}

struct frame_state state_after(struct frame_state s, const struct instruction *at, int word)
{
	switch (at->effect) {
	case EFFECT_GROW:
		s.depth = depth_plus(s.depth, at->amount);
		break;
	case EFFECT_PUSH_BP:
	case EFFECT_PUSH_BX:
		s.depth = depth_plus(s.depth, at->amount);
		note_save(at->effect == EFFECT_PUSH_BP ? &s.bp_slot : &s.bx_slot, s.depth);
		break;
	case EFFECT_STORE_BP:
	case EFFECT_STORE_BX:
		if (at->amount >= 0)
			note_save(at->effect == EFFECT_STORE_BP ? &s.bp_slot : &s.bx_slot,
				  depth_plus(s.depth, -at->amount));
		break;
	case EFFECT_BP_FROM_SP:
		s.bp_depth = depth_plus(s.depth, -at->amount);
		break;
	case EFFECT_SP_FROM_BP:
		s.depth = depth_plus(s.bp_depth, -at->amount);
		break;
	case EFFECT_POP_BP:
	case EFFECT_LEAVE:
		s.depth = depth_plus(at->effect == EFFECT_LEAVE ? s.bp_depth : s.depth, -word);
		s.bp_depth = LOST;
		break;
	case EFFECT_CLEAR_BP:
		s.outermost |= !s.depth;
		s.bp_depth = LOST;
		break;
	case EFFECT_WRITE_BP:
		s.bp_depth = LOST;
		break;
	case EFFECT_WRITE_SP:
		s.depth = LOST;
		break;
	default:
		break;
	}
	if (s.depth != LOST && s.bp_slot > s.depth)
		s.bp_slot = 0;
	if (s.depth != LOST && s.bx_slot > s.depth)
		s.bx_slot = 0;
	return s;
}

bool state_meet(struct frame_state *s, const struct frame_state *other)
{
	const struct frame_state old = *s;

	/* Without bp's slot, a rule would give the caller a wrong bp. */
	if (s->depth != other->depth || s->bp_slot != other->bp_slot)
		s->depth = LOST;
	if (s->bp_depth != other->bp_depth || s->bp_slot != other->bp_slot)
		s->bp_depth = LOST;
	if (s->bx_slot != other->bx_slot)
		s->bx_slot = 0;
	s->outermost &= other->outermost;
	return s->depth != old.depth || s->bp_depth != old.bp_depth || s->bx_slot != old.bx_slot ||
	       s->outermost != old.outermost;
}

static bool has_frame_pointer(const struct frame_state *s)
{
	return s->bp_slot && s->bp_depth == s->bp_slot;
}

struct frame_state state_for_case(struct frame_state s)
{
	if (!has_frame_pointer(&s))
		s.bp_depth = LOST;
	return s;
}

struct nmt_rule state_rule(const struct frame_state *s, int word)
{
	struct nmt_rule rule = { .cfa = NMT_CFA_SP, .cfa_offset = s->depth + word };

	if (s->outermost)
		return (struct nmt_rule){ .cfa = NMT_CFA_END };
	if (s->depth == LOST && s->bp_depth == LOST)
		return (struct nmt_rule){ .cfa = NMT_CFA_NONE };
	if (s->depth == LOST || has_frame_pointer(s))
		rule = (struct nmt_rule){ .cfa = NMT_CFA_BP, .cfa_offset = s->bp_depth + word };
	if (s->bp_slot) {
		rule.flags |= NMT_RULE_BP_SAVED;
		rule.bp_offset = (int16_t)(-s->bp_slot - word);
	}
	if (s->bx_slot) {
		rule.flags |= NMT_RULE_BX_SAVED;
		rule.bx_offset = (int16_t)(-s->bx_slot - word);
	}
	return rule;
}
