/* SPDX-License-Identifier: GPL-2.0 */
/* The threads of a ledger: the live ones, and ended ones whose stacks may still be mapped. */
#ifndef NMT_LEDGER_THREADS_H
#define NMT_LEDGER_THREADS_H

#include "compat/env.h"

struct nmt_ledger;
struct nmt_site;

/* A probed allocator call that has not returned yet. */
struct nmt_call {
	struct nmt_site *site; /* NULL if its block is not to be recorded */
	u64 sp; /* at entry; 0 if there is no call */
	u64 length;
	u64 weight; /* the bytes that its block stands for */
	u64 pointer; /* the block being resized, or where the result goes */
	u8 kind; /* enum nmt_probe_kind */
};

struct nmt_thread {
	struct rb_node by_tid; /* while it lives */
	struct rb_node by_stack; /* by stack, then tid */
	u64 stack; /* a stack pointer that it has had; 0 for the stack that the program started on */
	u64 sequence; /* the ledger's when it was added */
	struct nmt_call call;
	char name[NMT_NAME_SIZE];
	s32 tid;
	u8 tag;
	bool ended;
};

struct nmt_threads {
	struct rb_root by_tid, by_stack;
	u64 pruned_to; /* how far the search for stacks that are gone has come */
	u32 count;
	bool tagged; /* some thread has set a tag */
};

/* Returns the live thread with @tid, or NULL. */
struct nmt_thread *nmt_thread_find(const struct nmt_threads *threads, s32 tid);

/* Returns the tag that a live thread has set, or 0. */
static inline u8 nmt_thread_tag(const struct nmt_threads *threads, s32 tid)
{
	const struct nmt_thread *thread =
		unlikely(threads->tagged) ? nmt_thread_find(threads, tid) : NULL;

	return thread ? thread->tag : 0;
}

/* Returns the thread, new or not, or NULL past a limit. It needs NMT_NEED_THREADS. */
struct nmt_thread *nmt_thread_add(struct nmt_ledger *ledger, s32 tid, u64 stack,
				  const char name[NMT_NAME_SIZE]);
void nmt_thread_end(struct nmt_ledger *ledger, struct nmt_thread *thread);
/* Returns the first thread after this stack and tid, or NULL. Start from zeros. */
struct nmt_thread *nmt_threads_next(const struct nmt_threads *threads, u64 stack, s32 tid);
/* Frees a thread. Returns false if there was none. */
bool nmt_threads_drop_one(struct nmt_ledger *ledger);

#endif /* NMT_LEDGER_THREADS_H */
