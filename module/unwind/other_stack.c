// SPDX-License-Identifier: GPL-2.0
/* Following frame pointers off a thread's stack. */
#include "other_stack.h"

/* A stray pointer may lead to one thing that looks like a frame, but hardly to two. */
#define MIN_FRAMES 2

/* What a frame pointer points at. */
struct frame_record {
	u64 next, return_address;
};

struct nmt_other_stack nmt_other_stack_find(const struct nmt_regs *regs, u64 end,
					    const struct nmt_code_map *code)
{
	struct nmt_other_stack other = {};
	struct frame_record record;
	unsigned int step, frames;
	const u64 start = regs->sp - NMT_RECORD_BELOW;
	u64 at = regs->bp;

	if (regs->word != sizeof(at))
		return other;
	for (step = 0; at - start < end - start; step++, at = record.next)
		if (step == NMT_MAX_FRAMES || !nmt_peek_bytes(&record, at, sizeof(record)) ||
		    record.next == at)
			return other;
	other.start = at;
	for (frames = 0; frames < NMT_MAX_FRAMES; frames++, at = record.next) {
		if (at < other.end || at - other.start > NMT_OTHER_STACK_BYTES - sizeof(record) ||
		    !nmt_peek_bytes(&record, at, sizeof(record)) ||
		    !nmt_code_map_find(code, nmt_arch_code_address(record.return_address)))
			break;
		other.end = at + sizeof(record);
		other.hash = nmt_hash_mix(other.hash, nmt_arch_code_address(record.return_address));
	}
	return frames >= MIN_FRAMES ? other : (struct nmt_other_stack){};
}
