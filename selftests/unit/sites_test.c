// SPDX-License-Identifier: GPL-2.0-only
/* Idle sites making room for new ones, and the folding of a last state. */
#include "empty_ledger.h"
#include "ledger/fold.h"

#define BUILTIN_SITES NMT_SITE_UNKNOWN
#define BYTES(pages) ((u64)(pages)*ENV_PAGE)

static void apply(struct nmt_ledger *ledger, struct nmt_record draft)
{
	restock(ledger);
	nmt_staging_add(ledger, &draft);
	promote(ledger, ~0U);
}

static void map_pages(struct nmt_ledger *ledger, u64 first, u64 count, u64 site)
{
	apply(ledger, (struct nmt_record){ .op = NMT_OP_MAP,
					   .start = BYTES(first),
					   .end = BYTES(first + count),
					   .prot = NMT_PROT_READ,
					   .site = site_numbered(ledger, site) });
}

static bool has_site(struct nmt_ledger *ledger, u64 number)
{
	struct nmt_site_cursor cursor = {};
	struct nmt_site *site;

	while ((site = nmt_sites_next(ledger, &cursor)) && number_of(site) != number)
		;
	return site;
}

TEST_F(ledger, the_longest_idle_site_goes_at_max_sites)
{
	nmt_params.max_sites = BUILTIN_SITES + 10;
	map_pages(self->ledger, 0, 1, 1);
	for (u64 number = 3; number <= 1000; number++) {
		ASSERT_EQ(number_of(peek_site(self->ledger, number)), number);
		peek_site(self->ledger, 2);
	}
	ASSERT_EQ(self->ledger->sites.count, nmt_params.max_sites);
	ASSERT_EQ(self->ledger->degraded, 0);
	for (u64 number = 1; number <= 1000; number++)
		ASSERT_EQ(has_site(self->ledger, number), number <= 2 || number > 992);
}

TEST_F(ledger, idle_sites_stay_until_memory_is_short)
{
	for (u64 number = 1; number <= 100; number++)
		peek_site(self->ledger, number);
	ASSERT_EQ(self->ledger->sites.count, BUILTIN_SITES + 100);
	env.refused = BIT(NMT_FOR_IDLE);
	for (u64 number = 101; number <= 200; number++)
		peek_site(self->ledger, number);
	ASSERT_EQ(self->ledger->sites.count, BUILTIN_SITES + 1);
}

TEST_F(ledger, no_site_goes_while_a_reader_is_open)
{
	struct nmt_reader reader = {};

	nmt_params.max_sites = BUILTIN_SITES + 10;
	for (u64 number = 1; number <= 10; number++)
		peek_site(self->ledger, number);
	nmt_reader_open(self->ledger, &reader);
	ASSERT_EQ(number_of(peek_site(self->ledger, 11)), 11);
	for (u64 number = 12; number <= 100; number++)
		peek_site(self->ledger, number);
	ASSERT_TRUE(has_site(self->ledger, 1));
	ASSERT_EQ(self->ledger->sites.count, 2 * nmt_params.max_sites);
	nmt_reader_close(self->ledger);
}

static void end_and_fold(struct nmt_ledger *ledger, u32 keep)
{
	ledger->closed = true;
	UNLOCKED(ledger, nmt_ledger_shrink(ledger));
	assert(nmt_ledger_can_fold(ledger, keep));
	UNLOCKED(ledger, nmt_ledger_fold(ledger, keep));
	assert(!nmt_ledger_can_fold(ledger, keep));
}

struct sums {
	u64 by_class[2][2][3]; /* kind, protection and tag */
	u64 by_site[4]; /* reserved; 0 stands for all the others */
	u64 of_files, regions;
};

static struct sums sums_of(struct nmt_ledger *ledger)
{
	struct nmt_region *region;
	struct sums sums = {};
	u64 end = 0;

	for (region = nmt_regions_find(&ledger->regions, 0); region; region = region->next) {
		const u64 size = region->end - region->start, site = number_of(region->reserver);

		assert(region->start >= end && size);
		end = region->end;
		sums.by_class[!!region->kind][region->prot][region->tag] += size;
		sums.by_site[site < ARRAY_SIZE(sums.by_site) ? site : 0] += size;
		sums.of_files += region->path ? size : 0;
		sums.regions += region->start >= NMT_FOLDED_START ? region->folded : 1;
	}
	return sums;
}

/* Site 1 has one large mapping, site 2 has many small ones, site 3 has blocks, and the rest little. */
TEST_F(ledger, folding_keeps_the_totals_and_the_largest_sites)
{
	static const char name[NMT_NAME_SIZE] = "worker";
	struct nmt_block block = { .length = BYTES(500), .weight = BYTES(500) };
	struct nmt_ledger *ledger = self->ledger;
	struct nmt_figure figures[NMT_FIGURES];
	struct sums before, after;
	long bytes;

	for (u64 i = 0; i < 5000; i++) {
		const bool is_file = !env_random(4);

		apply(ledger,
		      (struct nmt_record){
			      .op = NMT_OP_MAP,
			      .start = BYTES(2 * i),
			      .end = BYTES(2 * i + 1),
			      .prot = env_random(2),
			      .kind = is_file ? NMT_KIND_FILE : NMT_KIND_ANON,
			      .tag = env_random(3),
			      .path = is_file ? nmt_name_new(ledger->account, "/file", i, 0) : NULL,
			      .site = site_numbered(ledger, i % 2 ? 2 : 4 + i),
		      });
	}
	map_pages(ledger, 20000, 1000, 1);
	nmt_thread_add(ledger, 7, BYTES(9001), name);
	block.site = site_numbered(ledger, 3);
	nmt_block_add(ledger, &block);
	block = (struct nmt_block){ .address = 1,
				    .weight = 9,
				    .site = site_numbered(ledger, 9999) };
	nmt_block_add(ledger, &block);
	before = sums_of(ledger);
	memcpy(figures, ledger->figures, sizeof(figures));
	bytes = self->subject.account.bytes;

	end_and_fold(ledger, 16);
	after = sums_of(ledger);
	ASSERT_EQ(memcmp(&before, &after, sizeof(before)), 0);
	ASSERT_EQ(memcmp(figures, ledger->figures, sizeof(figures)), 0);
	ASSERT_LT(self->subject.account.bytes, bytes / 50);
	ASSERT_EQ(ledger->sites.count, BUILTIN_SITES + 16);
	ASSERT_EQ(peek_site(ledger, 3)->figures[NMT_MALLOC].now, BYTES(500));
	ASSERT_EQ(ledger->sites.builtin[NMT_SITE_UNKNOWN - 1].figures[NMT_MALLOC].now, 9);
	ASSERT_EQ(nmt_regions_find(&ledger->regions, BYTES(20000))->end, BYTES(21000));
	ASSERT_EQ(nmt_regions_find(&ledger->regions, BYTES(9000))->end, BYTES(9001));
	ASSERT_EQ(nmt_ledger_review_degraded(ledger), NMT_DEGRADED_FOLDED);
}

TEST_F(ledger, folding_bounds_the_paths_that_it_keeps)
{
	for (u64 i = 0; i < 5000; i++) {
		char path[32];

		snprintf(path, sizeof(path), "/file%llu", (unsigned long long)i);
		apply(self->ledger, (struct nmt_record){
					    .op = NMT_OP_MAP,
					    .start = BYTES(i),
					    .end = BYTES(i + 1),
					    .kind = NMT_KIND_FILE,
					    .path = nmt_name_new(self->ledger->account, path, i, 0),
					    .site = site_numbered(self->ledger, 1),
				    });
	}
	end_and_fold(self->ledger, 16);
	ASSERT_LT(self->ledger->regions.count, 1100);
	ASSERT_EQ(sums_of(self->ledger).by_site[1], BYTES(5000));
	ASSERT_EQ(sums_of(self->ledger).regions, 5000);
}

TEST_HARNESS_MAIN
