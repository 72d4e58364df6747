// SPDX-License-Identifier: GPL-2.0-only
/* Tracking that stays on for months: reaching a limit once leaves no lasting harm. */
#include "suite.h"

static bool says_memory_is_short(struct target *t)
{
	MUST(view_take(&t->view, t->id));
	return t->view.process->degraded & NMT_DEGRADED_MEMORY;
}

/* The module stocks up before it needs to, so a refusal can come and go with nothing lost. */
TEST_F(nmt, a_brief_shortage_leaves_no_mark)
{
	struct target *t = target_start();
	__u64 pages = 0;

	MUST(TRY(ATTACH, nmt_attach, .pid = t->pid, .level = NMT_LEVEL_SUMMARY));
	t->id = id_of_pid(t->pid);
	parameter_change("max_process_kb", 0);
	while (!process_by_id(t->id).degraded) {
		ASSERT_GT(10000, ++pages);
		target_map(t, SPARE + 2 * pages * PAGE, PAGE, PROT_RW);
	}
	machine_restore();
	EXPECT_TRUE(EVENTUALLY(!says_memory_is_short(t)));
	ASSERT_FINE(target_wrong(t));
	if (!t->view.process->lost_events)
		ASSERT_EXACT(t);
}

TEST_F(nmt, a_long_one_leaves_only_the_count_of_what_was_lost)
{
	struct target *t = target_tracked(0);

	supply_empty_tables();
	parameter_change("max_process_kb", process_by_id(t->id).tracker_bytes / KIB + 64);
	target_scatter(t, SPARE, 3000);
	ASSERT_TRUE(says_memory_is_short(t));
	machine_restore();
	EXPECT_TRUE(EVENTUALLY(!says_memory_is_short(t)));
	ASSERT_FINE(target_wrong(t));
	EXPECT_LT(0, t->view.process->lost_events);
	EXPECT_TRUE(t->view.process->degraded & NMT_DEGRADED_LOST_EVENTS);
}

/*
 * Site 1 holds a page throughout, site 2 only a reservation that site 3 has committed, and site 4
 * only a hole in that.
 */
static void outlast_passing_sites(struct __test_metadata *_metadata, struct target *t)
{
	const __u64 leaked = SPARE + GIB;
	const unsigned int leaker = TARGET_SITES - 1;
	const struct nmt_region_info *region;
	__u32 first;

	t->site = 1;
	target_map(t, SPARE, PAGE, PROT_RW);
	t->site = 2;
	target_map(t, SPARE + MIB, 3 * PAGE, PROT_NONE);
	t->site = 3;
	target_protect(t, SPARE + MIB, 3 * PAGE, PROT_RW);
	t->site = 4;
	target_protect(t, SPARE + MIB + PAGE, PAGE, PROT_NONE);
	ASSERT_EXACT(t);
	first = view_region(&t->view, SPARE)->commit_site;
	for (t->site = 5; t->site < leaker; t->site++)
		target_unmap(t, target_map(t, 0, PAGE, PROT_RW), PAGE);
	for (__u64 i = 0; i < 32; i++)
		target_map(t, leaked + i * MIB, MIB, PROT_RW);

	ASSERT_FINE(target_wrong(t));
	region = view_region(&t->view, leaked);
	EXPECT_EQ(leaker, target_site_number(t, region->commit_site));
	EXPECT_EQ(32 * MIB, view_committed_by(&t->view, region->commit_site));
	EXPECT_EQ(first, view_region(&t->view, SPARE)->commit_site);
	EXPECT_EQ(1, target_site_number(t, first));
	EXPECT_EQ(2, target_site_number(t, view_region(&t->view, SPARE + MIB)->reserve_site));
	EXPECT_EQ(3, target_site_number(t, view_region(&t->view, SPARE + MIB)->commit_site));
	ASSERT_FINE(view_unhealthy(&t->view, 0));
	EXPECT_EQ(4,
		  target_site_number(t, view_region(&t->view, SPARE + MIB + PAGE)->uncommit_site));
}

TEST_F(nmt, empty_sites_make_room_at_max_sites)
{
	struct target *t = target_tracked(0);

	parameter_change("max_sites", 100);
	outlast_passing_sites(_metadata, t);
	EXPECT_GE(100 + NMT_SITE_UNKNOWN, VIEW_COUNT(&t->view, SITES));
}

TEST_F(nmt, and_at_max_process_kb)
{
	struct target *t = target_tracked(0);

	/* The first walk may set up caches. */
	t->site = 1;
	target_map(t, SPARE, PAGE, PROT_RW);
	parameter_change("max_process_kb", (process_by_id(t->id).tracker_bytes / KIB + 48) * 4 / 3);
	outlast_passing_sites(_metadata, t);
}

#define LONGEST_BLOCK ((1ULL << 48) - 1)
/* One more than 64 bits can sum. */
#define TOO_MANY_BLOCKS 65537

/* Arguments: the operation, the kind of block, and how many. */
static __s64 record_longest_blocks(struct mailbox *box)
{
	const int fd = MUST(open(NMT_SELF_DEVICE, O_RDWR));

	for (__u64 i = 0; i < box->args[2]; i++)
		MUST(TRY_ON(fd, RECORD, nmt_block_record, .op = box->args[0], .kind = box->args[1],
			    .address = SPARE + 16 * i, .length = LONGEST_BLOCK));
	return close(fd);
}

static __u64 bytes_of_blocks(struct target *t, enum nmt_block_kind kind)
{
	MUST(view_take(&t->view, t->id));
	return kind == NMT_BLOCK_ARENA ? t->view.tags[0].arena_bytes : t->view.process->malloc;
}

TEST_F(nmt, sums_of_blocks_do_not_wrap)
{
	for (int kind = NMT_BLOCK_CUSTOM; kind <= NMT_BLOCK_ARENA; kind++) {
		struct target *t = target_tracked(0);

		supply_empty_tables();
		RUN(t, record_longest_blocks, NMT_BLOCK_ALLOC, kind, 4);
		ASSERT_EQ(4 * LONGEST_BLOCK, bytes_of_blocks(t, kind));
		RUN(t, record_longest_blocks, NMT_BLOCK_ALLOC, kind, TOO_MANY_BLOCKS);
		EXPECT_LE(4 * LONGEST_BLOCK, bytes_of_blocks(t, kind));
		/* A diff subtracts these as signed numbers. */
		EXPECT_GE((__u64)INT64_MAX, bytes_of_blocks(t, kind));
		EXPECT_TRUE(t->view.process->degraded & NMT_DEGRADED_BLOCKS);
		ASSERT_FINE(view_inconsistent(&t->view));
		RUN(t, record_longest_blocks, NMT_BLOCK_FREE, kind, TOO_MANY_BLOCKS);
		EXPECT_EQ(0, bytes_of_blocks(t, kind));
	}
}
