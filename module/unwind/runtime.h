/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A *runtime* is a binary that runs another language: CPython or HotSpot. Its *layout* comes with its
 * table, and says where its records have their fields. The process controls those records, so every
 * read may fail and every loop has a bound. Nothing here sleeps or takes a page fault.
 */
#ifndef NMT_UNWIND_RUNTIME_H
#define NMT_UNWIND_RUNTIME_H

#include "walk.h"
#include "workspace.h"

/* Returns 0, -EOPNOTSUPP for a layout from a later release, or -EINVAL. */
int nmt_runtime_check(enum nmt_runtime_kind kind, const struct nmt_runtime *runtime);

bool nmt_code_map_find_runtimes(struct nmt_code_map *code);

/* This test is all that a process pays which has no runtime. */
static __always_inline bool nmt_code_map_has_runtime(struct nmt_code_map *code)
{
	return code && unlikely(READ_ONCE(code->plain_at) != READ_ONCE(nmt_runtimes_loaded)) &&
	       nmt_code_map_find_runtimes(code);
}

/* The first step of a mixed walk: fills the groups from the records of the calling thread. */
void nmt_runtimes_read(struct nmt_workspace *workspace, struct nmt_code_map *code,
		       const struct nmt_regs *regs, u64 thread_pointer);
/* The second step, which does what nmt_walk_live() does. The trace has the workspace's frames. */
void nmt_runtimes_walk(struct nmt_workspace *workspace, struct nmt_trace *trace,
		       struct nmt_walk *walk, const struct nmt_code_map *code,
		       struct nmt_rule_cache *cache);

#endif /* NMT_UNWIND_RUNTIME_H */
