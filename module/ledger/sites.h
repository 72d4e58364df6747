/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A *site* is one ledger's figures for one stack. A site with no users is *idle*: it stays for its
 * peaks until a new site needs the room.
 *
 * When a waiting stack is finished and turns out to have a site already, its own site *forwards* to
 * that one for as long as regions or blocks still point to it.
 */
#ifndef NMT_LEDGER_SITES_H
#define NMT_LEDGER_SITES_H

#include "base/stack.h"
#include "peaks.h"

struct nmt_ledger;

struct nmt_site {
	union {
		struct rb_node node; /* by key, then id */
		struct nmt_site *forward; /* if it has no stack */
	};
	u64 key;
	struct nmt_stack *stack;
	u32 users; /* records, regions, blocks, touches, calls in progress, and sites that forward to it */
	u32 id;
	struct nmt_figure figures[NMT_FIGURES];
	struct nmt_site_shares shares;
	u32 touches; /* how many name it, whether or not their pages are still there */
	u8 last_kind; /* of the last region that it reserved */
	struct list_head idle; /* while it has no users */
	u32 saved_for; /* the number of the last reader that @saved was kept for */
	u64 saved[NMT_FIGURES], saved_shares[NMT_SHARED_PEAKS];
};

struct nmt_idle_sites {
	struct list_head list; /* the longest idle first */
	u32 count;
};

struct nmt_sites {
	struct rb_root tree;
	u32 count;
	u32 waiting;
	u32 last_id;
	struct nmt_idle_sites idle[2]; /* the finished ones, and the waiting ones */
	struct nmt_site builtin[NMT_SITE_UNKNOWN]; /* one for each kind from 1 to that */
};

static inline struct nmt_site *nmt_site_real(struct nmt_site *site)
{
	return likely(site->stack) ? site : site->forward;
}

/* Adds a user to a site that has one already. NULL is fine. */
static inline struct nmt_site *nmt_site_get(struct nmt_site *site)
{
	if (site)
		site->users++;
	return site;
}

void nmt_site_lost_last_user(struct nmt_ledger *ledger, struct nmt_site *site);

static inline void nmt_site_put(struct nmt_ledger *ledger, struct nmt_site *site)
{
	if (site && unlikely(!--site->users))
		nmt_site_lost_last_user(ledger, site);
}

/* The functions that return a site have added a user to it. */

static inline struct nmt_site *nmt_site_builtin(struct nmt_sites *sites, enum nmt_site_kind kind)
{
	return nmt_site_get(&sites->builtin[kind - 1]);
}

/* Few ledgers have this site, so it is not built in. Needs NMT_NEED_SITES. */
struct nmt_site *nmt_site_khugepaged(struct nmt_ledger *ledger);
/* Returns NULL if the trace has no site yet. */
struct nmt_site *nmt_site_find(struct nmt_ledger *ledger, const struct nmt_trace *trace);
/* Evicts a few idle sites if a limit is near. Returns whether there is room for another site. */
bool nmt_sites_make_room(struct nmt_ledger *ledger);
/* Returns the site of @stack, and takes over the reference. With no room it is the unknown site. */
struct nmt_site *nmt_site_add(struct nmt_ledger *ledger, struct nmt_stack *stack);
/* Returns the unknown site, and notes that it stands in for one that there was no room for. */
struct nmt_site *nmt_site_refused(struct nmt_ledger *ledger);

/* A place among the sites that stays valid while the lock is dropped. Start from zeros. */
struct nmt_site_cursor {
	u64 key;
	u32 id;
};

/* Returns NULL at the end. This one adds no user, so that looking leaves the idle order alone. */
struct nmt_site *nmt_sites_next(struct nmt_ledger *ledger, struct nmt_site_cursor *cursor);
/* Adds a user to a site that may be idle. NULL is fine. */
struct nmt_site *nmt_site_use(struct nmt_sites *sites, struct nmt_site *site);

/* For these two the caller is a user of @site, and no reader is open. */

/* Gives a waiting site its finished @stack, and takes over the reference. */
void nmt_site_finish(struct nmt_ledger *ledger, struct nmt_site *site, struct nmt_stack *stack);
/* Moves the figures of @site to @into, and makes it forward there. Takes over a user of @into. */
void nmt_site_merge(struct nmt_ledger *ledger, struct nmt_site *site, struct nmt_site *into);

/* What a figure of @site was when the ledger's reader was opened. */
u64 nmt_site_figure_for_reader(const struct nmt_ledger *ledger, const struct nmt_site *site,
			       enum nmt_figure_kind figure);
/* What its share of the ledger's peak was then. */
u64 nmt_site_share_for_reader(const struct nmt_ledger *ledger, const struct nmt_site *site,
			      enum nmt_figure_kind figure);

static inline bool nmt_site_is_builtin(const struct nmt_site *site)
{
	return site->id <= NMT_SITE_UNKNOWN;
}

/* Whether nothing is charged to the unknown site. */
static inline bool nmt_sites_all_known(const struct nmt_sites *sites)
{
	return sites->builtin[NMT_SITE_UNKNOWN - 1].users == 1;
}

void nmt_sites_init(struct nmt_sites *sites);
/* Frees a site once nothing else is left of the ledger. Returns false if there was none. */
bool nmt_sites_drop_one(struct nmt_ledger *ledger);

#endif /* NMT_LEDGER_SITES_H */
