// SPDX-License-Identifier: GPL-2.0
/* Threads by id and by stack. */
#include "base/rbtree.h"
#include "ledger.h"

/* Up to this many, ended threads stay even without a stack, so that their regions have a name. */
#define KEEP_NAMES 256
#define PRUNE_STEPS 4

struct thread_place {
	u64 stack;
	s32 tid;
};

static struct nmt_thread *thread_by_tid(const struct rb_node *node)
{
	return rb_entry(node, struct nmt_thread, by_tid);
}

static struct nmt_thread *thread_by_stack(const struct rb_node *node)
{
	return rb_entry(node, struct nmt_thread, by_stack);
}

static int thread_compare_tid(const void *tid, const struct rb_node *node)
{
	return *(const s32 *)tid - thread_by_tid(node)->tid;
}

static bool thread_tid_is_less(struct rb_node *a, const struct rb_node *b)
{
	return thread_by_tid(a)->tid < thread_by_tid(b)->tid;
}

static bool thread_is_after(const struct rb_node *node, const void *key)
{
	const struct nmt_thread *thread = thread_by_stack(node);
	const struct thread_place *place = key;

	return thread->stack > place->stack ||
	       (thread->stack == place->stack && thread->tid > place->tid);
}

static bool thread_stack_is_less(struct rb_node *a, const struct rb_node *b)
{
	const struct thread_place place = { thread_by_stack(a)->stack, thread_by_stack(a)->tid };

	return thread_is_after(b, &place);
}

struct nmt_thread *nmt_thread_find(const struct nmt_threads *threads, s32 tid)
{
	const struct rb_node *node = rb_find(&tid, &threads->by_tid, thread_compare_tid);

	return node ? thread_by_tid(node) : NULL;
}

struct nmt_thread *nmt_threads_next(const struct nmt_threads *threads, u64 stack, s32 tid)
{
	const struct thread_place place = { stack, tid };
	const struct rb_node *node =
		nmt_rb_first_after(&threads->by_stack, &place, thread_is_after);

	return node ? thread_by_stack(node) : NULL;
}

void nmt_thread_end(struct nmt_ledger *ledger, struct nmt_thread *thread)
{
	nmt_ledger_assert_locked(ledger);
	nmt_site_put(ledger, thread->call.site);
	rb_erase(&thread->by_tid, &ledger->threads.by_tid);
	thread->ended = true;
}

static void thread_free(struct nmt_ledger *ledger, struct nmt_thread *thread)
{
	if (!thread->ended)
		nmt_thread_end(ledger, thread);
	rb_erase(&thread->by_stack, &ledger->threads.by_stack);
	ledger->threads.count--;
	nmt_stock_return(&ledger->stock, NMT_ITEM_THREAD, thread);
}

static bool thread_stack_is_gone(const struct nmt_ledger *ledger, const struct nmt_thread *thread)
{
	const struct nmt_region *region = nmt_regions_find(&ledger->regions, thread->stack - 1);
	const struct nmt_record *oldest = ledger->staging.first;

	/* The regions do not know yet about a stack whose mapping is still staged or unread. */
	if ((oldest && oldest->sequence <= thread->sequence) ||
	    thread->stack > ledger->trust.imported_to)
		return false;
	return !region || region->start >= thread->stack ||
	       (!(region->reservation & NMT_RESERVATION_IMPORTED) &&
		region->reservation > thread->sequence);
}

/* Looks at a few threads for each new one, so that ended ones are freed faster than they come. */
static void threads_prune(struct nmt_ledger *ledger)
{
	struct nmt_threads *threads = &ledger->threads;
	unsigned int i;

	for (i = 0; i < PRUNE_STEPS; i++) {
		struct nmt_thread *thread = nmt_threads_next(threads, threads->pruned_to, 0);

		threads->pruned_to = thread ? thread->stack + 1 : 0;
		if (thread && thread->ended && thread_stack_is_gone(ledger, thread))
			thread_free(ledger, thread);
	}
}

struct nmt_thread *nmt_thread_add(struct nmt_ledger *ledger, s32 tid, u64 stack,
				  const char name[NMT_NAME_SIZE])
{
	struct nmt_threads *threads = &ledger->threads;
	struct nmt_thread *thread = nmt_thread_find(threads, tid);
	const u32 limit = nmt_limit(max_threads);

	nmt_ledger_assert_locked(ledger);
	if (thread)
		return thread;
	/* C libraries give the stack of an ended thread to a new one. */
	thread = nmt_threads_next(threads, stack, 0);
	if (thread && thread->stack == stack && thread->ended)
		thread_free(ledger, thread);
	if (threads->count >= min_t(u32, KEEP_NAMES, limit / 2))
		threads_prune(ledger);
	thread = threads->count < limit ? nmt_stock_take(&ledger->stock, NMT_ITEM_THREAD) : NULL;
	if (!thread) {
		ledger->degraded |= NMT_DEGRADED_THREADS;
		return NULL;
	}
	*thread = (struct nmt_thread){ .stack = stack, .sequence = ledger->sequence, .tid = tid };
	memcpy(thread->name, name, NMT_NAME_SIZE - 1);
	rb_add(&thread->by_tid, &threads->by_tid, thread_tid_is_less);
	rb_add(&thread->by_stack, &threads->by_stack, thread_stack_is_less);
	threads->count++;
	return thread;
}

bool nmt_threads_drop_one(struct nmt_ledger *ledger)
{
	const struct rb_node *node = ledger->threads.by_stack.rb_node;

	nmt_ledger_assert_locked(ledger);
	if (node)
		thread_free(ledger, thread_by_stack(node));
	return node;
}
