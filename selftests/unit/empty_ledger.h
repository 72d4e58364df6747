/* SPDX-License-Identifier: GPL-2.0-only */
/* The fixture of tests that start from an empty ledger and must leave nothing allocated. */
#ifndef NMT_EMPTY_LEDGER_H
#define NMT_EMPTY_LEDGER_H

#include "fixture.h"

FIXTURE(ledger)
{
	struct subject subject;
	struct nmt_ledger *ledger;
};

FIXTURE_SETUP(ledger)
{
	env_reset(1);
	self->ledger = subject_start(&self->subject);
}

FIXTURE_TEARDOWN(ledger)
{
	destroy(self->ledger);
	EXPECT_TRUE(env_clean());
}

#endif
