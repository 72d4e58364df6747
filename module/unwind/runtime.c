// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the runtimes of a process, and their records of the calling thread. A runtime keeps that
 * record in a thread-local *slot*. The right slot is the one whose record points back at the thread,
 * and it is the same in every thread.
 */
#include "hotspot.h"
#include "python.h"
#include "runtime.h"

/* The slots of a code map are two numbers of this many bits, from 1. One may be empty at times. */
#define SLOT_BITS 16
/* A known slot may have been a chance match, so one failure in so many leads to a new search. */
#define SEARCH_EVERY 256
#define LOWEST_ADDRESS 65536

struct thread_search {
	const struct nmt_binary *binary;
	u64 thread_pointer;
};

/* Whether @size bytes of 16-bit members are all within NMT_MAX_FIELD. */
static bool fields_are_near(const void *fields, size_t size)
{
	const u16 *field = fields;
	size_t i;

	for (i = 0; i < size / sizeof(*field); i++)
		if (field[i] > NMT_MAX_FIELD)
			return false;
	return true;
}

int nmt_runtime_check(enum nmt_runtime_kind kind, const struct nmt_runtime *runtime)
{
	const size_t first = offsetof(struct nmt_hotspot, thread_os);
	const struct nmt_hotspot *hotspot = &runtime->hotspot;
	const struct nmt_python *python = &runtime->python;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(runtime->slots); i++)
		if (runtime->slots[i].count > NMT_MAX_THREAD_SLOTS)
			return -EINVAL;
	switch (kind) {
	case NMT_RUNTIME_PYTHON:
		if (python->lines > NMT_PYTHON_LOCATIONS || python->entry > NMT_PYTHON_ENTRY_FRAMES)
			return -EOPNOTSUPP;
		if (python->pad || python->width_shift > 3)
			return -EINVAL;
		return fields_are_near(python, sizeof(*python)) ? 0 : -EINVAL;
	case NMT_RUNTIME_HOTSPOT:
		if (hotspot->pad || !hotspot->pc_size)
			return -EINVAL;
		return fields_are_near((const u8 *)hotspot + first, sizeof(*hotspot) - first) ?
			       0 :
			       -EINVAL;
	default:
		return -EINVAL;
	}
}

static void code_map_note_runtime(struct nmt_code_map *code, const struct nmt_code_range *range)
{
	const struct nmt_binary *binary = nmt_binary_at(range->slot);
	struct nmt_code_runtime *found;

	if (!nmt_binary_table(binary) || !binary->runtime)
		return;
	found = binary->runtime_kind == NMT_RUNTIME_PYTHON ? &code->python : &code->hotspot;
	if (READ_ONCE(found->range))
		return;
	/* Pairs with code_runtime_range(), so that whoever finds the range finds the layout. */
	smp_store_release(&found->range, range);
}

static const struct nmt_code_range *code_runtime_range(const struct nmt_code_runtime *runtime)
{
	/* Pairs with code_map_note_runtime(). */
	return smp_load_acquire(&runtime->range);
}

bool nmt_code_map_find_runtimes(struct nmt_code_map *code)
{
	/* Pairs with the release in nmt_binary_set_table(). */
	const u32 loaded = smp_load_acquire(&nmt_runtimes_loaded);
	u32 i, j;

	/* Pairs with the release below. */
	if (smp_load_acquire(&code->searched_at) != loaded) {
		for (i = 0; i < code->leaf_count; i++)
			for (j = 0; j < code->leaves[i]->count; j++)
				if (code->leaves[i]->ranges[j].kind == NMT_CODE_BINARY)
					code_map_note_runtime(code, &code->leaves[i]->ranges[j]);
		/* The ranges come first, for a walk that skips the search. */
		smp_store_release(&code->searched_at, loaded);
	}
	if (code_runtime_range(&code->python) || code_runtime_range(&code->hotspot))
		return true;
	WRITE_ONCE(code->plain_at, loaded);
	return false;
}

/* A word that is no pointer is not worth the cost of a read that fails. */
static bool peek_pointer(u64 address, u64 *pointer)
{
	return nmt_peek_value(*pointer, address) && *pointer >= LOWEST_ADDRESS && !(*pointer % 8) &&
	       nmt_arch_untagged(*pointer) < nmt_peek_limit();
}

/* Returns the calling thread's record if slot @number has it, and otherwise 0. */
static u64 slot_record(const struct thread_search *search, unsigned int number)
{
	const struct nmt_runtime *runtime = search->binary->runtime;
	const struct nmt_thread_slots *slots = &runtime->slots[(number - 1) / NMT_MAX_THREAD_SLOTS];
	const unsigned int index = (number - 1) % NMT_MAX_THREAD_SLOTS;
	u64 base = search->thread_pointer, record, owner;

	if (slots->pointer && !peek_pointer(base + slots->pointer, &base))
		return 0;
	if (!peek_pointer(base + slots->first + (u64)index * slots->stride, &record))
		return 0;
	if (search->binary->runtime_kind == NMT_RUNTIME_PYTHON)
		owner = record + runtime->python.state_thread;
	else if (peek_pointer(record + runtime->hotspot.thread_os, &owner))
		owner += runtime->hotspot.os_thread;
	else
		return 0;
	if (!nmt_peek_value(owner, owner))
		return 0;
	return nmt_arch_is_thread(owner, search->thread_pointer) ? record : 0;
}

/* Returns the first two slots that have the thread's record, or 0. */
static noinline u32 slots_search(const struct thread_search *search)
{
	const struct nmt_runtime *runtime = search->binary->runtime;
	unsigned int i, j;
	u32 found = 0;

	for (i = 0; i < ARRAY_SIZE(runtime->slots); i++) {
		for (j = 0; j < runtime->slots[i].count; j++) {
			const u32 number = i * NMT_MAX_THREAD_SLOTS + j + 1;

			if (!slot_record(search, number))
				continue;
			if (found)
				return found | number << SLOT_BITS;
			found = number;
		}
	}
	return found;
}

static u64 slots_record(const struct thread_search *search, u32 slots)
{
	u64 record = 0;

	for (; slots && !record; slots >>= SLOT_BITS)
		record = slot_record(search, slots % BIT(SLOT_BITS));
	return record;
}

/* Returns 0 if the runtime does not know the calling thread. */
static u64 runtime_find_thread(struct nmt_workspace *workspace, struct nmt_code_runtime *runtime,
			       const struct nmt_binary *binary, u64 thread_pointer)
{
	const struct thread_search search = { binary, thread_pointer };
	u32 slots = READ_ONCE(runtime->slots);
	const u64 record = slots_record(&search, slots);

	if (record || (slots && ++workspace->failed_searches % SEARCH_EVERY))
		return record;
	slots = slots_search(&search);
	if (slots)
		WRITE_ONCE(runtime->slots, slots);
	return slots_record(&search, slots);
}

static struct nmt_jvm jvm_of_range(struct nmt_workspace *workspace,
				   const struct nmt_code_range *range)
{
	return (struct nmt_jvm){ workspace, &nmt_binary_at(range->slot)->runtime->hotspot,
				 -range->bias };
}

void nmt_runtimes_read(struct nmt_workspace *workspace, struct nmt_code_map *code,
		       const struct nmt_regs *regs, u64 thread_pointer)
{
	const struct nmt_code_range *range;
	u64 thread;

	if (regs->word != sizeof(u64))
		return;
	range = code_runtime_range(&code->python);
	if (range) {
		const struct nmt_binary *binary = nmt_binary_at(range->slot);

		thread = runtime_find_thread(workspace, &code->python, binary, thread_pointer);
		if (thread)
			nmt_python_read(workspace, &binary->runtime->python, thread);
	}
	range = code_runtime_range(&code->hotspot);
	if (range) {
		const struct nmt_jvm jvm = jvm_of_range(workspace, range);

		thread = runtime_find_thread(workspace, &code->hotspot, nmt_binary_at(range->slot),
					     thread_pointer);
		if (thread)
			workspace->may_be_in_java = nmt_hotspot_read(&jvm, thread, regs);
	}
}

/* Each runtime's groups are in order, but one may have called the other. */
static void groups_interleave(struct nmt_groups *groups)
{
	unsigned int i, j;

	for (i = 1; i < groups->count; i++)
		for (j = i; j && groups->all[j].address < groups->all[j - 1].address; j--)
			swap(groups->all[j], groups->all[j - 1]);
}

void nmt_runtimes_walk(struct nmt_workspace *workspace, struct nmt_trace *trace,
		       struct nmt_walk *walk, const struct nmt_code_map *code,
		       struct nmt_rule_cache *cache)
{
	struct nmt_groups *groups = workspace->groups;

	/* Only the native walk can say whether the thread stands in Java code, or in a call from it. */
	if (workspace->may_be_in_java) {
		const struct nmt_jvm jvm =
			jvm_of_range(workspace, code_runtime_range(&code->hotspot));
		const struct nmt_regs first = walk->regs;

		if (nmt_walk_to_generated(trace, walk, code, cache, groups))
			nmt_hotspot_read_from(&jvm, &walk->regs);
		else if (!groups->count)
			return;
		walk->regs = first;
		trace->head.all = 0;
	}
	if (groups->code_size && code_runtime_range(&code->python))
		groups_interleave(groups);
	workspace->placed = nmt_walk_mixed(trace, walk, code, cache, groups, workspace->lines);
}
