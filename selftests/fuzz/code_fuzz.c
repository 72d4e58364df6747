// SPDX-License-Identifier: GPL-2.0-only
/* The code analyser, on any bytes. The first one chooses the kind of program, and cuts it in two. */
#include <stdlib.h>

#include "arch/code_rules.h"

#define ADDRESS 0x401000
#define OFFSET 0x1000

struct progress {
	uint64_t done, end;
	int word;
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Pieces come in order and lie in the code, and a saved register lies below the return address. */
static void check_piece(void *context, uint64_t offset, uint64_t size, struct nmt_rule rule)
{
	struct progress *progress = context;

	if (offset < progress->done || !size || offset + size > progress->end)
		abort();
	progress->done = offset + size;
	if (rule.cfa == NMT_CFA_END || rule.cfa == NMT_CFA_SIGNAL)
		return;
	if ((rule.cfa != NMT_CFA_SP && rule.cfa != NMT_CFA_BP) || rule.cfa_offset < progress->word)
		abort();
	if (rule.flags & NMT_RULE_BP_SAVED && rule.bp_offset >= -progress->word)
		abort();
	if (rule.flags & NMT_RULE_BX_SAVED && rule.bx_offset >= -progress->word)
		abort();
}

static void analyse(uint8_t choice, const uint8_t *code, size_t size)
{
	const size_t cut = 1 + (choice >> 2) % (size - 1);
	const struct code_span spans[] = {
		{ ADDRESS, OFFSET, cut, code },
		{ ADDRESS + cut, OFFSET + cut, size - cut, code + cut },
	};
	struct progress progress = { OFFSET, OFFSET + size, choice & 1 ? 4 : 8 };

	code_rules_derive(&(struct code_request){
		.spans = spans,
		.nr_spans = 2,
		.entries = &spans[0].address,
		.nr_entries = 1,
		.word = progress.word,
		.is_absolute = choice & 2,
		.sink = { check_piece, &progress },
	});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size > 2)
		analyse(*data, data + 1, size - 1);
	return 0;
}
