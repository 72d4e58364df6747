/* SPDX-License-Identifier: GPL-2.0 */
/* The regions of a ledger: a tree and a list in address order. */
#ifndef NMT_LEDGER_REGIONS_H
#define NMT_LEDGER_REGIONS_H

#include "base/name.h"

struct nmt_ledger;
struct nmt_site;
struct nmt_stack;

/* What the last count found in a region, in pages. It may be more than a region that has shrunk has. */
struct nmt_region_pages {
	u32 resident, swapped;
};

/*
 * A *run* is a longest stretch of touching regions with one protection. The kernel reports whole
 * VMAs, which may span any number of regions. The tree marks where runs begin, so that finding what
 * changed inside a VMA does not depend on how much did not.
 *
 * The *protector* of an accessible region is the site that committed it. That of an inaccessible
 * one is the site that split a mapping to uncommit it, or NULL.
 */
struct nmt_region {
	struct rb_node node;
	struct nmt_region *prev, *next; /* NULL at the ends, which spares each step a comparison */
	u64 start, end;
	u64 reservation;
	u64 sequence, time;
	union {
		u64 bias; /* file offset minus address */
		u64 folded; /* from NMT_FOLDED_START up: how many regions it stands for */
	};
	struct nmt_name *path;
	union {
		struct {
			struct nmt_site *reserver;
			struct nmt_site *protector;
		};
		struct { /* in a fork copy */
			struct nmt_stack *reserver_stack;
			struct nmt_stack *protector_stack;
		};
	};
	struct nmt_region_pages pages;
	s32 tid;
	u32 given_to; /* the number of the last reader that has it, or that it is too new for */
	u8 prot, kind, tag;
	u8 begins_run;
	u8 run_below; /* some region in this subtree begins a run */
};

struct nmt_regions {
	struct rb_root tree;
	struct nmt_region *last;
	struct nmt_region *finger; /* of the last change or seek, since the next is often there too */
	u64 count;
};

/*
 * A *reader* is given each region exactly once, as it was when the reader was opened, while
 * promotion goes on. A region that is about to change is handed over first, and so out of order.
 */
struct nmt_reader {
	void (*take)(struct nmt_reader *reader, const struct nmt_region *region);
	u64 position;
};

static inline bool nmt_region_is_committed(const struct nmt_region *region)
{
	return region->prot & NMT_PROT_ACCESS;
}

/* The site that its resident pages are charged to. */
static inline struct nmt_site *nmt_region_owner(const struct nmt_region *region)
{
	return nmt_region_is_committed(region) ? region->protector : region->reserver;
}

static inline void nmt_region_add_pages(struct nmt_region *region, const struct nmt_region *other)
{
	region->pages.resident += other->pages.resident;
	region->pages.swapped += other->pages.swapped;
}

/* Its pages, as far as they fit into it. */
struct nmt_region_pages nmt_region_counted_pages(const struct nmt_region *region);

/* Returns the first region that ends above @address, or NULL. */
struct nmt_region *nmt_regions_find(const struct nmt_regions *regions, u64 address);
/* The same for a caller that goes up through the addresses. A step of one region needs no search. */
struct nmt_region *nmt_regions_seek(struct nmt_regions *regions, u64 address);
/* Returns where @region's run ends. A search for that address is then quick. */
u64 nmt_regions_skip_run(struct nmt_regions *regions, struct nmt_region *region);

/* Adds a filled-in @region before @next, or last, and charges it. Takes over its references. */
void nmt_region_insert(struct nmt_ledger *ledger, struct nmt_region *region,
		       struct nmt_region *next);
/* Uncharges @region, takes it out and frees it. */
void nmt_region_erase(struct nmt_ledger *ledger, struct nmt_region *region);
/* The parts of those two that leave the figures alone. */
void nmt_region_link(struct nmt_ledger *ledger, struct nmt_region *region, struct nmt_region *next);
void nmt_region_unlink(struct nmt_ledger *ledger, struct nmt_region *region);
void nmt_region_free(struct nmt_ledger *ledger, struct nmt_region *region);
/* Returns the part of @region inside the range as a region of its own, or NULL if out of stock. */
struct nmt_region *nmt_region_clip(struct nmt_ledger *ledger, struct nmt_region *region, u64 start,
				   u64 end);
/* Gives up one end of @region, which needs no stock. */
void nmt_region_shrink(struct nmt_ledger *ledger, struct nmt_region *region, u64 start, u64 end);
void nmt_region_protect(struct nmt_ledger *ledger, struct nmt_region *region, u8 prot,
			struct nmt_site *protector);
/* Joins @region with those of its neighbours that nothing tells apart from it. */
void nmt_region_merge(struct nmt_ledger *ledger, struct nmt_region *region);

/* A ledger has one reader at a time. Advancing returns true at the end. */
void nmt_reader_open(struct nmt_ledger *ledger, struct nmt_reader *reader);
bool nmt_reader_advance(struct nmt_ledger *ledger, unsigned int count);
void nmt_reader_close(struct nmt_ledger *ledger);
/* Hands @region to the reader, unless that has it already or was opened before it was made. */
void nmt_reader_take_region(struct nmt_ledger *ledger, struct nmt_region *region);

#endif /* NMT_LEDGER_REGIONS_H */
