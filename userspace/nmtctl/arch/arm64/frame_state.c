// SPDX-License-Identifier: GPL-2.0-only
#include "arch/arm64/rule.h"
#include "arch/flow.h"

/* Arguments are never pushed, so hardly anything else moves the stack pointer down by a constant. */
bool is_prologue(const struct instruction *at)
{
	return at->effect == EFFECT_GROW && at->amount > 0;
}

int32_t bp_slot_read(const struct instruction *at, int32_t depth)
{
	return at->bp.how == USE_LOAD ? depth_plus(depth, -at->bp.offset) : LOST;
}

int32_t depth_before(const struct instruction *at, int32_t after)
{
	if (at->effect == EFFECT_SP_FROM_BP || at->effect == EFFECT_WRITE_SP)
		return LOST;
	return at->effect == EFFECT_GROW ? depth_plus(after, -at->amount) : after;
}

/* Applies @use to one register. Returns whether that has a new value. */
static bool apply_use(struct frame_state *s, struct use use, int32_t *slot, bool *changed)
{
	const int32_t place = depth_plus(s->depth, -use.offset);

	if (use.how == USE_STORE && !*slot && !*changed && place > 0)
		*slot = place;
	if (use.how == USE_NONE || use.how == USE_STORE)
		return false;
	s->outermost |= use.how == USE_CLEAR && !*slot && !s->depth;
	*changed = use.how != USE_LOAD || !*slot || place != *slot;
	if (!*changed)
		*slot = 0;
	return true;
}

struct frame_state state_after(struct frame_state s, const struct instruction *at,
			       int word __attribute__((unused)))
{
	apply_use(&s, at->link, &s.link_slot, &s.link_changed);
	if (apply_use(&s, at->bp, &s.bp_slot, &s.bp_changed))
		s.bp_depth = LOST;
	switch (at->effect) {
	case EFFECT_GROW:
		s.outermost |= s.has_cloned && !s.depth && at->amount < 0;
		s.depth = depth_plus(s.depth, at->amount);
		break;
	case EFFECT_BP_FROM_SP:
		s.bp_depth = depth_plus(s.depth, -at->amount);
		s.bp_changed = true;
		break;
	case EFFECT_SP_FROM_BP:
		s.depth = depth_plus(s.bp_depth, -at->amount);
		break;
	case EFFECT_WRITE_SP:
		s.depth = LOST;
		break;
	case EFFECT_CLONE:
		s.has_cloned = true;
		break;
	default:
		break;
	}
	if (s.depth != LOST && s.bp_slot > s.depth)
		s.bp_slot = 0;
	if (s.depth != LOST && s.link_slot > s.depth)
		s.link_slot = 0;
	return s;
}

bool state_meet(struct frame_state *s, const struct frame_state *other)
{
	const bool slots_agree = s->bp_slot == other->bp_slot && s->link_slot == other->link_slot;
	const struct frame_state old = *s;

	if (s->depth != other->depth || !slots_agree)
		s->depth = LOST;
	if (s->bp_depth != other->bp_depth || !slots_agree)
		s->bp_depth = LOST;
	s->bp_changed |= other->bp_changed;
	s->link_changed |= other->link_changed;
	s->outermost &= other->outermost;
	return s->depth != old.depth || s->bp_depth != old.bp_depth ||
	       s->bp_changed != old.bp_changed || s->link_changed != old.link_changed ||
	       s->outermost != old.outermost;
}

static bool has_frame_pointer(const struct frame_state *s)
{
	return s->bp_slot && s->bp_depth == s->bp_slot;
}

/* A place in a prologue or an epilogue has the depth of the body, but not its saved registers. */
struct frame_state state_for_case(struct frame_state s)
{
	if (!has_frame_pointer(&s))
		s.bp_depth = LOST;
	s.link_changed = true;
	return s;
}

struct nmt_rule state_rule(const struct frame_state *s, int word __attribute__((unused)))
{
	if (s->outermost)
		return (struct nmt_rule){ .cfa = NMT_CFA_END };
	if ((s->depth == LOST && s->bp_depth == LOST) || (s->link_changed && !s->link_slot))
		return (struct nmt_rule){ .cfa = NMT_CFA_NONE };
	if (s->depth == LOST || has_frame_pointer(s))
		return rule_with_slots(NMT_CFA_BP, s->bp_depth, s->bp_slot, s->link_slot);
	return rule_with_slots(NMT_CFA_SP, s->depth, s->bp_slot, s->link_slot);
}
