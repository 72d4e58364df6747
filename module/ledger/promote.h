/* SPDX-License-Identifier: GPL-2.0 */
/* Applying staged records to the regions. */
#ifndef NMT_LEDGER_PROMOTE_H
#define NMT_LEDGER_PROMOTE_H

#include "ledger.h"

/* What one step of @record may take from the stock. */
static inline unsigned int nmt_promote_needs(const struct nmt_record *record)
{
	return record->op == NMT_OP_INHERIT ? NMT_NEED_SITES : NMT_NEED_REGIONS;
}

/*
 * Takes up to *@steps steps, each of which handles one region or hole. With @starved it does not
 * stop when the stock is low, and loses whatever it then has nothing for.
 */
enum nmt_progress nmt_promote(struct nmt_ledger *ledger, unsigned int *steps, bool starved);

#endif /* NMT_LEDGER_PROMOTE_H */
