// SPDX-License-Identifier: GPL-2.0-only
/* Who touched the pages, through all that can happen to a page. */
#include <stdlib.h>

#include "touched.h"

TEST_F(nmt, each_site_has_the_pages_that_it_wrote_first)
{
	struct target *t = arena_target(64 * MIB, 0);

	touch_from(t, 1, 0, 8 * MIB);
	touch_from(t, 2, 0, 12 * MIB);
	target_read(t, SPARE + 32 * MIB, 8 * MIB);
	ASSERT_EXACT(t);
	EXPECT_EQ(SAMPLE, t->view.head.touch_bytes);
	EXPECT_EQ(8 * MIB, touched_by(t, 1));
	EXPECT_EQ(4 * MIB, touched_by(t, 2));
	EXPECT_EQ(12 * MIB, touched_by(t, ANY_SITE));
}

TEST_F(nmt, pages_that_were_given_back_count_for_nobody)
{
	struct target *t = arena_target(16 * MIB, 0);

	pin_to_cpu(t->pid, 0);
	for (unsigned int site = 1; site <= 4; site++)
		touch_from(t, site, (site - 1) * 4 * MIB, 4 * MIB);
	advise(t, 0, 4 * MIB, MADV_DONTNEED);
	target_unmap(t, SPARE + 4 * MIB, 4 * MIB);
	target_map(t, SPARE + 8 * MIB, 4 * MIB, PROT_RW);
	advise(t, 12 * MIB, 4 * MIB, MADV_FREE);
	/* This ends the batch in which the kernel marks the pages as lazily freed. */
	advise(t, 0, PAGE, MADV_COLD);
	MUST(file_write("/proc/sys/vm/compact_memory", "1"));
	target_read(t, SPARE, 4 * MIB);
	MUST(view_take(&t->view, t->id));
	EXPECT_EQ(0, touched_in(t, ANY_SITE, 0, 12 * MIB, 0));
	EXPECT_ABOUT(0, touched_by(t, 4));

	touch_from(t, 5, 0, 4 * MIB);
	touch_from(t, 6, 8 * MIB, 4 * MIB);
	ASSERT_EXACT(t);
	EXPECT_EQ(4 * MIB, touched_by(t, 5));
	EXPECT_EQ(4 * MIB, touched_by(t, 6));
	EXPECT_EQ(0, touched_by(t, 1) + touched_by(t, 3));
}

TEST_F(nmt, populating_locking_and_reading_into_a_buffer_all_touch)
{
	const int zero = MUST(open("/dev/zero", O_RDONLY));
	struct target *t = arena_target(8 * MIB, 0);

	t->site = 1;
	MUST(REMOTE(t, mmap, SPARE + GIB, 4 * MIB, PROT_RW, MAP_PLAIN | MAP_FIXED | MAP_POPULATE,
		    -1));
	t->site = 2;
	MUST(REMOTE(t, mlock, SPARE, 2 * MIB));
	t->site = 3;
	ASSERT_EQ(6 * MIB, REMOTE(t, read, zero, SPARE + 2 * MIB, 6 * MIB));
	ASSERT_EXACT(t);
	EXPECT_EQ(4 * MIB, touched_by(t, 1));
	EXPECT_EQ(2 * MIB, touched_by(t, 2));
	EXPECT_EQ(6 * MIB, touched_by(t, 3));
}

TEST_F(nmt, a_copy_on_write_belongs_to_the_writer)
{
	struct target *t = arena_target(8 * MIB, NMT_ATTACH_FOLLOW), *child;

	touch_from(t, 1, 0, 8 * MIB);
	child = target_clone(t, 0);
	touch_from(child, 2, 0, 2 * MIB);
	touch_from(t, 3, 4 * MIB, 4 * MIB);
	ASSERT_EXACT(child);
	EXPECT_EQ(2 * MIB, touched_by(child, 2));
	EXPECT_EQ(2 * MIB, touched_by(child, ANY_SITE));
	ASSERT_EXACT(t);
	EXPECT_EQ(4 * MIB, touched_by(t, 1));
	EXPECT_EQ(4 * MIB, touched_by(t, 3));
}

TEST_F(nmt, touches_follow_mremap)
{
	const __u64 to = GIB + 5 * PAGE;
	struct target *t = target_start();

	MUST(REMOTE(t, prctl, PR_SET_THP_DISABLE, 1));
	target_map(t, SPARE, 16 * MIB, PROT_RW);
	touch_from(t, 1, 0, 4 * MIB);
	t->id = attach(t->pid, NMT_ATTACH_TOUCH);
	touch_from(t, 2, 4 * MIB, 12 * MIB);
	target_map(t, SPARE + to, 12 * MIB, PROT_RW);
	touch_from(t, 3, to, 12 * MIB);
	/* It moves half, over other pages, and grows it. */
	MUST(REMOTE(t, mremap, SPARE, 8 * MIB, 12 * MIB, MREMAP_MAYMOVE | MREMAP_FIXED,
		    SPARE + to));
	ASSERT_EXACT(t);
	EXPECT_EQ(4 * MIB, touched_in(t, 2, to + 4 * MIB, 4 * MIB, 0));
	EXPECT_EQ(12 * MIB, touched_by(t, 2));
	EXPECT_EQ(12 * MIB, touched_by(t, ANY_SITE));

	advise(t, to + 4 * MIB, 2 * MIB, MADV_DONTNEED);
	touch_from(t, 4, to, 12 * MIB);
	ASSERT_EXACT(t);
	EXPECT_EQ(10 * MIB, touched_by(t, 2));
	EXPECT_EQ(6 * MIB, touched_by(t, 4));

	/* What is mapped there next has other samples. */
	target_map(t, SPARE + to, 12 * MIB, PROT_RW);
	touch_from(t, 5, to, 12 * MIB);
	ASSERT_EXACT(t);
	EXPECT_ABOUT(12 * MIB, touched_in(t, ANY_SITE, to, 12 * MIB, 0));
	EXPECT_EQ(8 * MIB, touched_by(t, 2));
}

TEST_F(nmt, swap_and_migration_keep_the_owner)
{
	struct target *t = arena_target(16 * MIB, 0);

	swap_enable();
	touch_from(t, 1, 0, 16 * MIB);
	advise(t, 0, 16 * MIB, MADV_PAGEOUT);
	ASSERT_EXACT(t);
	ASSERT_LT(8 * MIB, view_region(&t->view, SPARE)->swapped);
	EXPECT_EQ(16 * MIB, touched_by(t, 1));
	touch_from(t, 2, 0, 16 * MIB);
	MUST(file_write("/proc/sys/vm/compact_memory", "1"));
	ASSERT_EXACT(t);
	EXPECT_EQ(16 * MIB, touched_by(t, 1));
	EXPECT_EQ(0, touched_by(t, 2));
}

#define PATTERN_PAGES (64 * MIB / PAGE)

/* Writes to PATTERN_PAGES pages: one in each args[0], at its start or else at a random place. */
static __s64 write_pattern(struct mailbox *box)
{
	__u64 stride = box->args[0], seed = box->args[1];

	for (__u64 i = 0; i < PATTERN_PAGES; i++)
		*(char *)(SPARE + (i * stride + (seed ? random_below(&seed, stride) : 0)) * PAGE) =
			1;
	return 0;
}

/* The standard deviation is at most 6.25%, so one run is allowed five of them. */
TEST_F(nmt, estimates_hold_for_strided_and_random_touches)
{
	static const __u64 patterns[][2] = { { 1, 0 }, { 64, 0 }, { 16, 1 } };
	const __u64 runs = env_number("NMT_TOUCH_RUNS", 1);

	for (size_t i = runs == 1; i < COUNT(patterns); i++) {
		unsigned int close = 0, run = 0;

		/* The runs that cannot change the verdict are left out. */
		while (close * 100 < runs * 95 && (run - close) * 100 <= runs * 5) {
			struct target *t = target_start();
			__s64 error;

			MUST(REMOTE(t, prctl, PR_SET_THP_DISABLE, 1));
			MUST(REMOTE(t, mmap, SPARE, 4 * GIB, PROT_RW,
				    MAP_PLAIN | MAP_FIXED | MAP_NORESERVE, -1));
			t->id = attach(t->pid, NMT_ATTACH_TOUCH);
			supply_empty_tables();
			RUN(t, write_pattern, patterns[i][0], patterns[i][1] * ++run);
			MUST(view_take(&t->view, t->id));
			error = llabs((__s64)(touched_by(t, ANY_SITE) - 64 * MIB));
			EXPECT_GT(20 * MIB, error);
			close += error <= 64 * MIB * 15 / 100;
			target_free(t);
		}
		TH_LOG("stride %llu: %u of %u within 15%%", patterns[i][0], close, run);
		if (runs >= 100)
			EXPECT_LE(runs * 95, close * 100);
	}
}

static __u64 tracker_bytes(const struct target *t)
{
	return process_by_id(t->id).tracker_bytes;
}

TEST_F(nmt, touches_whose_pages_have_gone_are_dropped_unasked)
{
	struct target *t = arena_target(MIB, 0);
	__u64 before;

	MUST(REMOTE(t, prctl, PR_SET_THP_DISABLE, 0));
	touch_from(t, 1, 0, MIB);
	before = tracker_bytes(t);
	/* 768 touches take 36 KiB. */
	for (__u64 offset = GIB; offset < GIB + 192 * MIB; offset += 16 * MIB) {
		target_map(t, SPARE + offset, 16 * MIB, PROT_RW);
		touch_from(t, 1, offset, 16 * MIB);
		target_unmap(t, SPARE + offset, 16 * MIB);
	}
	EXPECT_TRUE(EVENTUALLY(tracker_bytes(t) < before + 28 * KIB));
}

static bool faults_are_hooked(void)
{
	char *functions = file_read("/sys/kernel/tracing/enabled_functions");
	const bool hooked = strstr(functions, "_add_new_anon_rmap");

	free(functions);
	return hooked;
}

TEST_F(nmt, faults_are_hooked_only_while_some_process_records_touches)
{
	struct target *t = target_tracked(0), *other = target_start();

	target_map(t, SPARE, 8 * MIB, PROT_RW);
	ASSERT_TRUE(EVENTUALLY(!faults_are_hooked()));
	MUST(TRY(ATTACH, nmt_attach, .pid = other->pid, .flags = NMT_ATTACH_TOUCH,
		 .level = NMT_LEVEL_SUMMARY));
	EXPECT_FALSE(faults_are_hooked());
	attach(t->pid, NMT_ATTACH_TOUCH);
	EXPECT_TRUE(faults_are_hooked());
	touch_from(t, 1, 0, 4 * MIB);
	ASSERT_EXACT(t);
	EXPECT_EQ(4 * MIB, touched_by(t, 1));

	attach(t->pid, NMT_ATTACH_NO_TOUCH);
	ASSERT_EXACT(t);
	EXPECT_EQ(0, t->view.head.touch_bytes);
	EXPECT_EQ(0, VIEW_COUNT(&t->view, TOUCHES));
	EXPECT_TRUE(EVENTUALLY(!faults_are_hooked()));
}

TEST_F(nmt, a_limit_costs_touches_and_says_so)
{
	struct target *t = arena_target(32 * MIB, 0);

	touch_from(t, 1, 0, MIB);
	parameter_change("max_process_kb", tracker_bytes(t) / KIB);
	touch_from(t, 1, 0, 32 * MIB);
	ASSERT_FINE(target_wrong(t));
	EXPECT_GT(32 * MIB, touched_by(t, 1));
	EXPECT_TRUE(t->view.process->degraded & NMT_DEGRADED_TOUCHES);
}
