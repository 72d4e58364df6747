// SPDX-License-Identifier: GPL-2.0-only
/* On x86-64 every Go function with a frame keeps a frame pointer. On i386 none does. */
#include "arch/code_rules.h"

/* A function with no frame of its own has its caller's frame pointer, so that caller is lost. */
static struct nmt_rule rule_after_switch(int word)
{
	if (word != 8)
		return (struct nmt_rule){ .cfa = NMT_CFA_UNKNOWN };
	return (struct nmt_rule){
		.cfa = NMT_CFA_BP,
		.cfa_offset = 16,
		.bp_offset = -16,
		.flags = NMT_RULE_BP_SAVED | NMT_RULE_OTHER_STACK,
	};
}

struct nmt_rule code_rule_for_go(const struct go_frame *frame)
{
	struct nmt_rule rule = { .cfa = NMT_CFA_SP, .cfa_offset = frame->size + frame->word };

	if (frame->may_have_switched)
		return rule_after_switch(frame->word);
	if (frame->word == 8 && frame->size) {
		rule.flags = NMT_RULE_BP_SAVED;
		rule.bp_offset = -16;
	}
	return rule;
}
