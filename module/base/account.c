// SPDX-License-Identifier: GPL-2.0
/* Counting the tracker's memory, and keeping it within the limits. */
#include <linux/percpu_counter.h>
#include <linux/slab.h>

#include "account.h"
#include "params.h"
#include "slab.h"

#define COUNTER_BATCH 32768

/* How much of each limit a purpose may use, in 64ths. */
static const u8 purpose_shares[] = {
	[NMT_FOR_IDLE] = 32, [NMT_FOR_BLOCKS] = 40,  [NMT_FOR_DETAIL] = 48,
	[NMT_FOR_MAP] = 63,  [NMT_FOR_RECORDS] = 64,
};

struct nmt_cache nmt_account_cache = NMT_CACHE(nmt_account, 64);
struct nmt_cache nmt_budget_cache = NMT_CACHE(nmt_budget, 0);

static struct percpu_counter total_bytes;
static DEFINE_PER_CPU(long, allocations);

/* Whether @size more bytes are within the limits of the module, the budget and the process. */
static bool account_fits(const struct nmt_account *account, s64 size, unsigned int how)
{
	const enum nmt_purpose purpose = how & NMT_PURPOSE_MASK;
	const s64 total = nmt_limit_bytes(max_total);
	s64 share, budget;

	if (purpose == NMT_FOR_EXCHANGE)
		return true;
	share = purpose_shares[purpose];
	budget = min_t(s64, total / 8 * 5, READ_ONCE(account->budget->max_bytes));
	return (percpu_counter_read_positive(&total_bytes) + size) * 64 <= total * share &&
	       (atomic_long_read(&account->budget->bytes) + size) * 64 <= budget * share &&
	       (atomic_long_read(&account->bytes) + size) * 64 <=
		       nmt_limit_bytes(max_process) * share;
}

bool nmt_account_has_room(const struct nmt_account *account, enum nmt_purpose purpose)
{
	return account_fits(account, PAGE_SIZE, purpose);
}

int nmt_account_error(const struct nmt_account *account)
{
	struct nmt_budget budget = { .max_bytes = LONG_MAX };
	const struct nmt_account fresh = { .budget = &budget };

	return account_fits(account ?: &fresh, PAGE_SIZE, NMT_FOR_DETAIL) ? -ENOMEM : -ENOSPC;
}

static void totals_add(long bytes, long objects)
{
	percpu_counter_add_batch(&total_bytes, bytes, COUNTER_BATCH);
	this_cpu_add(allocations, objects);
}

static void object_release(struct nmt_cache *cache, void *memory, size_t size)
{
	totals_add(-size, -1);
	nmt_slab_free(cache, memory);
}

static void account_charge(struct nmt_account *account, size_t size)
{
	atomic_long_add(size, &account->bytes);
	atomic_long_add(size, &account->budget->bytes);
}

static void account_uncharge(struct nmt_account *account, size_t size)
{
	struct nmt_budget *budget = account->budget;

	if (atomic_long_sub_and_test(size, &account->bytes))
		object_release(&nmt_account_cache, account, sizeof(*account));
	if (atomic_long_sub_and_test(size, &budget->bytes))
		object_release(&nmt_budget_cache, budget, sizeof(*budget));
}

void nmt_account_move(struct nmt_account *from, struct nmt_account *to, size_t size)
{
	account_charge(to, size);
	account_uncharge(from, size);
}

void nmt_cache_fill(struct nmt_cache *cache, struct nmt_account *account, struct nmt_spares *spares,
		    unsigned int count, unsigned int how)
{
	size_t got;

	while (count && !account_fits(account, (s64)count * cache->size, how))
		count /= 2;
	for (got = 0; got < count; got++) {
		void *object = nmt_slab_alloc(cache, how);

		if (!object)
			break;
		nmt_spares_push(spares, object);
	}
	if (!got)
		return;
	account_charge(account, got * cache->size);
	totals_add(got * cache->size, got);
}

void *nmt_cache_alloc(struct nmt_cache *cache, struct nmt_account *account, unsigned int how)
{
	struct nmt_spares one = {};

	nmt_cache_fill(cache, account, &one, 1, how);
	return one.first;
}

void nmt_cache_free(struct nmt_cache *cache, struct nmt_account *account, void *object)
{
	object_release(cache, object, cache->size);
	account_uncharge(account, cache->size);
}

static size_t allocated_size(size_t size)
{
	return kmalloc_size_roundup(max(size, NMT_SLAB_MIN));
}

void *nmt_alloc(struct nmt_account *account, size_t size, unsigned int how)
{
	void *memory;

	size = allocated_size(size);
	memory = account_fits(account, size, how) ? nmt_slab_alloc_bytes(size, how) : NULL;
	if (memory) {
		account_charge(account, size);
		totals_add(size, 1);
	}
	return memory;
}

void nmt_free(struct nmt_account *account, void *memory, size_t size)
{
	size = allocated_size(size);
	object_release(NULL, memory, size);
	account_uncharge(account, size);
}

struct nmt_account *nmt_account_open(struct nmt_budget *budget, unsigned int how)
{
	struct nmt_account *account = nmt_slab_alloc(&nmt_account_cache, how);

	if (!account)
		return NULL;
	if (!budget) {
		budget = nmt_slab_alloc(&nmt_budget_cache, how);
		if (!budget) {
			nmt_slab_free(&nmt_account_cache, account);
			return NULL;
		}
		*budget = (struct nmt_budget){ .max_bytes = LONG_MAX, .cgroup_depth = INT_MAX };
		totals_add(sizeof(*budget), 1);
	}
	*account = (struct nmt_account){ .budget = budget };
	account_charge(account, sizeof(*account));
	totals_add(sizeof(*account), 1);
	return account;
}

void nmt_account_close(struct nmt_account *account)
{
	account_uncharge(account, sizeof(*account));
}

void *nmt_cache_alloc_with_account(struct nmt_cache *cache, struct nmt_budget *budget,
				   struct nmt_account **account, unsigned int how)
{
	void *object;

	*account = nmt_account_open(budget, how);
	if (!*account)
		return NULL;
	object = nmt_cache_alloc(cache, *account, how);
	nmt_account_close(*account);
	return object;
}

u64 nmt_accounts_bytes(void)
{
	return percpu_counter_sum_positive(&total_bytes);
}

u64 nmt_accounts_allocations(void)
{
	long sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu(allocations, cpu));
	return max(sum, 0L);
}

int nmt_accounts_init(void)
{
	return percpu_counter_init(&total_bytes, 0, GFP_KERNEL);
}

void nmt_accounts_exit(void)
{
	WARN(percpu_counter_sum(&total_bytes) || nmt_accounts_allocations(),
	     "nmt: %lld bytes in %llu allocations are left\n", percpu_counter_sum(&total_bytes),
	     nmt_accounts_allocations());
	percpu_counter_destroy(&total_bytes);
}
