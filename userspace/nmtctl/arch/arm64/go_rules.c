// SPDX-License-Identifier: GPL-2.0-only
/*
 * On arm64 a Go function with a frame saves its return address at the bottom of it, and its caller's
 * x29 in the word below that, where its own x29 then points. Some of the runtime's assembly differs.
 */
#include <string.h>

#include "arch/arm64/rule.h"
#include "arch/code_rules.h"

#define WORD 8

static bool is_named(const struct go_frame *frame, const char *name)
{
	return !strcmp(frame->function, name);
}

static struct nmt_rule rule_after_switch(const struct go_frame *frame)
{
	const int32_t size = frame->first_size;
	struct nmt_rule rule = rule_with_slots(NMT_CFA_BP, size + WORD, size + WORD, size);

	if (!size)
		return (struct nmt_rule){ .cfa = NMT_CFA_UNKNOWN };
	if (is_named(frame, "runtime.asmcgocall"))
		rule = rule_with_slots(NMT_CFA_GO_CALL, size, size + WORD, size);
	else if (is_named(frame, "runtime.systemstack"))
		rule = rule_with_slots(NMT_CFA_GO_SWITCH, size, size + WORD, size);
	rule.flags |= NMT_RULE_OTHER_STACK;
	return rule;
}

struct nmt_rule code_rule_for_go(const struct go_frame *frame)
{
	const int32_t first = frame->first_size;

	/* A signal handler makes up the call of these, and their caller may have saved nothing. */
	if (is_named(frame, "runtime.sigpanic") || is_named(frame, "runtime.asyncPreempt"))
		return (struct nmt_rule){ .cfa = NMT_CFA_UNKNOWN };
	if (frame->may_have_switched)
		return rule_after_switch(frame);
	if (!frame->size)
		return rule_with_slots(NMT_CFA_SP, 0, 0, 0);
	/* C calls this one, which has the two registers at the top of its frame. */
	if (is_named(frame, "crosscall2"))
		return rule_with_slots(NMT_CFA_SP, frame->size, 2 * WORD, WORD);
	return rule_with_slots(NMT_CFA_SP, frame->size, first + WORD, first);
}
