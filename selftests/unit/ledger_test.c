// SPDX-License-Identifier: GPL-2.0-only
/* Staging, promotion, readers and forks, against the page-by-page model. */
#include "ledger/event_ring.h"
#include "ledger/fork_copy.h"
#include "model.h"

#define SEEDS 40
#define CALLS 1500

FIXTURE(ledger)
{
	struct subject subject;
	struct nmt_account names;
	struct nmt_ledger *ledger;
	struct model model;
};

FIXTURE_SETUP(ledger)
{
}

FIXTURE_TEARDOWN(ledger)
{
}

static void begin(FIXTURE_DATA(ledger) * self, u64 seed)
{
	env_reset(seed);
	self->ledger = subject_start(&self->subject);
	self->model = (struct model){ .path = nmt_name_new(&self->names, "/file", 1, 0) };
}

static bool end_clean(FIXTURE_DATA(ledger) * self)
{
	destroy(self->ledger);
	nmt_name_put(self->model.path);
	return env_clean() && !self->subject.account.bytes;
}

static void drain(struct nmt_ledger *ledger)
{
	restock(ledger);
	nmt_staging_settle(ledger);
	promote(ledger, ~0U);
}

static bool is_damaged(const struct nmt_ledger *ledger)
{
	return nmt_trust_is_damaged(&ledger->trust);
}

static void paint(struct page *pages, const struct nmt_region *region)
{
	for (u64 i = region->start / ENV_PAGE; i < region->end / ENV_PAGE; i++) {
		assert(!pages[i].mapped);
		pages[i] = (struct page){
			.mapped = true,
			.prot = region->prot,
			.kind = region->kind,
			.tag = region->tag,
			.reserver = number_of(region->reserver),
			.committer = number_of(region->protector),
		};
	}
}

/* Also checks the run index against a plain search, and the totals against the regions. */
static void flatten(struct nmt_ledger *ledger, struct page *pages)
{
	struct nmt_region *region, *run_end = NULL, *later = NULL;
	u64 reserved = 0, committed = 0, count = 0;

	memset(pages, 0, PAGES * sizeof(*pages));
	for (region = ledger->regions.last; region; region = region->prev) {
		if (!later || later->start != region->end || later->prot != region->prot)
			run_end = region;
		assert(region->start < region->end);
		assert(nmt_regions_skip_run(&ledger->regions, region) == run_end->end);
		assert(nmt_regions_find(&ledger->regions, region->end - 1) == region);
		assert(!region->protector == !region->prot);
		reserved += region->end - region->start;
		committed += region->protector ? region->end - region->start : 0;
		count++;
		paint(pages, region);
		later = region;
	}
	assert(reserved == ledger->figures[NMT_RESERVED].now &&
	       committed == ledger->figures[NMT_COMMITTED].now);
	assert(count == ledger->regions.count);
}

static bool agrees(struct nmt_ledger *ledger, const struct model *model)
{
	struct nmt_site_cursor cursor = {};
	struct page pages[PAGES];
	struct nmt_site *site;

	flatten(ledger, pages);
	while ((site = nmt_sites_next(ledger, &cursor)))
		if (number_of(site) &&
		    (site->figures[NMT_RESERVED].now !=
			     model_bytes(model, false, number_of(site)) ||
		     site->figures[NMT_COMMITTED].now != model_bytes(model, true, number_of(site))))
			return false;
	return !memcmp(pages, model->pages, sizeof(pages));
}

TEST_F(ledger, follows_random_calls)
{
	for (u64 seed = 0; seed < SEEDS; seed++) {
		begin(self, seed);
		for (int i = 0; i < CALLS; i++) {
			random_call(&self->model, self->ledger);
			promote(self->ledger, env_random(4));
			if (env_random(10))
				continue;
			drain(self->ledger);
			ASSERT_TRUE(agrees(self->ledger, &self->model))
			TH_LOG("seed %llu, call %d", (unsigned long long)seed, i);
			ASSERT_EQ(self->ledger->figures[NMT_RESERVED].peak,
				  self->model.peak_reserved);
			ASSERT_EQ(self->ledger->figures[NMT_COMMITTED].peak,
				  self->model.peak_committed);
		}
		drain(self->ledger);
		for (int s = 1; s <= SITES; s++)
			ASSERT_EQ(peek_site(self->ledger, s)->figures[NMT_COMMITTED].peak,
				  self->model.site_peaks[s]);
		ASSERT_FALSE(is_damaged(self->ledger));
		ASSERT_TRUE(end_clean(self));
	}
}

TEST_F(ledger, transitions_replay_to_the_same_pages)
{
	struct nmt_event_ring *ring = calloc(1, sizeof(*ring));
	u64 cursor = 0, sequence = 0;
	bool mapped[PAGES] = {}, committed[PAGES] = {};
	struct nmt_event event;

	begin(self, 1);
	self->ledger->ring = ring;
	for (int i = 0; i < 20 * CALLS; i++) {
		random_call(&self->model, self->ledger);
		drain(self->ledger);
		while (nmt_event_ring_read(ring, &cursor, &event)) {
			ASSERT_NE(event.type, NMT_EVENT_GAP);
			ASSERT_GE(event.sequence, sequence);
			sequence = event.sequence;
			for (u64 p = event.start / ENV_PAGE; p < event.end / ENV_PAGE; p++) {
				ASSERT_TRUE(event.type == NMT_EVENT_DISCARD ||
					    mapped[p] == (event.type != NMT_EVENT_RESERVE));
				if (event.type <= NMT_EVENT_RELEASE) {
					mapped[p] = event.type != NMT_EVENT_RELEASE;
					committed[p] = event.type == NMT_EVENT_COMMIT;
				}
			}
		}
		for (int p = 0; p < PAGES; p++)
			ASSERT_TRUE(mapped[p] == self->model.pages[p].mapped &&
				    committed[p] == !!self->model.pages[p].committer);
	}
	cursor = 0;
	ASSERT_TRUE(nmt_event_ring_read(ring, &cursor, &event));
	ASSERT_EQ(event.type, NMT_EVENT_GAP);
	ASSERT_EQ(event.sequence, ring->written - NMT_RING_EVENTS);
	ASSERT_TRUE(end_clean(self));
	free(ring);
}

struct painter {
	struct nmt_reader reader;
	struct page pages[PAGES];
};

static void paint_taken(struct nmt_reader *reader, const struct nmt_region *region)
{
	paint(container_of(reader, struct painter, reader)->pages, region);
}

TEST_F(ledger, reader_sees_one_moment)
{
	begin(self, 2);
	for (int round = 0; round < 500; round++) {
		struct painter painter = { .reader.take = paint_taken };
		struct model then;

		drain(self->ledger);
		then = self->model;
		nmt_reader_open(self->ledger, &painter.reader);
		do {
			random_call(&self->model, self->ledger);
			promote(self->ledger, env_random(20));
		} while (!nmt_reader_advance(self->ledger, env_random(4)));
		nmt_reader_close(self->ledger);
		ASSERT_EQ(memcmp(painter.pages, then.pages, sizeof(then.pages)), 0);
	}
	ASSERT_TRUE(end_clean(self));
}

static struct nmt_fork_copy *stage_fork(struct nmt_ledger *parent, struct nmt_ledger *child)
{
	struct nmt_fork_copy *copy = nmt_fork_copy_new(parent->account);
	struct nmt_record fork = { .op = NMT_OP_FORK, .end = NMT_ADDRESS_MAX };
	struct nmt_record inherit = { .op = NMT_OP_INHERIT,
				      .flags = NMT_RECORD_UNNUMBERED,
				      .end = 1 };

	fork.fork_copy = nmt_fork_copy_get(copy);
	inherit.fork_copy = nmt_fork_copy_get(copy);
	restock(parent);
	restock(child);
	nmt_staging_settle(parent);
	nmt_staging_add(parent, &fork);
	nmt_staging_add(child, &inherit);
	return copy;
}

TEST_F(ledger, child_is_the_parent_at_the_fork)
{
	begin(self, 3);
	for (int round = 0; round < 300; round++) {
		struct subject subject;
		struct nmt_ledger *child = subject_start(&subject);
		struct nmt_fork_copy *copy = stage_fork(self->ledger, child);
		struct model model = self->model;

		ASSERT_EQ(promote(child, 5), NMT_BLOCKED);
		for (int i = 0; i < 10; i++) {
			random_call(&self->model, self->ledger);
			random_call(&model, child);
			promote(self->ledger, env_random(8));
			promote(child, env_random(8));
		}
		copy->abandoned = round % 3 == 0;
		drain(self->ledger);
		if (!copy->abandoned) {
			drain(child);
			ASSERT_TRUE(agrees(child, &model));
			ASSERT_FALSE(is_damaged(child));
		}
		ASSERT_TRUE(agrees(self->ledger, &self->model));
		destroy(child);
		nmt_fork_copy_abandon(copy);
		ASSERT_EQ(subject.account.bytes, 0);
	}
	ASSERT_TRUE(end_clean(self));
}

TEST_F(ledger, lost_fork_leaves_the_child_damaged)
{
	struct subject subject;
	struct nmt_ledger *child = subject_start(&subject);
	struct nmt_fork_copy *copy;

	begin(self, 4);
	nmt_params.max_staged = 1;
	for (int i = 0; i < 2 * NMT_BACKLOG; i++)
		call_munmap(&self->model, self->ledger, 0, 1, 0);
	ASSERT_FALSE(is_damaged(self->ledger));
	copy = stage_fork(self->ledger, child);
	ASSERT_EQ(promote(child, 5), NMT_PROMOTED);
	ASSERT_TRUE(is_damaged(child));
	destroy(child);
	nmt_fork_copy_abandon(copy);
	ASSERT_TRUE(end_clean(self));
}

TEST_F(ledger, an_abandoned_copy_is_freed_a_region_a_step)
{
	const struct page page = { .mapped = true, .reserver = 1 };
	struct subject subject;
	struct nmt_ledger *child = subject_start(&subject);
	struct nmt_fork_copy *copy;
	long before;

	begin(self, 0);
	for (int i = 0; i < 100; i += 2) {
		self->model.calls++;
		call_mmap(&self->model, self->ledger, i, i + 1, page);
	}
	drain(self->ledger);
	copy = stage_fork(self->ledger, child);
	ASSERT_EQ(promote(self->ledger, 40), NMT_PAUSED);
	copy->abandoned = true;
	destroy(child);
	nmt_fork_copy_abandon(copy);
	self->ledger->staging.excess_steps = ~0U;
	restock(self->ledger);
	before = env.allocations;
	promote(self->ledger, 3);
	ASSERT_EQ(env.allocations, before - 3);
	drain(self->ledger);
	ASSERT_FALSE(is_damaged(self->ledger));
	ASSERT_TRUE(end_clean(self));
}

/* As the check does: says how each page is. Returns the bytes that were wrong. */
static u64 repair(struct model *model, struct nmt_ledger *ledger)
{
	struct page pages[PAGES];
	u64 wrong = 0;

	flatten(ledger, pages);
	for (int i = 0; i < PAGES; i++) {
		const struct page *page = &model->pages[i];
		struct nmt_record draft = {
			.op = page->mapped ? NMT_OP_MAP : NMT_OP_RELEASE,
			.flags = NMT_RECORD_REPAIR,
			.start = BYTES(i),
			.end = BYTES(i + 1),
			.prot = page->prot,
			.site = nmt_site_builtin(&ledger->sites, NMT_SITE_UNKNOWN),
		};

		wrong += page->mapped != pages[i].mapped || page->prot != pages[i].prot;
		restock(ledger);
		nmt_staging_add(ledger, &draft);
		drain(ledger);
	}
	return BYTES(wrong);
}

TEST_F(ledger, a_loss_is_marked_and_can_be_repaired)
{
	int losses = 0;

	for (u64 seed = 0; seed < 5 * SEEDS; seed++) {
		begin(self, seed);
		for (int i = 0; i < 200; i++) {
			env.no_memory = i > 20 && seed % 2;
			nmt_params.max_staged = seed % 2 ? ~0U : 0;
			random_call(&self->model, self->ledger);
			/* Staging always has room for twice the backlog, so let that fill first. */
			if (seed % 2 || self->ledger->lost_events)
				promote(self->ledger, env_random(3));
		}
		drain(self->ledger);
		env.no_memory = false;
		if (!is_damaged(self->ledger) && !self->ledger->degraded)
			ASSERT_TRUE(agrees(self->ledger, &self->model));
		ASSERT_EQ(is_damaged(self->ledger), self->ledger->lost_events > 0);
		losses += is_damaged(self->ledger);
		ASSERT_EQ(repair(&self->model, self->ledger), self->ledger->repaired_bytes);
		ASSERT_EQ(self->ledger->figures[NMT_RESERVED].now,
			  model_bytes(&self->model, false, 0));
		ASSERT_EQ(self->ledger->figures[NMT_COMMITTED].now,
			  model_bytes(&self->model, true, 0));
		ASSERT_TRUE(end_clean(self));
	}
	ASSERT_GT(losses, 4 * SEEDS);
}

static const struct page writable = { .mapped = true, .prot = 3, .reserver = 1, .committer = 1 };

TEST_F(ledger, one_mprotect_is_one_record_and_its_pieces_merge)
{
	begin(self, 0);
	call_mmap(&self->model, self->ledger, 0, 100, writable);
	for (int i = 0; i < 100; i += 2) {
		self->model.calls++;
		call_mprotect(&self->model, self->ledger, i, i + 1, 1, 2);
	}
	drain(self->ledger);
	ASSERT_EQ(self->ledger->regions.count, 100);
	self->model.calls++;
	call_mprotect(&self->model, self->ledger, 0, 100, 0, 2);
	ASSERT_EQ(self->ledger->staging.count, 1);
	drain(self->ledger);
	ASSERT_EQ(self->ledger->regions.count, 1);
	ASSERT_EQ(self->ledger->sequence, 52);
	ASSERT_TRUE(end_clean(self));
}

TEST_F(ledger, a_backlog_of_wide_calls_is_cut_short)
{
	const u64 regions = 2000, calls = 5000;
	unsigned int steps = ~0U;

	begin(self, 0);
	for (u64 i = 0; i < regions + calls; i++) {
		struct nmt_record draft = {
			.op = NMT_OP_MAP,
			.start = i < regions ? BYTES(i) : 0,
			.end = i < regions ? BYTES(i + 1) : BYTES(regions),
			.prot = i < regions ? 3 : i % 2,
			.site = site_numbered(self->ledger, 1),
		};

		nmt_staging_add(self->ledger, &draft);
	}
	while (nmt_promote(self->ledger, &steps, false) == NMT_OUT_OF_STOCK)
		restock(self->ledger);
	ASSERT_LT(~0U - steps, regions * calls / 5);
	ASSERT_GT(self->ledger->lost_events, 0);
	ASSERT_TRUE(is_damaged(self->ledger));
	ASSERT_EQ(self->ledger->figures[NMT_RESERVED].now, BYTES(regions));
	ASSERT_TRUE(end_clean(self));
}

TEST_F(ledger, events_above_the_import_are_left_to_it)
{
	begin(self, 0);
	nmt_trust_init(&self->ledger->trust, BYTES(10));
	call_mmap(&self->model, self->ledger, 8, 12, writable);
	self->model.calls++;
	call_mmap(&self->model, self->ledger, 20, 22, writable);
	drain(self->ledger);
	ASSERT_EQ(self->ledger->figures[NMT_RESERVED].now, BYTES(2));
	ASSERT_FALSE(is_damaged(self->ledger));
	ASSERT_TRUE(end_clean(self));
}

TEST_F(ledger, rename_changes_only_the_path)
{
	struct nmt_record draft = { .op = NMT_OP_RENAME, .flags = NMT_RECORD_UNNUMBERED };
	struct page file = writable;

	begin(self, 0);
	file.kind = NMT_KIND_FILE;
	call_mmap(&self->model, self->ledger, 1, 3, file);
	draft.end = BYTES(PAGES);
	draft.path = nmt_name_new(&self->names, "/file (deleted)", 1, 0);
	nmt_staging_add(self->ledger, &draft);
	drain(self->ledger);
	ASSERT_STREQ(nmt_regions_find(&self->ledger->regions, 0)->path->text, "/file (deleted)");
	ASSERT_EQ(self->ledger->sequence, 1);
	ASSERT_TRUE(agrees(self->ledger, &self->model));
	ASSERT_TRUE(end_clean(self));
}

TEST_F(ledger, a_seek_finds_the_next_region_from_wherever_the_last_one_was)
{
	const u64 count = 6;

	begin(self, 0);
	/* Region i is the second and third page of each four. */
	for (u64 i = 0; i < count; i++) {
		struct nmt_record draft = {
			.op = NMT_OP_MAP,
			.start = BYTES(4 * i + 1),
			.end = BYTES(4 * i + 3),
			.site = site_numbered(self->ledger, 1),
		};

		nmt_staging_add(self->ledger, &draft);
	}
	drain(self->ledger);
	for (u64 from = 0; from <= 4 * count; from++) {
		for (u64 to = 0; to <= 4 * count; to++) {
			const u64 i = (to + 1) / 4;
			const struct nmt_region *region;

			nmt_regions_seek(&self->ledger->regions, BYTES(from));
			region = nmt_regions_seek(&self->ledger->regions, BYTES(to));
			ASSERT_EQ(region ? region->start : 0, i < count ? BYTES(4 * i + 1) : 0);
		}
	}
	ASSERT_TRUE(end_clean(self));
}

TEST_F(ledger, sites_past_the_limit_keep_the_totals)
{
	begin(self, 5);
	nmt_params.max_sites = ARRAY_SIZE(self->ledger->sites.builtin) + 2;
	for (int i = 0; i < CALLS; i++)
		random_call(&self->model, self->ledger);
	drain(self->ledger);
	ASSERT_EQ(self->ledger->sites.count, nmt_params.max_sites);
	ASSERT_EQ(nmt_ledger_review_degraded(self->ledger), NMT_DEGRADED_SITES);
	ASSERT_EQ(self->ledger->figures[NMT_COMMITTED].now, model_bytes(&self->model, true, 0));
	call_munmap(&self->model, self->ledger, 0, PAGES, 0);
	drain(self->ledger);
	ASSERT_EQ(nmt_ledger_review_degraded(self->ledger), 0);
	ASSERT_TRUE(end_clean(self));
}

TEST_F(ledger, an_uncommit_has_a_site_only_if_it_split_a_mapping)
{
	begin(self, 0);
	call_mmap(&self->model, self->ledger, 0, 10, writable);
	for (int split = 0; split < 2; split++) {
		struct nmt_record draft = {
			.op = NMT_OP_MAP,
			.flags = split ? NMT_RECORD_SPLIT : 0,
			.start = BYTES(2 + 4 * split),
			.end = BYTES(3 + 4 * split),
			.site = site_numbered(self->ledger, 2),
		};

		nmt_staging_add(self->ledger, &draft);
	}
	drain(self->ledger);
	ASSERT_EQ(nmt_regions_find(&self->ledger->regions, BYTES(2))->protector, NULL);
	ASSERT_EQ(number_of(nmt_regions_find(&self->ledger->regions, BYTES(6))->protector), 2);
	ASSERT_EQ(peek_site(self->ledger, 2)->figures[NMT_COMMITTED].peak, 0);
	ASSERT_EQ(self->ledger->figures[NMT_COMMITTED].now, BYTES(8));
	ASSERT_TRUE(end_clean(self));
}

TEST_F(ledger, a_shortage_is_reported_until_a_whole_check_has_passed)
{
	struct nmt_trust *trust;

	begin(self, 0);
	trust = &self->ledger->trust;
	env.no_memory = true;
	call_munmap(&self->model, self->ledger, 0, 1, 0);
	env.no_memory = false;
	nmt_trust_begin_check(trust);
	nmt_trust_end_check(trust, false);
	ASSERT_EQ(nmt_ledger_review_degraded(self->ledger), NMT_DEGRADED_MEMORY);
	nmt_trust_begin_check(trust);
	nmt_trust_lose(trust);
	nmt_trust_end_check(trust, true);
	ASSERT_EQ(nmt_ledger_review_degraded(self->ledger), NMT_DEGRADED_MEMORY);
	nmt_trust_begin_check(trust);
	ASSERT_FALSE(nmt_trust_is_exact(trust));
	nmt_trust_end_check(trust, true);
	env.refused = BIT(NMT_FOR_BLOCKS);
	ASSERT_EQ(nmt_ledger_review_degraded(self->ledger), NMT_DEGRADED_MEMORY);
	env.refused = 0;
	ASSERT_EQ(nmt_ledger_review_degraded(self->ledger), 0);
	ASSERT_EQ(self->ledger->lost_events, 1);
	ASSERT_TRUE(end_clean(self));
}

TEST_F(ledger, a_loss_outlasts_the_import)
{
	struct nmt_trust trust;

	for (int lose = 0; lose < 2; lose++) {
		nmt_trust_init(&trust, 0);
		ASSERT_FALSE(nmt_trust_is_exact(&trust));
		if (lose)
			nmt_trust_lose(&trust);
		nmt_trust_end_import(&trust);
		ASSERT_EQ(nmt_trust_is_exact(&trust), !lose);
	}
}

TEST_F(ledger, promoting_restocks_and_pauses_by_itself)
{
	begin(self, 0);
	for (int i = 0; i < 3 * NMT_BATCH; i++)
		random_call(&self->model, self->ledger);
	nmt_staging_settle(self->ledger);
	nmt_ledger_unlock(self->ledger);
	ASSERT_EQ(nmt_ledger_lock_and_promote(self->ledger, 0), NMT_PAUSED);
	do
		nmt_ledger_unlock(self->ledger);
	while (nmt_ledger_lock_and_promote(self->ledger, 0) != NMT_PROMOTED);
	ASSERT_TRUE(agrees(self->ledger, &self->model));
	ASSERT_TRUE(end_clean(self));
}

TEST_HARNESS_MAIN
