/* SPDX-License-Identifier: GPL-2.0 */
/* The records of a ledger that wait for promotion, in sequence order. */
#ifndef NMT_LEDGER_STAGING_H
#define NMT_LEDGER_STAGING_H

#include "base/name.h"

/* With this many records staged, the process promotes a batch itself. */
#define NMT_BACKLOG 64
/* Whatever the limit, it comes to do so before any record is refused. */
#define NMT_ALWAYS_STAGED (2 * NMT_BACKLOG)

struct nmt_fork_copy;
struct nmt_ledger;
struct nmt_site;

enum nmt_op {
	NMT_OP_NONE,
	NMT_OP_MAP, /* the range now exists with this protection; the rest is for its holes */
	NMT_OP_OVERLAY, /* one mmap call replaced the range */
	NMT_OP_RELEASE,
	NMT_OP_TAG,
	NMT_OP_RENAME, /* the range's file has another path */
	NMT_OP_DISCARD,
	NMT_OP_EXEC,
	NMT_OP_FORK, /* copy the regions, as they are here, to a fork copy */
	NMT_OP_INHERIT, /* take the regions from one */
};

#define NMT_RECORD_ONE_HOLE BIT(0) /* nothing changed but the first hole */
#define NMT_RECORD_REPAIR BIT(1) /* what it changes was drift */
#define NMT_RECORD_UNNUMBERED BIT(2) /* it is no event, but an import, a rename or an inheritance */
#define NMT_RECORD_IN_MMAP BIT(3) /* a release that may be the first half of an overlay */
#define NMT_RECORD_SPLIT BIT(4) /* the call left the process with more VMAs */

/*
 * A record owns references to its @path, @site and @fork_copy. Promotion moves @start up.
 * nmt_record_copy() names every field.
 */
struct nmt_record {
	struct nmt_record *next;
	u64 start, end;
	u64 sequence, time;
	u64 bias; /* file offset minus address */
	u64 call; /* tells one system call from the next; 0 if unknown */
	struct nmt_name *path;
	struct nmt_site *site;
	struct nmt_fork_copy *fork_copy;
	s32 tid;
	u8 op, flags, prot, kind, tag;
};

struct nmt_staging {
	struct nmt_record *first, *last;
	unsigned int count;
	u64 excess_steps; /* taken beyond each record's allowance, since staging was last empty */
	/* The first half of a call that has two. It has no number until the second half is seen. */
	struct nmt_record held;
};

/*
 * Numbers and queues a copy of @draft, and takes over its references. Returns false if it had to
 * count it as lost instead. Needs NMT_NEED_RECORDS.
 */
bool nmt_staging_add(struct nmt_ledger *ledger, struct nmt_record *draft);

/* Widens the last record and returns true, if @draft is more of the same mprotect call. */
bool nmt_staging_extend(struct nmt_ledger *ledger, const struct nmt_record *draft);
/* Queues the held record, if there is one. No call may be half done, so hold the mmap lock. */
void nmt_staging_settle(struct nmt_ledger *ledger);

/* Notes that @record, or a part of it, has not been applied. */
void nmt_staging_lose(struct nmt_ledger *ledger, const struct nmt_record *record);

#endif /* NMT_LEDGER_STAGING_H */
