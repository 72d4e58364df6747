/* SPDX-License-Identifier: GPL-2.0 */
/* The live malloc blocks, custom blocks and arenas of a ledger. */
#ifndef NMT_LEDGER_BLOCKS_H
#define NMT_LEDGER_BLOCKS_H

#include "compat/env.h"

struct nmt_ledger;
struct nmt_site;

#define NMT_BLOCK_KINDS (NMT_BLOCK_ARENA + 1)
/* The length and the weight of a block are below this. */
#define NMT_BLOCK_LIMIT BIT_ULL(48)

/*
 * A custom block or an arena may lie inside a malloc block, which is then its *outer* block. An
 * outer block is left out of the figures while it has inner ones, so that no byte counts twice.
 */
struct nmt_block {
	struct rb_node node;
	u64 address, length;
	u64 weight, count; /* the bytes and the blocks that it stands for */
	u64 sequence, time;
	u64 outer; /* the sequence number of its outer block, or 0 */
	struct nmt_site *site;
	u32 inner_count;
	s32 tid;
	s32 resizer; /* the thread that is inside realloc with it, or 0 */
	u8 kind, tag;
};

struct nmt_blocks {
	struct rb_root trees[NMT_BLOCK_KINDS];
	u64 weight; /* of all blocks, which bounds every sum of them */
};

/*
 * Records a copy of @draft, in place of any block of its kind at that address. The caller sets the
 * address, length, weight, time, site (whose user this takes over), tid, kind and tag. It needs
 * NMT_NEED_BLOCKS. Returns true if it has replaced a block that was not being resized.
 */
bool nmt_block_add(struct nmt_ledger *ledger, const struct nmt_block *draft);
void nmt_block_free(struct nmt_ledger *ledger, u8 kind, u64 address);
/*
 * realloc gives a block up at some moment that nobody sees, and only if it succeeds. So the block
 * is marked first. Another thread that is then given the address replaces it, mark and all, and the
 * end of the resize removes the block only if it still has the mark.
 */
void nmt_block_begin_resize(struct nmt_ledger *ledger, u8 kind, u64 address, s32 tid);
void nmt_block_end_resize(struct nmt_ledger *ledger, u8 kind, u64 address, s32 tid, bool gone);
/* Returns the innermost block that holds @address, or NULL. */
const struct nmt_block *nmt_block_find(struct nmt_ledger *ledger, u64 address);
/* Frees a block but leaves its bytes in the figures. Returns false if there was none. */
bool nmt_blocks_forget_one(struct nmt_ledger *ledger);

#endif /* NMT_LEDGER_BLOCKS_H */
