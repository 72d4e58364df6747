// SPDX-License-Identifier: GPL-2.0-only
/*
 * The planner of a redirect, on this process's own loader and libraries. The input says which words of
 * them to misread, and as what. The plan must end, and keep its bounds and its order.
 */
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/uio.h>
#include <unistd.h>

#include "../../userspace/sampler/plan/plan.h"

#define SAMPLER 0x100000000000ULL
#define BLOCK 4096
#define NR_BLOCKS 4096
/* Each read after this many fails, which stands in for the time limit that nmtctl sets. */
#define MAX_READS 300000

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct __attribute__((packed)) lie {
	uint16_t skipped; /* the reads that are true before it */
	uint8_t place, is_added;
	uint64_t value;
};

struct memory {
	const struct lie *lies;
	size_t nr_lies, reads, skipped;
	uint64_t bytes[MAX_READ / 8 + 1];
};

static const char *true_bytes(uintptr_t address, size_t size)
{
	static struct {
		uintptr_t number;
		ssize_t size;
		char bytes[BLOCK + MAX_READ];
	} blocks[NR_BLOCKS];
	const uintptr_t start = address / BLOCK * BLOCK;
	typeof(*blocks) *block = &blocks[address / BLOCK % NR_BLOCKS];
	const struct iovec to = { block->bytes, sizeof(block->bytes) };
	const struct iovec from[] = { { (void *)start, BLOCK },
				      { (void *)(start + BLOCK), MAX_READ } };

	if (block->number != address / BLOCK + 1) {
		block->number = address / BLOCK + 1;
		block->size = process_vm_readv(getpid(), &to, 1, from, 2, 0);
	}
	return (ssize_t)(address % BLOCK + size) <= block->size ? block->bytes + address % BLOCK :
								  NULL;
}

const void *memory_at(struct memory *memory, uintptr_t address, size_t size)
{
	const char *bytes = ++memory->reads < MAX_READS ? true_bytes(address, size) : NULL;
	const struct lie *lie = memory->lies;

	if (size > MAX_READ)
		abort();
	if (!bytes)
		return NULL;
	memcpy(memory->bytes, bytes, size);
	if (memory->nr_lies && size > 1 &&
	    memory->skipped++ >= lie->skipped >> lie->is_added / 16) {
		uint64_t *word = &memory->bytes[lie->place % ((size + 7) / 8)];

		*word = lie->value + (lie->is_added & 1 ? *word : 0);
		memory->lies++;
		memory->nr_lies--;
		memory->skipped = 0;
	}
	/* The program has a sanitizer's allocator, for which nothing is planned: hide its symbols. */
	if (address - (uintptr_t)&_DYNAMIC[0] < BLOCK && size == sizeof(Elf64_Dyn) &&
	    (memory->bytes[0] == DT_GNU_HASH || memory->bytes[0] == DT_HASH))
		memory->bytes[0] = DT_SYMBOLIC;
	return memory->bytes;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct program program = { getauxval(AT_PHDR), getauxval(AT_PHNUM),
					 getauxval(AT_BASE) };
	struct memory memory = { (const struct lie *)data, size / sizeof(struct lie) };
	struct plan *plan = calloc(1, sizeof(*plan));
	bool past_entries = false;

	plan_redirect(plan, &memory, &program, SAMPLER, size % 2);
	if (plan->nr_swaps > NMT_MAX_SWAPS || (!size && plan->nr_pending < 10))
		abort();
	for (const struct nmt_swap *swap = plan->swaps; swap < plan->swaps + plan->nr_swaps;
	     swap++) {
		const bool is_entry = swap->address - SAMPLER - ENTRIES_AT <
				      NR_ENTRIES * ENTRY_SIZE;

		if (swap->address % 8 || (is_entry && !swap->from && past_entries))
			abort();
		past_entries |= !is_entry;
	}
	free(plan);
	return 0;
}
