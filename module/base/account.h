/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Whom the tracker's memory is charged to. Each tracee and each space has an *account*. An attached
 * process and all that it is followed into share a *budget*, so that forking is no way around a
 * limit. Both count their own size, and are freed when their last byte is.
 */
#ifndef NMT_BASE_ACCOUNT_H
#define NMT_BASE_ACCOUNT_H

#include "memory.h"

struct nmt_budget {
	atomic_long_t bytes; /* of all its accounts */
	long max_bytes; /* a limit of its own, below the module's */
	int cgroup_depth; /* cgroups deeper than this do not set that limit */
	atomic_t binaries; /* those that it was the first to map */
	atomic_long_t table_bytes; /* of the tables of those binaries */
	s64 kept_bytes; /* of its last states; only the housekeeping uses it */
	unsigned int live_tracees; /* nmt_tracees_lock */
};

struct nmt_account {
	atomic_long_t bytes;
	struct nmt_budget *budget;
};

extern struct nmt_cache nmt_account_cache, nmt_budget_cache;

/* Opens an account in @budget, or in a new budget if that is NULL. */
struct nmt_account *nmt_account_open(struct nmt_budget *budget, unsigned int how);
/* The account lives on until all that is charged to it has been freed. */
void nmt_account_close(struct nmt_account *account);
/* Allocates an object in a new account, which lasts as long as the object does. */
void *nmt_cache_alloc_with_account(struct nmt_cache *cache, struct nmt_budget *budget,
				   struct nmt_account **account, unsigned int how);

/* Why an allocation failed: -ENOSPC at a limit, or else -ENOMEM. NULL stands for a new account. */
int nmt_account_error(const struct nmt_account *account);

u64 nmt_accounts_bytes(void);
u64 nmt_accounts_allocations(void);

int nmt_accounts_init(void);
void nmt_accounts_exit(void);

#endif /* NMT_BASE_ACCOUNT_H */
