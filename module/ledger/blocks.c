// SPDX-License-Identifier: GPL-2.0
/* Blocks by address, and the figures that they are charged to. */
#include "base/rbtree.h"
#include "charge.h"

/* A process can claim any sizes, and no sum of them may wrap, even as a signed number. */
#define MAX_TOTAL_WEIGHT BIT_ULL(62)

static struct nmt_block *block_of_node(const struct rb_node *node)
{
	return node ? rb_entry(node, struct nmt_block, node) : NULL;
}

static bool block_is_above(const struct rb_node *node, const void *address)
{
	return rb_entry(node, struct nmt_block, node)->address > *(const u64 *)address;
}

static int block_compare(const void *key, const struct rb_node *node)
{
	const u64 wanted = *(const u64 *)key,
		  found = rb_entry(node, struct nmt_block, node)->address;

	if (wanted == found)
		return 0;
	return wanted < found ? -1 : 1;
}

static struct nmt_block *block_at(struct nmt_ledger *ledger, u8 kind, u64 address)
{
	nmt_ledger_assert_locked(ledger);
	return block_of_node(rb_find(&address, &ledger->blocks.trees[kind], block_compare));
}

static struct nmt_block *block_around(struct nmt_ledger *ledger, u8 kind, u64 address)
{
	struct nmt_block *block = block_of_node(
		nmt_rb_last_up_to(&ledger->blocks.trees[kind], &address, block_is_above));

	return block && address - block->address < (block->length ?: 1) ? block : NULL;
}

/* @sign is 1 to charge the block, and -1 to uncharge it. */
static __always_inline void block_charge(struct nmt_ledger *ledger, const struct nmt_block *block,
					 s64 sign)
{
	struct nmt_tag *tag = nmt_tag_at(&ledger->tags, block->tag);
	const s64 bytes = sign * (s64)block->weight;

	if (unlikely(block->kind == NMT_BLOCK_ARENA)) {
		nmt_figure_add(&tag->arena_bytes, bytes);
		nmt_figure_add(&tag->arenas, sign);
		return;
	}
	nmt_ledger_charge(ledger, block->site, NMT_MALLOC, bytes);
	nmt_ledger_charge(ledger, block->site, NMT_BLOCK_COUNT, sign * (s64)block->count);
	nmt_figure_add(&tag->malloc, bytes);
}

static void block_enter_outer(struct nmt_ledger *ledger, struct nmt_block *inner)
{
	struct nmt_block *outer = block_around(ledger, NMT_BLOCK_MALLOC, inner->address);

	if (!outer)
		return;
	inner->outer = outer->sequence;
	if (!outer->inner_count++)
		block_charge(ledger, outer, -1);
}

static void block_leave_outer(struct nmt_ledger *ledger, const struct nmt_block *inner)
{
	struct nmt_block *outer = block_around(ledger, NMT_BLOCK_MALLOC, inner->address);

	if (outer && outer->sequence == inner->outer && !--outer->inner_count)
		block_charge(ledger, outer, 1);
}

static void block_forget(struct nmt_ledger *ledger, struct nmt_block *block)
{
	rb_erase(&block->node, &ledger->blocks.trees[block->kind]);
	ledger->blocks.weight -= block->weight;
	nmt_site_put(ledger, block->site);
	nmt_stock_return(&ledger->stock, NMT_ITEM_BLOCK, block);
}

static void block_remove(struct nmt_ledger *ledger, struct nmt_block *block)
{
	if (likely(!block->inner_count))
		block_charge(ledger, block, -1);
	if (unlikely(block->outer))
		block_leave_outer(ledger, block);
	block_forget(ledger, block);
}

/* Returns where a block at @address goes in the tree, after removing the one that may be there. */
static struct rb_node **block_clear_place(struct nmt_ledger *ledger, u8 kind, u64 address,
					  struct rb_node **parent, bool *replaced)
{
	struct rb_node **root = &ledger->blocks.trees[kind].rb_node, **slot = root;

	for (*parent = NULL; *slot;) {
		struct nmt_block *block = block_of_node(*slot);

		if (unlikely(block->address == address)) {
			*replaced = !block->resizer;
			block_remove(ledger, block);
			*parent = NULL;
			slot = root;
		} else {
			*parent = *slot;
			slot = block->address > address ? &block->node.rb_left :
							  &block->node.rb_right;
		}
	}
	return slot;
}

bool nmt_block_add(struct nmt_ledger *ledger, const struct nmt_block *draft)
{
	struct rb_node *parent, **slot;
	struct nmt_block *block;
	bool replaced = false;

	nmt_ledger_assert_locked(ledger);
	slot = block_clear_place(ledger, draft->kind, draft->address, &parent, &replaced);
	ledger->sequence++;
	ledger->peaks.event_time = draft->time;
	if (unlikely(ledger->blocks.weight + draft->weight > MAX_TOTAL_WEIGHT))
		goto refuse;
	block = nmt_stock_take(&ledger->stock, NMT_ITEM_BLOCK);
	if (unlikely(!block)) {
		ledger->degraded |= NMT_DEGRADED_MEMORY;
		goto refuse;
	}
	*block = *draft;
	block->sequence = ledger->sequence;
	block->count = 1;
	if (block->weight > block->length && block->length)
		block->count = (block->weight + block->length / 2) / block->length;
	rb_link_node(&block->node, parent, slot);
	rb_insert_color(&block->node, &ledger->blocks.trees[block->kind]);
	ledger->blocks.weight += block->weight;
	if (unlikely(block->kind != NMT_BLOCK_MALLOC))
		block_enter_outer(ledger, block);
	block_charge(ledger, block, 1);
	return replaced;

refuse:
	ledger->degraded |= NMT_DEGRADED_BLOCKS;
	nmt_site_put(ledger, draft->site);
	return replaced;
}

void nmt_block_free(struct nmt_ledger *ledger, u8 kind, u64 address)
{
	struct nmt_block *block = block_at(ledger, kind, address);

	if (block) {
		ledger->sequence++;
		block_remove(ledger, block);
	}
}

void nmt_block_begin_resize(struct nmt_ledger *ledger, u8 kind, u64 address, s32 tid)
{
	struct nmt_block *block = block_at(ledger, kind, address);

	if (block) {
		ledger->sequence++;
		block->resizer = tid;
	}
}

void nmt_block_end_resize(struct nmt_ledger *ledger, u8 kind, u64 address, s32 tid, bool gone)
{
	struct nmt_block *block = block_at(ledger, kind, address);

	if (!block || block->resizer != tid)
		return;
	block->resizer = 0;
	if (gone)
		block_remove(ledger, block);
}

const struct nmt_block *nmt_block_find(struct nmt_ledger *ledger, u64 address)
{
	static const u8 innermost_first[] = { NMT_BLOCK_CUSTOM, NMT_BLOCK_ARENA, NMT_BLOCK_MALLOC };
	const struct nmt_block *block = NULL;
	unsigned int i;

	nmt_ledger_assert_locked(ledger);
	for (i = 0; i < ARRAY_SIZE(innermost_first) && !block; i++)
		block = block_around(ledger, innermost_first[i], address);
	return block;
}

bool nmt_blocks_forget_one(struct nmt_ledger *ledger)
{
	unsigned int kind;

	nmt_ledger_assert_locked(ledger);
	for (kind = 0; kind < NMT_BLOCK_KINDS; kind++) {
		struct nmt_block *block = block_of_node(rb_first(&ledger->blocks.trees[kind]));

		if (block) {
			block_forget(ledger, block);
			return true;
		}
	}
	return false;
}
