// SPDX-License-Identifier: GPL-2.0-only
/*
 * Following the stack pointer through machine code. An instruction's *depth* is how many bytes its
 * function has put on the stack when it starts. There are two kinds of evidence for it:
 *
 *  - Forwards, from the entry of a function, where the depth is 0. This also finds where registers
 *    are saved. Where two paths meet and disagree, the depth is lost.
 *  - Backwards, from a return, where it is 0 too. This gives the depth that an instruction *needs*.
 *
 * The second shows which calls do not return, since what follows them needs another depth. It also
 * places the code that only a computed jump reaches, so no jump table has to be read. Code that
 * neither accounts for gets no rule.
 */
#include <stdlib.h>

#include "arch/flow.h"
#include "util/alloc.h"

#define NO_NODE UINT32_MAX
#define MAX_SWEEPS 12
#define MAX_PADDING 16 /* instructions */
#define MAX_LOOK 256 /* instructions */
#define FUNCTION_ALIGNMENT 16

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
	if (has_next && is_prologue(at))
		node->may_be_entry = true;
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
		return depth_before(at, after);
	}
}

/* Each sweep carries the needs over one more backward jump. All else it settles at once. */
static void spread_needs(struct flow_graph *g, bool through_calls)
{
	bool changed = true;

	for (int sweep = 0; changed && sweep < MAX_SWEEPS; sweep++) {
		changed = false;
		for (uint32_t i = g->count; i--;) {
			struct node *node = &g->nodes[i];

			if (node->need == LOST && !node->reached) {
				node->need = find_need(g, i, through_calls);
				changed |= node->need != LOST && node->starts_loop;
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

static void reach(struct flow_graph *g, uint32_t i, struct frame_state state)
{
	struct node *node = i == NO_NODE ? NULL : &g->nodes[i];

	if (!node || (node->reached && (node->is_entry || !state_meet(&node->state, &state))))
		return;
	if (!node->reached)
		node->state = node->is_entry ? STATE_AT_ENTRY : state;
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

/* Where bp is saved, going by the known code or the return that @i leads to; or LOST. */
static int32_t find_bp_slot_ahead(const struct flow_graph *g, uint32_t i)
{
	for (int steps = 0; steps < MAX_LOOK && need_of(g, i) > 0; steps++) {
		const struct node *node = &g->nodes[i];
		const int32_t slot = node->reached ? node->state.bp_slot :
						     bp_slot_read(&g->code[i], node->need);

		if (slot != LOST)
			return slot;
		i = need_of(g, node->next) == LOST ? node->target : node->next;
	}
	return LOST;
}

/*
 * A case of a switch has the registers saved as the nearest code before it with its depth has. A cold
 * case lies among those of other functions, so that code must also agree about bp.
 */
static void flood_case(struct flow_graph *g, uint32_t i)
{
	const int32_t bp_slot = find_bp_slot_ahead(g, i);

	for (uint32_t back = 1; back <= i && back <= MAX_LOOK; back++) {
		const struct node *before = &g->nodes[i - back];

		if (before->reached && before->state.depth == g->nodes[i].need &&
		    (bp_slot == LOST || before->state.bp_slot == bp_slot)) {
			flood(g, i, state_for_case(before->state));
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
			flood(g, i, STATE_AT_ENTRY);
	}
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
			rule = state_rule(&g->nodes[i].state, g->word);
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
			flood(&g, i, STATE_AT_ENTRY);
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
