// SPDX-License-Identifier: GPL-2.0-only
/*
 * Following the stack pointer through x86 code. An instruction's *depth* is how many bytes lie on
 * the stack below the return address when it starts. There are two kinds of evidence for it:
 *
 *  - Forwards, from the entry of a function, where the depth is 0. This also finds where bp and bx
 *    are saved. Where two paths meet and disagree, the depth is lost.
 *  - Backwards, from a return, where it is 0 too. This gives the depth that an instruction *needs*.
 *
 * The second shows which calls do not return, since what follows them needs another depth. It also
 * places the code that only a computed jump reaches, so no jump table has to be read. Code that
 * neither accounts for gets no rule.
 */
#include <stdlib.h>

#include "arch/x86/instruction.h"
#include "util/alloc.h"

#define LOST (-1)
#define NO_NODE UINT32_MAX
#define MAX_DEPTH (1 << 28)
#define MAX_SWEEPS 12
#define MAX_PADDING 16 /* instructions */
#define MAX_LOOK_BACK 256
#define FUNCTION_ALIGNMENT 16

struct frame_state {
	int32_t depth; /* or LOST */
	int32_t bp_depth; /* the depth that bp points at, or LOST */
	int16_t bp_slot, bx_slot; /* the depth at which the caller's value is saved, or 0 */
	bool outermost; /* it has cleared bp without saving it, as a thread's first frame does */
};

/* What is known about the instruction with the same index. */
struct node {
	struct frame_state state; /* valid once it is reached */
	int32_t need; /* or LOST */
	uint32_t next, target; /* nodes, or NO_NODE */
	bool reached;
	bool starts_loop; /* a jump from further on leads here */
	bool is_entry; /* a function starts here */
	bool may_be_entry; /* its address is taken, or it looks like a prologue */
};

struct node_list {
	uint32_t *all;
	size_t count;
};

struct flow_graph {
	const struct instruction *code;
	struct node *nodes;
	size_t count;
	int word;
	struct node_list changed, calls; /* nodes whose state has yet to be passed on */
};

static const struct frame_state at_entry = { .bp_depth = LOST };

static int compare_address(const void *address, const void *instruction)
{
	return COMPARE(*(const uint64_t *)address,
		       ((const struct instruction *)instruction)->address);
}

static uint32_t node_at(const struct flow_graph *g, uint64_t address)
{
	const struct instruction *found = NULL;

	if (address >= g->code[0].address && address <= g->code[g->count - 1].address)
		found = bsearch(&address, g->code, g->count, sizeof(*g->code), compare_address);
	return found ? found - g->code : NO_NODE;
}

static uint32_t skip_padding(const struct flow_graph *g, uint32_t i)
{
	for (int n = 0; n < MAX_PADDING && i != NO_NODE && g->code[i].flow == FLOW_PADDING; n++)
		i = g->nodes[i].next;
	return i;
}

static void link_node(struct flow_graph *g, uint32_t i)
{
	const struct instruction *at = &g->code[i];
	const bool has_next = i + 1 < g->count && at[1].address == at->address + at->size;
	const uint32_t target = node_at(g, at->target);
	struct node *node = &g->nodes[i];

	node->next = has_next && at->flow <= FLOW_BRANCH ? i + 1 : NO_NODE;
	node->target = at->flow == FLOW_BRANCH || at->flow == FLOW_JUMP ? target : NO_NODE;
	node->need = LOST;
	if (node->target <= i)
		g->nodes[target].starts_loop = true;
	if (target != NO_NODE && at->flow == FLOW_CALL)
		g->nodes[target].is_entry = true;
	if (target != NO_NODE && at->flow == FLOW_NEXT)
		g->nodes[target].may_be_entry = true;
	if (has_next && at->effect == EFFECT_PUSH_BP && at[1].effect == EFFECT_BP_FROM_SP &&
	    !at[1].amount)
		node->may_be_entry = true;
}

static int32_t depth_plus(int32_t depth, int32_t amount)
{
	return depth == LOST || depth + amount < 0 || depth + amount > MAX_DEPTH ? LOST :
										   depth + amount;
}

/* Whether a function seems to start after the call at @i, which then does not return. */
static bool call_ends_function(const struct flow_graph *g, uint32_t i)
{
	const uint32_t next = skip_padding(g, g->nodes[i].next);

	if (next == NO_NODE || g->nodes[next].is_entry)
		return true;
	/* Compilers align loops and functions, and not what merely follows a call. */
	return g->nodes[next].need <= 0 && (g->nodes[next].may_be_entry ||
					    (next != i + 1 && !g->nodes[next].starts_loop &&
					     g->code[next].address % FUNCTION_ALIGNMENT == 0 &&
					     g->code[next].address - g->code[i + 1].address > 1));
}

static int32_t need_of(const struct flow_graph *g, uint32_t i)
{
	return i == NO_NODE ? LOST : g->nodes[i].need;
}

static int32_t find_need(const struct flow_graph *g, uint32_t i, bool through_calls)
{
	const struct instruction *at = &g->code[i];
	const struct node *node = &g->nodes[i];
	const int32_t after = need_of(g, node->next);

	switch (at->flow) {
	case FLOW_RETURN:
		return 0;
	case FLOW_JUMP:
		/* A jump to other code is a tail call. */
		return node->target == NO_NODE ? 0 : need_of(g, node->target);
	case FLOW_BRANCH:
		return after != LOST ? after : need_of(g, node->target);
	case FLOW_CALL:
		/* The stack is rarely empty at a call, and always at the start of a function. */
		return through_calls && after > 0 && !call_ends_function(g, i) ? after : LOST;
	default:
		break;
	}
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

/* Each sweep carries the needs over one more backward jump. */
static void spread_needs(struct flow_graph *g, bool through_calls)
{
	bool changed = true;

	for (int sweep = 0; changed && sweep < MAX_SWEEPS; sweep++) {
		changed = false;
		for (uint32_t i = g->count; i--;) {
			struct node *node = &g->nodes[i];

			if (node->need == LOST && !node->reached) {
				node->need = find_need(g, i, through_calls);
				changed |= node->need != LOST;
			}
		}
	}
}

/* What no call lies in the way of is certain, and so comes first. */
static void find_needs(struct flow_graph *g)
{
	for (struct node *node = g->nodes; node < g->nodes + g->count; node++) {
		if (node->reached)
			node->need = node->state.depth;
		else
			node->need = node->is_entry ? 0 : LOST;
	}
	spread_needs(g, false);
	spread_needs(g, true);
}

static void note_save(int16_t *slot, int32_t depth)
{
	if (!*slot && depth > 0 && depth < INT16_MAX / 2)
		*slot = (int16_t)depth;
}

static struct frame_state state_after(struct frame_state s, const struct instruction *at, int word)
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

/* Keeps what @s and @other agree on. Returns whether @s has changed, as it can only a few times. */
static bool state_meet(struct frame_state *s, const struct frame_state *other)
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

static void reach(struct flow_graph *g, uint32_t i, struct frame_state state)
{
	struct node *node = i == NO_NODE ? NULL : &g->nodes[i];

	if (!node || (node->reached && (node->is_entry || !state_meet(&node->state, &state))))
		return;
	if (!node->reached)
		node->state = node->is_entry ? at_entry : state;
	node->reached = true;
	*APPEND(g->changed.all, g->changed.count) = i;
}

static bool call_returns(const struct flow_graph *g, uint32_t i)
{
	const struct frame_state *s = &g->nodes[i].state;
	const struct node *next;

	if (call_ends_function(g, i))
		return false;
	next = &g->nodes[skip_padding(g, g->nodes[i].next)];
	if (s->depth == LOST)
		return next->need != 0;
	if (next->reached && next->state.depth != LOST)
		return next->state.depth == s->depth && next->state.bp_slot == s->bp_slot;
	return next->need == LOST || next->need == s->depth;
}

/* Passes @state on from @start. What follows a call waits until surer ways to it have been tried. */
static void flood(struct flow_graph *g, uint32_t start, struct frame_state state)
{
	reach(g, start, state);
	while (g->changed.count || g->calls.count) {
		const bool is_call = !g->changed.count;
		struct node_list *list = is_call ? &g->calls : &g->changed;
		const uint32_t i = list->all[--list->count];
		const struct node *node = &g->nodes[i];

		state = state_after(node->state, &g->code[i], g->word);
		if (!is_call && g->code[i].flow == FLOW_CALL) {
			*APPEND(g->calls.all, g->calls.count) = i;
		} else if (!is_call || call_returns(g, i)) {
			reach(g, node->target, state);
			reach(g, node->next, state);
		}
	}
}

static bool has_frame_pointer(const struct frame_state *s)
{
	return s->bp_slot && s->bp_depth == s->bp_slot;
}

/* A case of a switch has the registers saved as the nearest code before it with its depth has. */
static void flood_case(struct flow_graph *g, uint32_t i)
{
	for (uint32_t back = 1; back <= i && back <= MAX_LOOK_BACK; back++) {
		const struct node *before = &g->nodes[i - back];
		struct frame_state state = before->state;

		if (before->reached && state.depth == g->nodes[i].need) {
			if (!has_frame_pointer(&state))
				state.bp_depth = LOST;
			flood(g, i, state);
			return;
		}
	}
}

/* The code that no direct call leads to: callbacks, and the cases of switches. */
static void flood_the_rest(struct flow_graph *g)
{
	for (uint32_t i = 0; i < g->count; i++) {
		const struct node *node = &g->nodes[i];
		const bool continues = i && g->code[i - 1].flow == FLOW_NEXT && node[-1].next == i;

		if (node->reached || g->code[i].flow == FLOW_PADDING)
			continue;
		if (node->need > 0)
			flood_case(g, i);
		else if (node->may_be_entry || (!node->need && !continues))
			flood(g, i, at_entry);
	}
}

static struct nmt_rule rule_of(const struct frame_state *s, int word)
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

/* A walk looks a return address up by the byte before it, so the rule starts one instruction early. */
static bool is_near_sigreturn(const struct flow_graph *g, size_t i)
{
	return g->code[i].effect == EFFECT_SIGRETURN ||
	       (i && g->code[i - 1].effect == EFFECT_SIGRETURN) ||
	       (i + 1 < g->count && g->code[i + 1].effect == EFFECT_SIGRETURN &&
		g->code[i].flow != FLOW_CALL);
}

static void report_rules(const struct flow_graph *g, const struct code_request *request)
{
	const struct code_span *span = request->spans;

	for (size_t i = 0; i < g->count; i++) {
		const struct instruction *at = &g->code[i];
		struct nmt_rule rule = { .cfa = NMT_CFA_NONE };

		while (at->address - span->address >= span->size)
			span++;
		if (is_near_sigreturn(g, i))
			rule.cfa = NMT_CFA_SIGNAL;
		else if (g->nodes[i].reached)
			rule = rule_of(&g->nodes[i].state, g->word);
		if (rule.cfa != NMT_CFA_NONE)
			request->sink.cover(request->sink.context,
					    span->offset + at->address - span->address, at->size,
					    rule);
	}
}

void code_rules_derive(const struct code_request *request)
{
	struct flow_graph g = { .word = request->word };
	struct instruction *code = instructions_decode(request, &g.count);

	if (!code)
		return;
	g.code = code;
	g.nodes = new_array(g.count, sizeof(*g.nodes));
	for (uint32_t i = 0; i < g.count; i++)
		link_node(&g, i);
	for (size_t i = 0; i < request->nr_entries; i++) {
		const uint32_t entry = node_at(&g, request->entries[i]);

		if (entry != NO_NODE)
			g.nodes[entry].is_entry = true;
	}
	find_needs(&g);
	for (uint32_t i = 0; i < g.count; i++)
		if (g.nodes[i].is_entry)
			flood(&g, i, at_entry);
	/* The cases of a function that never returns are placed only once the function has been. */
	for (int round = 0; round < 2; round++) {
		find_needs(&g);
		flood_the_rest(&g);
	}
	report_rules(&g, request);
	free(g.calls.all);
	free(g.changed.all);
	free(g.nodes);
	free(code);
}
