// SPDX-License-Identifier: GPL-2.0
/* Finding the site of a stack, and making room for new ones. */
#include "base/rbtree.h"
#include "charge.h"
#include "params.h"

/* Each idle waiting site holds a saved stack, so there are fewer of them. */
#define MAX_IDLE_WAITING 1024
/* More than one, so that a ledger that is over a limit comes back under it. */
#define EVICTIONS_PER_SITE 4

static struct nmt_stack before_attach_stack = { .head.kind = NMT_SITE_BEFORE_ATTACH };
static struct nmt_stack exec_stack = { .head.kind = NMT_SITE_EXEC };
static struct nmt_stack summary_stack = { .head.kind = NMT_SITE_SUMMARY };
static struct nmt_stack unknown_stack = { .head.kind = NMT_SITE_UNKNOWN };
static struct nmt_stack khugepaged_stack = { .head.kind = NMT_SITE_KHUGEPAGED };

static struct nmt_stack *const builtin_stacks[NMT_SITE_UNKNOWN] = {
	&before_attach_stack,
	&exec_stack,
	&summary_stack,
	&unknown_stack,
};

static struct nmt_site *site_of_node(const struct rb_node *node)
{
	return node ? rb_entry(node, struct nmt_site, node) : NULL;
}

static bool site_is_after(const struct rb_node *node, const void *key)
{
	const struct nmt_site *site = rb_entry(node, struct nmt_site, node);
	const struct nmt_site_cursor *place = key;

	return site->key > place->key || (site->key == place->key && site->id > place->id);
}

static bool site_is_less(struct rb_node *a, const struct rb_node *b)
{
	const struct nmt_site_cursor place = { site_of_node(a)->key, site_of_node(a)->id };

	return site_is_after(b, &place);
}

static int site_compare_key(const void *key, const struct rb_node *node)
{
	const u64 wanted = *(const u64 *)key, found = rb_entry(node, struct nmt_site, node)->key;

	if (wanted == found)
		return 0;
	return wanted < found ? -1 : 1;
}

static void site_link(struct nmt_sites *sites, struct nmt_site *site, struct nmt_stack *stack)
{
	site->key = nmt_hash_mix(stack->hash, stack->head.all);
	site->stack = stack;
	rb_add(&site->node, &sites->tree, site_is_less);
	sites->count++;
	sites->waiting += !!stack->rest;
}

static void site_unlink(struct nmt_sites *sites, struct nmt_site *site)
{
	rb_erase(&site->node, &sites->tree);
	sites->count--;
	sites->waiting -= !!site->stack->rest;
	nmt_stack_put(site->stack);
	site->stack = NULL;
}

static struct nmt_idle_sites *site_idle_list(struct nmt_sites *sites, const struct nmt_site *site)
{
	return &sites->idle[!!site->stack->rest];
}

struct nmt_site *nmt_site_use(struct nmt_sites *sites, struct nmt_site *site)
{
	if (site && !site->users++) {
		list_del(&site->idle);
		site_idle_list(sites, site)->count--;
	}
	return site;
}

void nmt_site_lost_last_user(struct nmt_ledger *ledger, struct nmt_site *site)
{
	struct nmt_idle_sites *idle;

	nmt_ledger_assert_locked(ledger);
	while (!site->stack) {
		struct nmt_site *real = site->forward;

		nmt_stock_return(&ledger->stock, NMT_ITEM_SITE, site);
		if (--real->users)
			return;
		site = real;
	}
	idle = site_idle_list(&ledger->sites, site);
	list_add_tail(&site->idle, &idle->list);
	idle->count++;
}

/* The kernel's memcmp() is a call, and tests its length again for every word. */
static __always_inline bool frames_are_equal(const u64 *a, const u64 *b, size_t count)
{
	for (; count % 4; count--)
		if (a[count - 1] != b[count - 1])
			return false;
	for (; count; count -= 4)
		if (a[count - 1] != b[count - 1] || a[count - 2] != b[count - 2] ||
		    a[count - 3] != b[count - 3] || a[count - 4] != b[count - 4])
			return false;
	return true;
}

/*
 * Only one site with the key is tried, so that a process cannot slow the search by making keys
 * collide. It would get a new site for each call instead, up to its own limit.
 */
static __always_inline struct nmt_site *site_search(struct nmt_sites *sites, u64 hash,
						    const union nmt_stack_head *head,
						    const u64 *frames)
{
	const u64 key = nmt_hash_mix(hash, head->all);
	struct nmt_site *site = site_of_node(rb_find(&key, &sites->tree, site_compare_key));

	if (!site || site->stack->head.all != head->all ||
	    !frames_are_equal(site->stack->frames, frames, head->depth))
		return NULL;
	return site->users ? nmt_site_get(site) : nmt_site_use(sites, site);
}

struct nmt_site *nmt_site_find(struct nmt_ledger *ledger, const struct nmt_trace *trace)
{
	nmt_ledger_assert_locked(ledger);
	return site_search(&ledger->sites, trace->hash, &trace->head, trace->frames);
}

static struct nmt_site *site_find_stack(struct nmt_sites *sites, const struct nmt_stack *stack)
{
	return site_search(sites, stack->hash, &stack->head, stack->frames);
}

/*
 * Returns the idle site that should go to make room, or NULL. None may go while a reader could hold
 * its id, nor from a last state, whose idle sites carry the bytes of the blocks that it has freed.
 */
static struct nmt_site *sites_choose_victim(struct nmt_ledger *ledger)
{
	struct nmt_idle_sites *finished = &ledger->sites.idle[0], *waiting = &ledger->sites.idle[1];
	struct nmt_idle_sites *from = waiting->count ? waiting : finished;

	if (!from->count || ledger->reader || ledger->closed)
		return NULL;
	if (waiting->count < MAX_IDLE_WAITING && ledger->sites.count < nmt_limit(max_sites) &&
	    nmt_account_has_room(ledger->account, NMT_FOR_IDLE))
		return NULL;
	return list_first_entry(&from->list, struct nmt_site, idle);
}

static void site_free(struct nmt_ledger *ledger, struct nmt_site *site)
{
	nmt_site_use(&ledger->sites, site);
	site_unlink(&ledger->sites, site);
	if (!nmt_site_is_builtin(site))
		nmt_stock_return(&ledger->stock, NMT_ITEM_SITE, site);
}

/* Idle sites that cannot be evicted just now do not count, up to as many again as the limit. */
static bool sites_have_room(const struct nmt_sites *sites)
{
	const u32 limit = nmt_limit(max_sites), idle = sites->idle[0].count + sites->idle[1].count;

	return sites->count - min(idle, limit) < limit && sites->last_id != ~0U;
}

bool nmt_sites_make_room(struct nmt_ledger *ledger)
{
	struct nmt_sites *sites = &ledger->sites;
	struct nmt_site *victim;
	unsigned int i;

	nmt_ledger_assert_locked(ledger);
	for (i = 0; i < EVICTIONS_PER_SITE && (victim = sites_choose_victim(ledger)); i++) {
		if (nmt_site_made_a_peak(ledger, victim)) {
			list_move_tail(&victim->idle, &site_idle_list(sites, victim)->list);
			continue;
		}
		nmt_site_bequeath_shares(ledger, victim, &sites->builtin[NMT_SITE_UNKNOWN - 1]);
		site_free(ledger, victim);
	}
	return sites_have_room(sites);
}

struct nmt_site *nmt_site_refused(struct nmt_ledger *ledger)
{
	nmt_ledger_assert_locked(ledger);
	ledger->degraded |= NMT_DEGRADED_SITES;
	if (sites_have_room(&ledger->sites))
		ledger->degraded |= NMT_DEGRADED_MEMORY;
	return nmt_site_builtin(&ledger->sites, NMT_SITE_UNKNOWN);
}

struct nmt_site *nmt_site_add(struct nmt_ledger *ledger, struct nmt_stack *stack)
{
	struct nmt_sites *sites = &ledger->sites;
	struct nmt_site *site = site_find_stack(sites, stack);

	nmt_ledger_assert_locked(ledger);
	if (site) {
		nmt_stack_put(stack);
		return site;
	}
	site = sites_have_room(sites) ? nmt_stock_take(&ledger->stock, NMT_ITEM_SITE) : NULL;
	if (!site) {
		nmt_stack_put(stack);
		return nmt_site_refused(ledger);
	}
	*site = (struct nmt_site){ .id = ++sites->last_id, .users = 1 };
	site_link(sites, site, stack);
	return site;
}

struct nmt_site *nmt_site_khugepaged(struct nmt_ledger *ledger)
{
	return nmt_site_add(ledger, &khugepaged_stack);
}

void nmt_site_merge(struct nmt_ledger *ledger, struct nmt_site *site, struct nmt_site *into)
{
	unsigned int figure;

	WARN_ON_ONCE(ledger->reader);
	nmt_site_bequeath_shares(ledger, site, into);
	into->touches += site->touches;
	into->last_kind = into->last_kind ?: site->last_kind;
	for (figure = 0; figure < NMT_FIGURES; figure++) {
		const struct nmt_figure moved = site->figures[figure];
		struct nmt_figure *to = &into->figures[figure];

		nmt_ledger_charge(ledger, site, figure, -moved.now);
		nmt_ledger_charge(ledger, into, figure, moved.now);
		/* The two peaks were at different times, so the higher one is all that is known. */
		to->peak = max(to->peak, moved.peak);
	}
	site_unlink(&ledger->sites, site);
	site->forward = into;
}

void nmt_site_finish(struct nmt_ledger *ledger, struct nmt_site *site, struct nmt_stack *stack)
{
	struct nmt_site *real = site_find_stack(&ledger->sites, stack);

	nmt_ledger_assert_locked(ledger);
	if (real) {
		nmt_stack_put(stack);
		nmt_site_merge(ledger, site, real);
	} else {
		site_unlink(&ledger->sites, site);
		site_link(&ledger->sites, site, stack);
	}
}

void nmt_site_save_for_reader(struct nmt_ledger *ledger, struct nmt_site *site)
{
	unsigned int figure;

	if (site->saved_for == ledger->reader_number)
		return;
	site->saved_for = ledger->reader_number;
	for (figure = 0; figure < NMT_FIGURES; figure++)
		site->saved[figure] = site->figures[figure].now;
	for (figure = 0; figure < NMT_SHARED_PEAKS; figure++)
		site->saved_shares[figure] =
			nmt_site_peak_share(site, figure, ledger->peaks.for_reader[figure]);
}

u64 nmt_site_figure_for_reader(const struct nmt_ledger *ledger, const struct nmt_site *site,
			       enum nmt_figure_kind figure)
{
	nmt_ledger_assert_locked(ledger);
	if (site->saved_for == ledger->reader_number)
		return site->saved[figure];
	return site->figures[figure].now;
}

u64 nmt_site_share_for_reader(const struct nmt_ledger *ledger, const struct nmt_site *site,
			      enum nmt_figure_kind figure)
{
	nmt_ledger_assert_locked(ledger);
	if (site->saved_for == ledger->reader_number)
		return site->saved_shares[figure];
	return nmt_site_peak_share(site, figure, ledger->peaks.for_reader[figure]);
}

struct nmt_site *nmt_sites_next(struct nmt_ledger *ledger, struct nmt_site_cursor *cursor)
{
	struct nmt_sites *sites = &ledger->sites;
	struct nmt_site *site =
		site_of_node(nmt_rb_first_after(&sites->tree, cursor, site_is_after));

	nmt_ledger_assert_locked(ledger);
	if (site)
		*cursor = (struct nmt_site_cursor){ site->key, site->id };
	return site;
}

void nmt_sites_init(struct nmt_sites *sites)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(sites->idle); i++)
		INIT_LIST_HEAD(&sites->idle[i].list);
	/* A built-in site is its own user, so that it is never idle. Its id is its kind. */
	for (i = 0; i < ARRAY_SIZE(sites->builtin); i++) {
		sites->builtin[i] = (struct nmt_site){ .id = ++sites->last_id, .users = 1 };
		site_link(sites, &sites->builtin[i], builtin_stacks[i]);
	}
}

bool nmt_sites_drop_one(struct nmt_ledger *ledger)
{
	struct nmt_site *site = site_of_node(ledger->sites.tree.rb_node);

	nmt_ledger_assert_locked(ledger);
	if (!site)
		return false;
	WARN_ON_ONCE(site->users != nmt_site_is_builtin(site));
	site_free(ledger, site);
	return true;
}
