/* SPDX-License-Identifier: GPL-2.0-only */
/* What a call stack says about the memory that it maps. */
#ifndef NMTCTL_STACK_RULES_H
#define NMTCTL_STACK_RULES_H

#include "analysis/analysis.h"

#define CATEGORY_GO_HEAP "Go Heap"
#define CATEGORY_GO_RUNTIME "Go Runtime"
#define CATEGORY_V8_HEAP "JavaScript Heap"

struct rule_match {
	const char *tag; /* by one of the user's rules */
	const char *category; /* by a built-in rule */
	bool files; /* @category holds for mappings of files too */
};

/* One for each site of @p, in order. The caller frees the array. */
struct rule_match *match_stack_rules(const struct profile *p, const struct tag_rule *tags,
				     size_t nr_tags);

#endif
