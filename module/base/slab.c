// SPDX-License-Identifier: GPL-2.0
/*
 * A hook cannot sleep, and on PREEMPT_RT it sometimes cannot call the allocator at all. So memory
 * comes from the allocator without waiting, or else from a reserve that a worker keeps full. Freed
 * memory goes on a list, which that worker or the next allocation hands back to the kernel.
 */
#include <linux/llist.h>
#include <linux/slab.h>

#include "slab.h"
#include "work.h"

#define GFP_PATIENT (GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN)
#define FLUSH_BATCH 64
/* Waking the worker for each free would cost more than all the rest of an event. */
#define FLUSH_DELAY (HZ / 50)

/* What an object holds between nmt_slab_free() and its return to the kernel. */
struct freed_object {
	struct llist_node node;
	struct nmt_cache *cache;
};

static_assert(sizeof(struct freed_object) == NMT_SLAB_MIN);

/* The reserves for objects whose size varies. They follow kmalloc()'s sizes, as the accounts do. */
static struct nmt_cache byte_reserves[] = {
	{ .size = 32, .reserve_size = 32 },   { .size = 64, .reserve_size = 32 },
	{ .size = 128, .reserve_size = 32 },  { .size = 256, .reserve_size = 32 },
	{ .size = 512, .reserve_size = 32 },  { .size = 1024, .reserve_size = 32 },
	{ .size = 2048, .reserve_size = 16 }, { .size = 4096, .reserve_size = 16 },
};

bool nmt_unhooking;

static struct nmt_cache *const *typed_caches;
static DEFINE_RAW_SPINLOCK(reserve_lock);
static LLIST_HEAD(freed);
static DEFINE_RAW_SPINLOCK(flush_lock); /* llist_del_first() allows one caller at a time */

static void slab_work_fn(struct work_struct *work);
static DECLARE_WORK(refill_work, slab_work_fn);
static DECLARE_DELAYED_WORK(late_flush_work, slab_work_fn);

static void slab_give_back(const struct nmt_cache *cache, void *memory)
{
	if (cache && cache->slab)
		kmem_cache_free(cache->slab, memory);
	else
		kfree(memory);
}

/* Gives back one batch, so that a caller who is preempted holds up no more than that. */
static void slab_flush_batch(void)
{
	struct nmt_spares batch = {};
	struct freed_object *object;
	struct llist_node *node;

	raw_spin_lock(&flush_lock);
	while (batch.count < FLUSH_BATCH && (node = llist_del_first(&freed)))
		nmt_spares_push(&batch, node);
	raw_spin_unlock(&flush_lock);
	while ((object = nmt_spares_pop(&batch)))
		slab_give_back(object->cache, object);
}

void nmt_slab_flush(void)
{
	while (!llist_empty(&freed)) {
		slab_flush_batch();
		cond_resched();
	}
}

void nmt_slab_free(struct nmt_cache *cache, void *memory)
{
	struct freed_object *object = memory;

	object->cache = cache;
	llist_add(&object->node, &freed);
	if (!delayed_work_pending(&late_flush_work))
		queue_delayed_work(nmt_workqueue, &late_flush_work, FLUSH_DELAY);
}

static void reserve_fill(struct nmt_cache *cache)
{
	while (READ_ONCE(cache->reserve.count) < cache->reserve_size) {
		void *memory = cache->slab ? kmem_cache_alloc(cache->slab, GFP_PATIENT) :
					     kmalloc(cache->size, GFP_PATIENT);

		if (!memory)
			return;
		raw_spin_lock(&reserve_lock);
		nmt_spares_push(&cache->reserve, memory);
		raw_spin_unlock(&reserve_lock);
		cond_resched();
	}
}

static void *reserve_take(struct nmt_cache *cache)
{
	void *memory;

	raw_spin_lock(&reserve_lock);
	memory = nmt_spares_pop(&cache->reserve);
	raw_spin_unlock(&reserve_lock);
	queue_work(nmt_workqueue, &refill_work);
	return memory;
}

static void reserve_empty(struct nmt_cache *cache)
{
	while (cache->reserve.count)
		slab_give_back(cache, nmt_spares_pop(&cache->reserve));
}

static void slab_for_each_cache(void (*visit)(struct nmt_cache *cache))
{
	unsigned int i;

	for (i = 0; typed_caches[i]; i++)
		visit(typed_caches[i]);
	for (i = 0; i < ARRAY_SIZE(byte_reserves); i++)
		visit(&byte_reserves[i]);
}

static void slab_work_fn(struct work_struct *work)
{
	slab_for_each_cache(reserve_fill);
	nmt_slab_flush();
}

/* Returns the flags to allocate with. Each allocation frees a batch, in case the worker starves. */
static gfp_t slab_prepare(unsigned int how)
{
	if (unlikely(!llist_empty(&freed)))
		slab_flush_batch();
	return how & NMT_ALLOC_SLEEP ? GFP_PATIENT : GFP_NOWAIT | __GFP_NOWARN;
}

void *nmt_slab_alloc(struct nmt_cache *cache, unsigned int how)
{
	void *memory = NULL;

	if (nmt_may_lock(how))
		memory = kmem_cache_alloc(cache->slab, slab_prepare(how));
	return memory || how & NMT_ALLOC_SLEEP ? memory : reserve_take(cache);
}

void *nmt_slab_alloc_bytes(size_t size, unsigned int how)
{
	unsigned int i;

	WARN_ON_ONCE(size > PAGE_SIZE && !(how & NMT_ALLOC_SLEEP));
	if (nmt_may_lock(how)) {
		void *memory = kmalloc(size, slab_prepare(how));

		/* These reserves serve every purpose, so a shortage leaves them to the map. */
		if (memory || how != NMT_FOR_MAP)
			return memory;
	}
	for (i = 0; i < ARRAY_SIZE(byte_reserves); i++)
		if (size <= byte_reserves[i].size)
			return reserve_take(&byte_reserves[i]);
	return NULL;
}

/* The kernel does not clear the objects of a cache that has a constructor. */
static void slab_leave_as_is(void *object)
{
}

static struct kmem_cache *slab_create(const struct nmt_cache *cache)
{
	if (cache->holds_user_copy)
		return kmem_cache_create_usercopy(cache->name, cache->size, 0, 0, 0, cache->size,
						  slab_leave_as_is);
	return kmem_cache_create(cache->name, cache->size, 0, 0, NULL);
}

static void slab_destroy_cache(struct nmt_cache *cache)
{
	reserve_empty(cache);
	kmem_cache_destroy(cache->slab);
}

int nmt_slab_init(struct nmt_cache *const *caches)
{
	for (typed_caches = caches; *caches; caches++) {
		struct nmt_cache *cache = *caches;

		cache->slab = slab_create(cache);
		if (!cache->slab) {
			slab_for_each_cache(slab_destroy_cache);
			return -ENOMEM;
		}
	}
	queue_work(nmt_workqueue, &refill_work);
	return 0;
}

void nmt_slab_exit(void)
{
	cancel_work_sync(&refill_work);
	cancel_delayed_work_sync(&late_flush_work);
	nmt_slab_flush();
	slab_for_each_cache(slab_destroy_cache);
}
