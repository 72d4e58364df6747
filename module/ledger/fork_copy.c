// SPDX-License-Identifier: GPL-2.0
/* Copying a parent's regions for its child. Sites travel as their stacks, which are shared. */
#include "fork_copy.h"
#include "ledger.h"

struct nmt_cache nmt_fork_copy_cache = NMT_CACHE(nmt_fork_copy, 32);

struct nmt_fork_copy *nmt_fork_copy_new(struct nmt_account *account)
{
	struct nmt_fork_copy *copy = nmt_cache_alloc(&nmt_fork_copy_cache, account, NMT_FOR_MAP);

	if (!copy)
		return NULL;
	*copy = (struct nmt_fork_copy){ .account = account };
	refcount_set(&copy->refs, 1);
	return copy;
}

struct nmt_fork_copy *nmt_fork_copy_get(struct nmt_fork_copy *copy)
{
	refcount_inc(&copy->refs);
	return copy;
}

static struct nmt_region *fork_copy_take_first(struct nmt_fork_copy *copy)
{
	struct nmt_region *region = copy->first;

	if (region)
		copy->first = region->next;
	return region;
}

/* Frees a region that the child will not adopt. Returns false if there was none. */
static bool fork_copy_discard_one(struct nmt_fork_copy *copy)
{
	struct nmt_region *region = fork_copy_take_first(copy);

	if (!region)
		return false;
	nmt_stack_put(region->reserver_stack);
	nmt_stack_put(region->protector_stack);
	nmt_name_put(region->path);
	nmt_cache_free(&nmt_item_caches[NMT_ITEM_REGION], copy->account, region);
	return true;
}

/*
 * Whichever side learns that the regions are not wanted discards them in bounded steps. Any that
 * are left here are from a copy that was lost, or finished, just as its child went.
 */
static void fork_copy_put(struct nmt_fork_copy *copy)
{
	if (!refcount_dec_and_test(&copy->refs))
		return;
	while (fork_copy_discard_one(copy))
		;
	nmt_cache_free(&nmt_fork_copy_cache, copy->account, copy);
}

static void fork_copy_hand_over(struct nmt_fork_copy *copy, bool damaged)
{
	copy->damaged = damaged;
	/* Pairs with fork_copy_is_ready(). */
	smp_store_release(&copy->ready, true);
}

static bool fork_copy_is_ready(const struct nmt_fork_copy *copy)
{
	/* Pairs with fork_copy_hand_over(): the list is the child's from here on. */
	return smp_load_acquire(&copy->ready);
}

void nmt_fork_copy_leave(struct nmt_fork_copy *copy, enum nmt_op op)
{
	if (op == NMT_OP_FORK && !copy->ready)
		fork_copy_hand_over(copy, true);
	fork_copy_put(copy);
}

void nmt_fork_copy_abandon(struct nmt_fork_copy *copy)
{
	WRITE_ONCE(copy->abandoned, true);
	while (fork_copy_is_ready(copy) && fork_copy_discard_one(copy))
		cond_resched();
	fork_copy_put(copy);
}

static struct nmt_stack *stack_of_site(struct nmt_site *site)
{
	return site ? nmt_stack_get(nmt_site_real(site)->stack) : NULL;
}

void nmt_fork_copy_fill_step(struct nmt_ledger *ledger, struct nmt_record *record)
{
	struct nmt_fork_copy *copy = record->fork_copy;
	const struct nmt_region *region;
	struct nmt_region *twin;

	nmt_ledger_assert_locked(ledger);
	if (READ_ONCE(copy->abandoned)) {
		/* A start of 0 would mean that the record had not begun. */
		record->start = fork_copy_discard_one(copy) ? 1 : record->end;
		return;
	}
	region = nmt_regions_find(&ledger->regions, record->start);
	twin = region ? nmt_stock_take(&ledger->stock, NMT_ITEM_REGION) : NULL;
	if (!twin) {
		fork_copy_hand_over(copy, region || nmt_trust_is_damaged(&ledger->trust));
		record->start = record->end;
		return;
	}
	*twin = *region;
	twin->reserver_stack = stack_of_site(region->reserver);
	twin->protector_stack = stack_of_site(region->protector);
	nmt_name_get(twin->path);
	twin->next = NULL;
	*(copy->first ? &copy->last->next : &copy->first) = twin;
	copy->last = twin;
	record->start = region->end;
}

bool nmt_fork_copy_adopt_step(struct nmt_ledger *ledger, struct nmt_record *record)
{
	struct nmt_fork_copy *copy = record->fork_copy;
	struct nmt_region *region;

	nmt_ledger_assert_locked(ledger);
	if (!fork_copy_is_ready(copy))
		return false;
	region = fork_copy_take_first(copy);
	if (!region) {
		if (copy->damaged)
			nmt_trust_lose(&ledger->trust);
		record->start = record->end;
		return true;
	}
	nmt_account_move(copy->account, ledger->account, sizeof(*region));
	region->reserver = nmt_site_add(ledger, region->reserver_stack);
	if (region->protector_stack)
		region->protector = nmt_site_add(ledger, region->protector_stack);
	nmt_region_insert(ledger, region, NULL);
	return true;
}
