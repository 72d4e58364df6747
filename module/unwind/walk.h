/* SPDX-License-Identifier: GPL-2.0 */
/* Walking a user stack by table: the calling task's, or one that was saved earlier. */
#ifndef NMT_UNWIND_WALK_H
#define NMT_UNWIND_WALK_H

#include "arch/unwind.h"
#include "base/stack.h"
#include "code_map.h"
#include "groups.h"
#include "jit_ranges.h"

#define NMT_URETPROBE_SLOTS 4
#define NMT_RULE_CACHE_SIZE 1024

/* A return address on the stack that a return probe has replaced with its own. */
struct nmt_uretprobe_slot {
	u64 slot;
	u64 address;
};

/* Where a walk stands. */
struct nmt_walk {
	struct nmt_regs regs;
	u64 first_sp; /* the stack pointer that the program started with */
	const struct nmt_jit_ranges *jit; /* where else code can be, besides the code map */
	u8 uretprobe_count;
	struct nmt_uretprobe_slot uretprobes[NMT_URETPROBE_SLOTS];
};

/* What a code map and a table say about one address. */
struct nmt_rule_entry {
	u64 key; /* the address, mixed with the code map's salt */
	u64 frame;
	struct nmt_rule rule;
	u8 kind; /* enum nmt_code_kind */
	u8 site_flags; /* NMT_SITE_FRAME_POINTER if @rule is a guess */
	bool is_junk; /* no call returns to the address */
} __aligned(32);

/* It starts as zeros, never needs flushing, and serves one walk at a time of any process. */
struct nmt_rule_cache {
	struct nmt_rule_entry entries[NMT_RULE_CACHE_SIZE];
};

/*
 * Walks the calling task's stack, and fills @trace, whose head must be zero. If that ends with
 * NMT_END_NO_TABLE, its last frame is in the binary that has no table, and @walk stands there.
 */
void nmt_walk_live(struct nmt_trace *trace, struct nmt_walk *walk, const struct nmt_code_map *code,
		   struct nmt_rule_cache *cache);
/*
 * Goes on with a walk that ended with NMT_END_NO_TABLE, in the memory that @reader has. @groups is
 * NULL, or has the runtimes' frames that are still to be placed, which lie in @lines.
 */
void nmt_walk_resume(struct nmt_trace *trace, struct nmt_walk *walk,
		     const struct nmt_code_map *code, const struct nmt_stack_reader *reader,
		     const struct nmt_groups *groups, const u64 *lines);

/*
 * Does what nmt_walk_live() does, and puts each of @groups in its place. However the native walk
 * ends, the trace has all their frames. Returns how many groups it had placed by then.
 */
unsigned int nmt_walk_mixed(struct nmt_trace *trace, struct nmt_walk *walk,
			    const struct nmt_code_map *code, struct nmt_rule_cache *cache,
			    const struct nmt_groups *groups, const u64 *lines);
/* Does what nmt_walk_live() does, unless it comes to @groups' own code. It then returns true. */
bool nmt_walk_to_generated(struct nmt_trace *trace, struct nmt_walk *walk,
			   const struct nmt_code_map *code, struct nmt_rule_cache *cache,
			   const struct nmt_groups *groups);

#endif /* NMT_UNWIND_WALK_H */
