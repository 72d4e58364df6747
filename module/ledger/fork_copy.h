/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A *fork copy* carries a parent's regions to its child. The parent stages a FORK record, whose
 * promotion copies its regions in here, a step at a time like any other. The child's first record
 * is INHERIT, which waits for that and adopts them. The two ledgers are never locked together.
 */
#ifndef NMT_LEDGER_FORK_COPY_H
#define NMT_LEDGER_FORK_COPY_H

#include "staging.h"

struct nmt_region;

struct nmt_fork_copy {
	refcount_t refs;
	struct nmt_account *account; /* the parent's, which pays until the child adopts */
	/* These are the parent's to write until @ready, and then the child's. */
	struct nmt_region *first, *last;
	bool ready;
	bool damaged; /* some regions are missing or wrong */
	bool abandoned; /* the child has gone, so nothing need be copied */
};

extern struct nmt_cache nmt_fork_copy_cache;

/* These four need no lock. A new copy has one reference, and is NULL without memory. */
struct nmt_fork_copy *nmt_fork_copy_new(struct nmt_account *account);
struct nmt_fork_copy *nmt_fork_copy_get(struct nmt_fork_copy *copy);
/* Drops the reference of a record with operation @op, whether it was promoted or not. */
void nmt_fork_copy_leave(struct nmt_fork_copy *copy, enum nmt_op op);
/* Drops the child's own reference, once its ledger has been destroyed. May sleep. */
void nmt_fork_copy_abandon(struct nmt_fork_copy *copy);

/* One step of a FORK record. */
void nmt_fork_copy_fill_step(struct nmt_ledger *ledger, struct nmt_record *record);
/* One step of an INHERIT record. Returns false while the copy is not ready. */
bool nmt_fork_copy_adopt_step(struct nmt_ledger *ledger, struct nmt_record *record);

#endif /* NMT_LEDGER_FORK_COPY_H */
