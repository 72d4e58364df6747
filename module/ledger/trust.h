/* SPDX-License-Identifier: GPL-2.0 */
/* Whether a ledger's regions can be trusted to equal the kernel's map, once staging is promoted. */
#ifndef NMT_LEDGER_TRUST_H
#define NMT_LEDGER_TRUST_H

#include "compat/env.h"

/*
 *   IMPORTING --- the import ends ---> EXACT <--- the check ends --- MENDING
 *       |                                |                            |   ^
 *    a loss                           a loss       a loss, or the check   a check
 *       |                                v               fails        v   begins
 *       +---------------------------> DAMAGED <-----------------------+---+
 */
enum nmt_trust_state {
	NMT_TRUST_EXACT,
	NMT_TRUST_IMPORTING,
	NMT_TRUST_DAMAGED,
	NMT_TRUST_MENDING,
};

struct nmt_trust {
	enum nmt_trust_state state;
	/* The ledger knows nothing from here up, and ignores events there. It outlasts a loss. */
	u64 imported_to;
};

static inline bool nmt_trust_is_exact(const struct nmt_trust *trust)
{
	return trust->state == NMT_TRUST_EXACT;
}

/* Whether something has been lost, and not yet been put right. */
static inline bool nmt_trust_is_damaged(const struct nmt_trust *trust)
{
	return trust->state >= NMT_TRUST_DAMAGED;
}

static inline bool nmt_trust_is_imported(const struct nmt_trust *trust)
{
	return trust->imported_to == NMT_ADDRESS_MAX;
}

static inline void nmt_trust_init(struct nmt_trust *trust, u64 imported_to)
{
	trust->imported_to = imported_to;
	trust->state = nmt_trust_is_imported(trust) ? NMT_TRUST_EXACT : NMT_TRUST_IMPORTING;
}

static inline void nmt_trust_end_import(struct nmt_trust *trust)
{
	trust->imported_to = NMT_ADDRESS_MAX;
	if (trust->state == NMT_TRUST_IMPORTING)
		trust->state = NMT_TRUST_EXACT;
}

static inline void nmt_trust_lose(struct nmt_trust *trust)
{
	trust->state = NMT_TRUST_DAMAGED;
}

static inline void nmt_trust_begin_check(struct nmt_trust *trust)
{
	WARN_ON_ONCE(!nmt_trust_is_imported(trust));
	if (trust->state == NMT_TRUST_DAMAGED)
		trust->state = NMT_TRUST_MENDING;
}

static inline void nmt_trust_end_check(struct nmt_trust *trust, bool complete)
{
	if (trust->state == NMT_TRUST_MENDING)
		trust->state = complete ? NMT_TRUST_EXACT : NMT_TRUST_DAMAGED;
}

#endif /* NMT_LEDGER_TRUST_H */
