// SPDX-License-Identifier: GPL-2.0-only
/* The store of last states when it is full: what is dropped, and what is cut down. */
#include "hardship.h"
#include "suite.h"

#define SMALL (SPARE + GIB)

static bool is_kept(__u64 id)
{
	return !TRY(PROCESS, nmt_process, .id = id);
}

static bool store_is_within_its_limits(void)
{
	return kept_bytes() <= file_number(PARAMETERS "max_kept_kb", "") * KIB &&
	       device_stats().kept_processes <= file_number(PARAMETERS "max_kept", "");
}

static __u64 end_by_oom_kill(struct target *t)
{
	t->site = 1;
	target_map(t, SPARE, 64 * MIB, PROT_RW);
	oom_kill(t, SPARE);
	return t->id;
}

static __u64 end_by_exit(struct target *t)
{
	target_exit(t, 0);
	return t->id;
}

TEST_F(nmt, an_oom_kill_outlives_two_large_jobs)
{
	struct target *victim = target_tracked(0);
	__u64 newest = 0;

	supply_empty_tables();
	parameter_change("max_kept_kb", 512);
	end_by_oom_kill(victim);
	for (int i = 0; i < 2; i++) {
		struct target *job = target_tracked(0);

		target_scatter(job, SMALL, 3000);
		newest = end_by_exit(job);
	}
	ASSERT_TRUE(EVENTUALLY(store_is_within_its_limits()));
	EXPECT_TRUE(is_kept(newest));
	ASSERT_EQ(0, view_take(&victim->view, victim->id));
	EXPECT_EQ(NMT_STATE_OOM_KILLED, victim->view.process->state);
	EXPECT_EQ(0, victim->view.process->degraded);
	EXPECT_EQ(1, target_site_number(victim, view_region(&victim->view, SPARE)->commit_site));
}

static __u64 end_by_crash(struct target *t)
{
	MUST(kill(t->pid, SIGSEGV));
	target_await_end(t);
	return t->id;
}

static struct target *grown(struct target *t)
{
	target_touch(t, target_map(t, 0, 8 * MIB, PROT_RW), 8 * MIB);
	return t;
}

enum {
	SMALL_CHILD,
	LARGE_CHILD,
	CRASHED_CHILD,
	OLDER_ATTACHED,
	NEWER_ATTACHED,
	OOM_KILL,
	RANKS
};

/* Age alone would drop them the other way round. The two newest are there to be spared. */
static void fill_store(__u64 ids[RANKS])
{
	struct target *parent = target_tracked(NMT_ATTACH_FOLLOW);

	supply_empty_tables();
	ids[OOM_KILL] = end_by_oom_kill(target_clone(parent, 0));
	ids[OLDER_ATTACHED] = end_by_exit(target_tracked(0));
	ids[NEWER_ATTACHED] = end_by_exit(target_tracked(0));
	ids[CRASHED_CHILD] = end_by_crash(target_clone(parent, 0));
	ids[LARGE_CHILD] = end_by_exit(grown(target_clone(parent, 0)));
	ids[SMALL_CHILD] = end_by_exit(target_clone(parent, 0));
	end_by_exit(target_tracked(0));
	end_by_exit(target_tracked(0));
}

static const char *out_of_order(const __u64 ids[RANKS])
{
	for (int rank = 1; rank < RANKS; rank++)
		if (!is_kept(ids[rank]) && is_kept(ids[rank - 1]))
			return text("the state of rank %d went before that of rank %d", rank,
				    rank - 1);
	return "";
}

TEST_F(nmt, max_kept_drops_in_the_manuals_order)
{
	__u64 ids[RANKS];

	fill_store(ids);
	for (int rank = 0; rank < OOM_KILL; rank++) {
		parameter_change("max_kept", RANKS + 1 - rank);
		ASSERT_TRUE(EVENTUALLY(store_is_within_its_limits()));
		EXPECT_FALSE(is_kept(ids[rank]));
		ASSERT_TRUE(is_kept(ids[rank + 1]));
	}
}

TEST_F(nmt, max_kept_kb_drops_in_the_same_order)
{
	__u64 ids[RANKS];

	fill_store(ids);
	while (is_kept(ids[NEWER_ATTACHED])) {
		parameter_change("max_kept_kb", kept_bytes() / KIB - 1);
		ASSERT_TRUE(EVENTUALLY(store_is_within_its_limits()));
		ASSERT_FINE(out_of_order(ids));
	}
	EXPECT_TRUE(is_kept(ids[OOM_KILL]));
}

TEST_F(nmt, no_oom_kill_is_dropped_for_its_size)
{
	struct target *victims[] = { target_tracked(0), target_tracked(0), target_tracked(0) };
	__u64 other;

	supply_empty_tables();
	other = end_by_exit(target_tracked(0));
	for (size_t i = 0; i < COUNT(victims); i++)
		end_by_oom_kill(victims[i]);
	parameter_change("max_kept_kb", 1);
	ASSERT_TRUE(EVENTUALLY(!is_kept(other)));
	/* The store's worker comes once a second. */
	sleep(2);
	for (size_t i = 0; i < COUNT(victims); i++) {
		struct target *t = victims[i];

		ASSERT_EQ(0, view_take(&t->view, t->id));
		ASSERT_FINE(view_inconsistent(&t->view));
		EXPECT_EQ(NMT_STATE_OOM_KILLED, t->view.process->state);
		EXPECT_EQ(1, target_site_number(t, view_region(&t->view, SPARE)->commit_site));
	}
}

/* What the categories of a report are made from. */
struct sums {
	__u64 by_kind[NMT_KIND_KERNEL + 1], tagged, of_files, by_site[3], regions;
};

static struct sums sums_of(struct target *t)
{
	struct sums sums = {};

	for (__u32 i = 0; i < VIEW_COUNT(&t->view, REGIONS); i++) {
		const struct nmt_region_info *region = &t->view.regions[i];
		const __u64 size = region->end - region->start;
		const unsigned int site = target_site_number(t, region->reserve_site);

		sums.regions += region->start >= NMT_FOLDED_START ? region->folded : 1;
		sums.by_kind[region->kind] += size;
		sums.tagged += strcmp(t->view.tags[region->tag].name, "cache") ? 0 : size;
		sums.of_files += region->path ? size : 0;
		sums.by_site[site < COUNT(sums.by_site) ? site : 0] += size;
	}
	return sums;
}

/* Site 1 has one large mapping, site 2 has 4,000 small ones, and 400 more sites have a page each. */
static void expect_cut_down(struct __test_metadata *_metadata, bool by_oom_kill)
{
	struct target *t = target_tracked(0);
	struct nmt_process before;
	struct sums whole, cut;

	supply_empty_tables();
	parameter_change("max_kept_kb", 384);
	t->site = 1;
	target_map(t, SPARE, 64 * MIB, PROT_RW);
	for (__u64 i = 0; i < 4400; i++) {
		t->site = i < 4000 ? 2 : i - 4000 + 3;
		target_map(t, SMALL + 2 * i * PAGE, PAGE, i % 4 ? PROT_RW : PROT_NONE);
	}
	MUST(TRY(TAG, nmt_tag_range, .id = t->id, .start = SMALL, .length = MIB, .name = "cache"));
	ASSERT_EXACT(t);
	before = *t->view.process;
	whole = sums_of(t);
	ASSERT_EQ(4000 * PAGE, whole.by_site[2]);
	if (by_oom_kill)
		oom_kill(t, SPARE);
	else
		target_exit(t, 0);

	ASSERT_TRUE(EVENTUALLY(store_is_within_its_limits()));
	ASSERT_EQ(0, view_take(&t->view, t->id));
	ASSERT_FINE(view_inconsistent(&t->view));
	EXPECT_EQ(NMT_DEGRADED_FOLDED, t->view.process->degraded);
	EXPECT_EQ(before.reserved, t->view.process->reserved);
	EXPECT_EQ(before.committed, t->view.process->committed);
	cut = sums_of(t);
	for (size_t kind = 0; kind < COUNT(cut.by_kind); kind++)
		EXPECT_EQ(whole.by_kind[kind], cut.by_kind[kind]);
	EXPECT_EQ(whole.regions, cut.regions);
	EXPECT_EQ(SPARE + 64 * MIB, view_region(&t->view, SPARE)->end);
	EXPECT_EQ(whole.tagged, cut.tagged);
	EXPECT_EQ(whole.of_files, cut.of_files);
	EXPECT_EQ(64 * MIB, cut.by_site[1]);
	EXPECT_EQ(4000 * PAGE, cut.by_site[2]);
}

TEST_F(nmt, an_oom_kill_that_is_too_large_is_cut_down)
{
	expect_cut_down(_metadata, true);
}

TEST_F(nmt, so_is_any_other_last_state)
{
	expect_cut_down(_metadata, false);
}
