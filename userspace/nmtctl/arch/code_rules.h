/* SPDX-License-Identifier: GPL-2.0-only */
/* Unwind rules for code that has no call frame information: from its bytes, or from Go's table. */
#ifndef NMTCTL_ARCH_CODE_RULES_H
#define NMTCTL_ARCH_CODE_RULES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <linux/nmt.h>

/* It is told, in the order of their offsets in the file, of the pieces of code that have a rule. */
struct rule_sink {
	void (*cover)(void *context, uint64_t offset, uint64_t size, struct nmt_rule rule);
	void *context;
};

/* A run of machine code, which is loaded at @address and lies at @offset in its file. */
struct code_span {
	uint64_t address, offset, size;
	const uint8_t *bytes;
};

struct code_request {
	const struct code_span *spans; /* in the order of their addresses, and disjoint */
	size_t nr_spans;
	const uint64_t *entries; /* addresses at which functions are known to start */
	size_t nr_entries;
	int word; /* 8, or 4 for a 32-bit program */
	bool is_absolute; /* it is loaded at a fixed address, so a constant may be a function's */
	struct rule_sink sink;
};

/* The work is linear in the size of the code, whatever its bytes are. */
void code_rules_derive(const struct code_request *request);

/* The rule for a Go function that has @size bytes on the stack below its return address. */
struct nmt_rule code_rule_for_go_frame(int word, int32_t size);
/* The rule for one that may have moved to another stack. */
struct nmt_rule code_rule_for_go_switch(int word);

#endif
