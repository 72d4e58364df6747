// SPDX-License-Identifier: GPL-2.0
/* A stack holds whatever its frames refer to, and the rest that it has saved. */
#include "line.h"
#include "stack.h"

static_assert(sizeof(struct nmt_stack) + NMT_MAX_MIXED_FRAMES * sizeof(u64) <= 4096);

static size_t stack_size(unsigned int depth)
{
	return sizeof(struct nmt_stack) + depth * sizeof(u64);
}

static void stack_release(struct nmt_stack *stack)
{
	unsigned int i;

	for (i = 0; i < stack->head.depth; i++) {
		if (nmt_frame_is_native(stack->frames[i]))
			nmt_binary_put(nmt_frame_binary(stack->frames[i]));
		else
			nmt_line_put(nmt_frame_line(stack->frames[i]));
	}
	nmt_saved_stack_free(stack->rest);
	nmt_free(stack->account, stack, stack_size(stack->head.depth));
}

struct nmt_stack *nmt_stack_new(struct nmt_account *account, const struct nmt_trace *trace,
				struct nmt_saved_stack *rest, unsigned int how)
{
	struct nmt_stack *stack = nmt_alloc(account, stack_size(trace->head.depth), how);
	unsigned int i;

	if (!stack) {
		nmt_saved_stack_free(rest);
		return NULL;
	}
	refcount_set(&stack->refs, 1);
	stack->head = trace->head;
	stack->hash = trace->hash;
	stack->release = stack_release;
	stack->account = account;
	stack->rest = rest;
	for (i = 0; i < trace->head.depth; i++) {
		struct nmt_binary *binary = nmt_frame_binary(trace->frames[i]);

		stack->frames[i] = trace->frames[i];
		if (binary)
			nmt_binary_get(binary);
		else
			nmt_line_get(nmt_frame_line(trace->frames[i]));
	}
	return stack;
}

bool nmt_stack_resume(const struct nmt_stack *stack, struct nmt_trace *trace)
{
	const struct nmt_saved_stack *rest = stack->rest;
	struct nmt_walk walk = rest->walk;

	trace->head = stack->head;
	memcpy(trace->frames, stack->frames, stack->head.depth * sizeof(u64));
	nmt_walk_resume(trace, &walk, rest->code, &rest->reader, rest->groups, stack->frames);
	return trace->head.end != NMT_END_NO_TABLE;
}
