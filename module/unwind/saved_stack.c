// SPDX-License-Identifier: GPL-2.0
/* Hashing, saving and reading the rest of a stack. */
#include "other_stack.h"
#include "saved_stack.h"

/* The hash looks at this many bytes in one go. They lie within a page. */
#define SCAN_BYTES 256

struct nmt_cache nmt_saved_stack_cache = NMT_CACHE(nmt_saved_stack, 16);
struct nmt_cache nmt_saved_chunk_cache = {
	.name = "nmt_saved_chunk",
	.size = NMT_SAVED_CHUNK,
	.reserve_size = 128,
	.holds_user_copy = true,
};

/* Code is mapped in whole pages of at least this size, and a stack points into few of them. */
#define CODE_PAGE_SHIFT 12
#define KNOWN_PAGES 32

struct stack_word {
	u64 address, value;
};

struct known_page {
	u64 number;
	u64 code; /* 0 for none; otherwise it tells which code */
};

struct rest_scan {
	const struct nmt_code_map *code;
	const struct nmt_jit_ranges *jit;
	u64 sp;
	u64 lowest, span; /* of all code */
	u8 word;
	struct known_page pages[KNOWN_PAGES];
};

/* Where the rest ends: at @top, or at the most that is saved. */
static u64 rest_end(const struct nmt_walk *walk, u64 top)
{
	const u64 sp = walk->regs.sp, most = NMT_SAVED_BYTES - NMT_RED_ZONE;

	if (sp - NMT_RED_ZONE >= nmt_peek_limit())
		return 0;
	return sp + (top > sp ? min(top - sp, most) : most);
}

static void scan_find_bounds(struct rest_scan *scan)
{
	const struct nmt_code_map *code = scan->code;
	u64 lowest = NMT_ADDRESS_MAX, end = 0;
	unsigned int i;

	if (code && code->leaf_count) {
		lowest = code->leaves[0]->ranges[0].start;
		end = code->leaves[code->leaf_count - 1]->end;
	}
	for (i = 0; nmt_jit_range_is_used(scan->jit, i); i++) {
		lowest = min_t(u64, lowest, READ_ONCE(scan->jit->ranges[i].start));
		end = max_t(u64, end, READ_ONCE(scan->jit->ranges[i].end));
	}
	scan->lowest = lowest;
	scan->span = end > lowest ? end - lowest : 0;
}

static noinline void scan_learn_page(const struct rest_scan *scan, struct known_page *page,
				     u64 value)
{
	const struct nmt_code_range *range = nmt_code_map_find(scan->code, value);

	page->number = value >> CODE_PAGE_SHIFT;
	/* Other code may have had this address before. */
	page->code = range ? nmt_code_range_frame(range, range->start) | 1 :
			     nmt_jit_ranges_cover(scan->jit, value, value + 1);
}

/* Returns @hash with the word at @address added, if its @value points into code. */
static __always_inline u64 scan_word(struct rest_scan *scan, u64 hash, u64 address, u64 value)
{
	const u64 number = value >> CODE_PAGE_SHIFT;
	struct known_page *page = scan->pages + number % KNOWN_PAGES;

	if (page->number != number)
		scan_learn_page(scan, page, value);
	return page->code ? nmt_hash_mix(hash + address - scan->sp, value + page->code) : hash;
}

/*
 * Lists the words of the piece at @address that lie between the lowest and the highest code, which
 * most do not. Returns the end of the list.
 */
static __always_inline struct stack_word *scan_sift(const struct rest_scan *scan, u64 address,
						    u8 word, struct stack_word *found)
{
	const u64 lowest = scan->lowest, span = scan->span;
	u64 offset, value;

	address = nmt_peek_confine(address, nmt_peek_limit());
	if (!nmt_peek_begin())
		return found;
#pragma GCC unroll 8
	for (offset = 0; offset < SCAN_BYTES; offset += 8) {
		nmt_peek_confined(value, address + offset, unreadable);
		if (word == 4) {
			if ((u32)value - lowest < span)
				*found++ = (struct stack_word){ address + offset, (u32)value };
			value >>= 32;
		}
		value = nmt_arch_code_address(value);
		if (unlikely(value - lowest < span))
			*found++ = (struct stack_word){ address + offset + 8 - word, value };
	}
unreadable:
	nmt_peek_end();
	return found;
}

/* Adds the piece at @address to @hash, as far as it lies between the stack pointer and @end. */
static noinline u64 scan_piece(struct rest_scan *scan, u64 hash, u64 address, u64 end)
{
	struct stack_word near[SCAN_BYTES / 4] __uninitialized;
	const struct stack_word *word = near, *last;

	last = scan->word == 8 ? scan_sift(scan, address, 8, near) :
				 scan_sift(scan, address, 4, near);
	while (word < last && word->address < scan->sp)
		word++;
	while (word < last && last[-1].address >= end)
		last--;
	for (; word < last; word++)
		hash = scan_word(scan, hash, word->address, word->value);
	return hash;
}

u64 nmt_stack_rest_hash(const struct nmt_walk *walk, u64 top, const struct nmt_code_map *code,
			const struct nmt_jit_ranges *jit)
{
	struct rest_scan scan = {
		.code = code,
		.jit = jit,
		.sp = walk->regs.sp,
		.word = walk->regs.word,
	};
	const u64 end = rest_end(walk, top);
	struct nmt_other_stack other;
	u64 address, hash = 0;
	unsigned int i;

	scan_find_bounds(&scan);
	for (address = scan.sp - scan.sp % SCAN_BYTES; address < end; address += SCAN_BYTES)
		hash = scan_piece(&scan, hash, address, end);
	if (nmt_arch_link(&walk->regs))
		hash = scan_word(&scan, hash, scan.sp - 1, nmt_arch_link(&walk->regs));
	for (i = 0; i < walk->uretprobe_count; i++)
		hash = scan_word(&scan, hash, walk->uretprobes[i].slot,
				 walk->uretprobes[i].address);
	if (!nmt_other_stack_is_detached(&walk->regs, &other))
		return hash + nmt_other_stack_find(&walk->regs, end, code).hash;
	scan.sp = other.start;
	for (address = scan.sp - scan.sp % SCAN_BYTES; address < other.end; address += SCAN_BYTES)
		hash = scan_piece(&scan, hash, address, other.end);
	return hash;
}

static u64 saved_chunk_address(const struct nmt_saved_stack *saved, size_t index)
{
	return saved->start - saved->start % NMT_SAVED_CHUNK + index * NMT_SAVED_CHUNK;
}

static bool saved_stack_read(const struct nmt_stack_reader *reader, u64 address, u8 size,
			     u64 *value)
{
	const struct nmt_saved_stack *saved = container_of(reader, struct nmt_saved_stack, reader);
	const u8 *chunk;

	*value = 0;
	if (saved->other && (address < saved->start || address >= saved->end))
		saved = saved->other;
	if (address < saved->start || address >= saved->end || address % size)
		return false;
	chunk = saved->chunks[(address - saved_chunk_address(saved, 0)) / NMT_SAVED_CHUNK];
	if (chunk)
		memcpy(value, chunk + address % NMT_SAVED_CHUNK, size);
	return chunk;
}

static void saved_stack_free_copy(struct nmt_saved_stack *saved)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(saved->chunks); i++)
		if (saved->chunks[i])
			nmt_cache_free(&nmt_saved_chunk_cache, saved->account, saved->chunks[i]);
	nmt_cache_free(&nmt_saved_stack_cache, saved->account, saved);
}

/* Copies the memory from @start to @end, which are at most NMT_SAVED_BYTES apart. */
static struct nmt_saved_stack *saved_stack_copy(struct nmt_account *account, u64 start, u64 end)
{
	struct nmt_saved_stack *saved;
	size_t i;

	saved = nmt_cache_alloc(&nmt_saved_stack_cache, account, NMT_FOR_DETAIL);
	if (!saved)
		return NULL;
	*saved = (struct nmt_saved_stack){ .account = account, .start = start, .end = end };
	for (i = 0; i < ARRAY_SIZE(saved->chunks) && saved_chunk_address(saved, i) < saved->end;
	     i++) {
		u8 *chunk = nmt_cache_alloc(&nmt_saved_chunk_cache, account, NMT_FOR_DETAIL);

		if (!chunk) {
			saved_stack_free_copy(saved);
			return NULL;
		}
		if (nmt_peek_bytes(chunk, saved_chunk_address(saved, i), NMT_SAVED_CHUNK))
			saved->chunks[i] = chunk;
		else
			nmt_cache_free(&nmt_saved_chunk_cache, account, chunk);
	}
	return saved;
}

struct nmt_saved_stack *nmt_saved_stack_new(struct nmt_account *account,
					    const struct nmt_walk *walk, u64 top,
					    struct nmt_code_map *code)
{
	struct nmt_saved_stack *saved =
		saved_stack_copy(account, walk->regs.sp - NMT_RED_ZONE, rest_end(walk, top));
	struct nmt_other_stack other;

	if (!saved)
		return NULL;
	saved->reader.read = saved_stack_read;
	saved->code = nmt_code_map_get(code);
	saved->jit = *walk->jit;
	saved->walk = *walk;
	saved->walk.jit = &saved->jit;
	nmt_arch_settle(&saved->walk.regs);
	if (!nmt_other_stack_is_detached(&walk->regs, &other))
		other = nmt_other_stack_find(&walk->regs, saved->end, code);
	/* Without memory for it, the walk will be cut where it changes stacks. */
	if (other.end)
		saved->other = saved_stack_copy(account, other.start, other.end);
	return saved;
}

bool nmt_saved_stack_add_groups(struct nmt_saved_stack *saved, const struct nmt_groups *groups,
				unsigned int placed, unsigned int depth)
{
	const unsigned int count = groups->count - placed;
	struct nmt_groups *left = nmt_alloc(saved->account, nmt_groups_size(count), NMT_FOR_DETAIL);
	unsigned int i;

	if (!left)
		return false;
	memcpy(left, groups, nmt_groups_size(0));
	left->count = count;
	left->frames = 0;
	for (i = count; i--;) {
		left->all[i] = groups->all[placed + i];
		left->frames += left->all[i].count;
		left->all[i].first = depth - left->frames;
	}
	saved->groups = left;
	return true;
}

void nmt_saved_stack_free(struct nmt_saved_stack *saved)
{
	if (!saved)
		return;
	if (saved->other)
		saved_stack_free_copy(saved->other);
	if (saved->groups)
		nmt_free(saved->account, saved->groups, nmt_groups_size(saved->groups->count));
	nmt_code_map_put(saved->code);
	saved_stack_free_copy(saved);
}
