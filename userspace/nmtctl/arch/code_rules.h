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

/* A piece of a Go function, as Go's table has it. */
struct go_frame {
	const char *function;
	int word;
	int32_t size; /* how far the function has moved the stack pointer since its entry */
	int32_t first_size; /* how far its prologue does, or 0 if it has no frame */
	bool may_have_switched; /* to another stack */
};

struct nmt_rule code_rule_for_go(const struct go_frame *frame);

#endif
