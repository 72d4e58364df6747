// SPDX-License-Identifier: GPL-2.0-only
/* On x86-64 every Go function with a frame keeps a frame pointer. On i386 none does. */
#include "arch/code_rules.h"

struct nmt_rule code_rule_for_go_frame(int word, int32_t size)
{
	struct nmt_rule rule = { .cfa = NMT_CFA_SP, .cfa_offset = size + word };

	if (word == 8 && size) {
		rule.flags = NMT_RULE_BP_SAVED;
		rule.bp_offset = -16;
	}
	return rule;
}

struct nmt_rule code_rule_for_go_switch(int word)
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
