/* SPDX-License-Identifier: GPL-2.0-only */
/* A ledger with its account, driven as the module drives one. A test holds its lock throughout. */
#ifndef NMT_FIXTURE_H
#define NMT_FIXTURE_H

#include "ledger/charge.h"
#include "ledger/promote.h"
#include "unwind/stack.h"

#include "cases.h"

#define NEED_ALL (BIT(NMT_ITEMS) - 1)

/* Runs @call, which takes the lock itself. */
#define UNLOCKED(ledger, call)             \
	do {                               \
		nmt_ledger_unlock(ledger); \
		call;                      \
		nmt_ledger_lock(ledger);   \
	} while (0)

struct subject {
	struct nmt_account account;
	struct nmt_ledger ledger;
};

static inline struct nmt_ledger *subject_start(struct subject *subject)
{
	memset(subject, 0, sizeof(*subject));
	nmt_ledger_init(&subject->ledger, &subject->account);
	nmt_ledger_lock(&subject->ledger);
	return &subject->ledger;
}

static inline void destroy(struct nmt_ledger *ledger)
{
	UNLOCKED(ledger, nmt_ledger_destroy(ledger));
}

static inline void restock(struct nmt_ledger *ledger)
{
	nmt_ledger_unlock(ledger);
	nmt_ledger_lock_stocked(ledger, NEED_ALL, 0);
}

static inline enum nmt_progress promote(struct nmt_ledger *ledger, unsigned int steps)
{
	enum nmt_progress progress;
	bool starved = false;

	while ((progress = nmt_promote(ledger, &steps, starved)) == NMT_OUT_OF_STOCK) {
		restock(ledger);
		starved = nmt_stock_lacks(&ledger->stock, NMT_NEED_REGIONS | NMT_NEED_SITES);
	}
	return progress;
}

/* Returns the site of @trace, which is made if need be, with a user added. */
static inline struct nmt_site *site_of_trace(struct nmt_ledger *ledger,
					     const struct nmt_trace *trace,
					     struct nmt_saved_stack *rest)
{
	struct nmt_stack *stack = NULL;
	struct nmt_site *site;

	restock(ledger);
	site = nmt_site_find(ledger, trace);
	if (!site && nmt_sites_make_room(ledger))
		stack = nmt_stack_new(ledger->account, trace, rest, NMT_FOR_DETAIL);
	else
		nmt_saved_stack_free(rest);
	if (site)
		return site;
	return stack ? nmt_site_add(ledger, stack) : nmt_site_refused(ledger);
}

/* The site of a stack whose one frame is @number. */
static inline struct nmt_site *site_numbered(struct nmt_ledger *ledger, u64 number)
{
	const struct nmt_trace trace = { .head.depth = 1, .hash = number, .frames = &number };

	return site_of_trace(ledger, &trace, NULL);
}

/* The same, without a user. */
static inline struct nmt_site *peek_site(struct nmt_ledger *ledger, u64 number)
{
	struct nmt_site *site = site_numbered(ledger, number);

	nmt_site_put(ledger, site);
	return site;
}

/* 0 for none, and for a built-in site. */
static inline u64 number_of(struct nmt_site *site)
{
	const struct nmt_stack *stack = site ? nmt_site_real(site)->stack : NULL;

	return stack && stack->head.depth ? stack->frames[0] : 0;
}

#endif
