/* SPDX-License-Identifier: GPL-2.0-only */
/* A naive address space, page by page, and a "kernel" that tells a ledger about random calls to it. */
#ifndef NMT_MODEL_H
#define NMT_MODEL_H

#include "fixture.h"
#include "ledger/stage.h"

#define PAGES 192
#define SITES 5
#define BYTES(pages) ((u64)(pages)*ENV_PAGE)

struct page {
	bool mapped;
	u8 prot, kind, tag;
	u8 reserver, committer;
};

struct model {
	struct page pages[PAGES];
	u64 peak_reserved, peak_committed;
	u64 site_peaks[SITES + 1]; /* committed */
	u64 calls;
	int first, end; /* of the last call */
	struct nmt_name *path;
};

static inline u64 model_bytes(const struct model *model, bool committed, int site)
{
	u64 bytes = 0;

	for (int i = 0; i < PAGES; i++) {
		const struct page *page = &model->pages[i];
		u8 owner = committed ? page->committer : page->reserver;

		bytes += page->mapped && owner && (!site || owner == site) ? ENV_PAGE : 0;
	}
	return bytes;
}

static inline bool any_mapped(const struct model *model, int first, int end)
{
	while (first < end && !model->pages[first].mapped)
		first++;
	return first < end;
}

static inline bool same_vma(const struct page *a, const struct page *b)
{
	return a->mapped && b->mapped && a->prot == b->prot && a->kind == b->kind;
}

/* Like the kernel, it reports the whole VMA that the range has become a part of. */
static inline struct nmt_record vma_record(struct model *model, int first, int end)
{
	const struct page *pages = model->pages;

	while (first && same_vma(&pages[first - 1], &pages[first]))
		first--;
	while (end < PAGES && same_vma(&pages[end - 1], &pages[end]))
		end++;
	return (struct nmt_record){
		.op = NMT_OP_MAP,
		.start = BYTES(first),
		.end = BYTES(end),
		.call = model->calls,
		.prot = pages[first].prot,
		.kind = pages[first].kind,
	};
}

static inline void add_references(struct model *model, struct nmt_ledger *ledger,
				  struct nmt_record *draft, u8 site)
{
	draft->path = nmt_name_get(draft->kind == NMT_KIND_FILE ? model->path : NULL);
	draft->site = site_numbered(ledger, site);
}

static inline void tell_unmap(struct nmt_ledger *ledger, int first, int end, u64 call, u8 flags)
{
	struct nmt_record draft = {
		.op = NMT_OP_RELEASE,
		.flags = flags,
		.start = BYTES(first),
		.end = BYTES(end),
		.call = call,
	};

	restock(ledger);
	nmt_staging_release(ledger, &draft);
}

static inline void call_munmap(struct model *model, struct nmt_ledger *ledger, int first, int end,
			       u8 flags)
{
	memset(&model->pages[first], 0, (end - first) * sizeof(struct page));
	tell_unmap(ledger, first, end, model->calls, flags);
}

static inline void call_mmap(struct model *model, struct nmt_ledger *ledger, int first, int end,
			     struct page fresh)
{
	struct nmt_record draft;

	if (any_mapped(model, first, end))
		tell_unmap(ledger, first, end, model->calls, NMT_RECORD_IN_MMAP);
	for (struct page *page = &model->pages[first]; page < &model->pages[end]; page++) {
		struct page old = *page;

		*page = fresh;
		if (old.mapped && old.kind == NMT_KIND_ANON && fresh.kind == NMT_KIND_ANON) {
			page->reserver = old.reserver;
			page->tag = old.tag;
		}
	}
	draft = vma_record(model, first, end);
	draft.flags = NMT_RECORD_ONE_HOLE;
	add_references(model, ledger, &draft, fresh.reserver);
	nmt_staging_map(ledger, &draft);
}

/* One event for each VMA that changes, up to the first hole. */
static inline void call_mprotect(struct model *model, struct nmt_ledger *ledger, int first, int end,
				 u8 prot, u8 site)
{
	while (first < end && model->pages[first].mapped) {
		const struct page old = model->pages[first];
		struct nmt_record draft;
		int next;

		for (next = first; next < end && same_vma(&old, &model->pages[next]); next++) {
			struct page *page = &model->pages[next];

			page->committer = prot ? page->committer ?: site : 0;
			page->prot = prot;
		}
		draft = vma_record(model, first, next);
		if (old.prot != prot && !nmt_staging_extend(ledger, &draft)) {
			add_references(model, ledger, &draft, site);
			nmt_staging_map(ledger, &draft);
		}
		first = next;
	}
}

/* Moves the part of one VMA at @first to a random free place, if there is one. */
static inline void call_mremap(struct model *model, struct nmt_ledger *ledger, int first, int end,
			       u8 site)
{
	struct page fresh = model->pages[first];
	struct nmt_record draft;
	int count, to;

	for (count = 0; first + count < end && same_vma(&fresh, &model->pages[first + count]);)
		count++;
	to = env_random(PAGES - count);
	if (!count || any_mapped(model, to, to + count))
		return;
	fresh.tag = 0;
	fresh.reserver = site;
	fresh.committer = fresh.prot ? site : 0;
	for (int i = 0; i < count; i++)
		model->pages[to + i] = fresh;
	draft = vma_record(model, to, to + count);
	draft.start = BYTES(to);
	draft.end = BYTES(to + count);
	add_references(model, ledger, &draft, site);
	nmt_staging_move(ledger, &draft);
	if (env_random(4)) /* otherwise MREMAP_DONTUNMAP */
		call_munmap(model, ledger, first, first + count, 0);
}

static inline void call_label(struct model *model, struct nmt_ledger *ledger, int first, int end,
			      u8 op)
{
	struct nmt_record draft = { .op = op, .start = BYTES(first), .end = BYTES(end) };

	draft.tag = env_random(3);
	for (int i = first; op == NMT_OP_TAG && i < end; i++)
		model->pages[i].tag = model->pages[i].mapped ? draft.tag : 0;
	restock(ledger);
	nmt_staging_settle(ledger);
	nmt_staging_add(ledger, &draft);
}

static inline void random_call(struct model *model, struct nmt_ledger *ledger)
{
	int first = env_random(PAGES - 1);
	int end = first + 1 + env_random(min(PAGES - 1 - first, env_random(16) ? 6 : 100));
	u8 site = 1 + env_random(SITES), prot = env_random(3) ? 3 : env_random(2);
	const struct page fresh = {
		.mapped = true,
		.prot = prot,
		.kind = env_random(8) ? NMT_KIND_ANON : NMT_KIND_FILE,
		.reserver = site,
		.committer = prot ? site : 0,
	};
	u64 choice = env_random(20);

	if (model->calls++ && !env_random(3)) {
		first = model->first + !env_random(4) * (model->end - model->first > 1);
		end = model->end;
	}
	model->first = first;
	model->end = end;
	if (choice < 8)
		call_mmap(model, ledger, first, end, fresh);
	else if (choice < 13)
		call_mprotect(model, ledger, first, end, prot, site);
	else if (choice < 16) /* now and then as a MAP_FIXED that fails */
		call_munmap(model, ledger, first, end, env_random(4) ? 0 : NMT_RECORD_IN_MMAP);
	else if (choice < 18)
		call_mremap(model, ledger, first, end, site);
	else
		call_label(model, ledger, first, end, choice == 18 ? NMT_OP_TAG : NMT_OP_DISCARD);
	model->peak_reserved = max(model->peak_reserved, model_bytes(model, false, 0));
	model->peak_committed = max(model->peak_committed, model_bytes(model, true, 0));
	model->site_peaks[site] = max(model->site_peaks[site], model_bytes(model, true, site));
}

#endif
