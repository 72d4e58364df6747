// SPDX-License-Identifier: GPL-2.0-only
/* Private and shared pages, and the pages at the peak and at the end. */
#include "touched.h"

static __u64 rollup(const struct target *t, const char *key)
{
	return file_number(text("/proc/%d/smaps_rollup", t->pid), key);
}

/* The test shares pages with its targets, and copies some as it runs. So a few tries may differ. */
static bool sharing_is_the_kernels(struct target *t)
{
	__u64 private_bytes = 0;

	MUST(view_take(&t->view, t->id));
	for (__u32 i = 0; i < VIEW_COUNT(&t->view, REGIONS); i++)
		private_bytes += t->view.regions[i].private_bytes;
	return private_bytes == rollup(t, "Private_Clean:") + rollup(t, "Private_Dirty:") &&
	       t->view.head.pss / KIB * KIB == rollup(t, "Pss:");
}

static __u64 private_at(const struct target *t, __u64 offset)
{
	return view_region(&t->view, SPARE + offset)->private_bytes;
}

TEST_F(nmt, private_and_pss_are_the_kernels)
{
	struct target *t = target_tracked(NMT_ATTACH_FOLLOW), *child;

	/* These are huge pages where the kernel has them, and a copy splits one. */
	target_map(t, SPARE, 6 * MIB, PROT_RW);
	MUST(REMOTE(t, mmap, SPARE + GIB, 2 * MIB, PROT_RW, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED,
		    -1));
	touch_from(t, 0, 0, 6 * MIB);
	touch_from(t, 0, GIB, 2 * MIB);
	ASSERT_TRUE(EVENTUALLY(sharing_is_the_kernels(t)));
	EXPECT_EQ(6 * MIB, private_at(t, 0));

	child = target_clone(t, 0);
	touch_from(child, 0, 0, MIB);
	target_read(child, SPARE + GIB, MIB);
	ASSERT_TRUE(EVENTUALLY(sharing_is_the_kernels(child)));
	EXPECT_EQ(MIB, private_at(child, 0));
	EXPECT_EQ(0, private_at(child, GIB));
	ASSERT_TRUE(EVENTUALLY(sharing_is_the_kernels(t)));
	EXPECT_EQ(MIB, private_at(t, GIB));
}

static void map_from(struct target *t, unsigned int site, __u64 offset, __u64 size)
{
	t->site = site;
	target_map(t, SPARE + offset, size, PROT_RW);
	t->site = 0;
}

static struct nmt_site_info shares_of(const struct target *t, unsigned int number)
{
	for (__u32 i = 0; i < VIEW_COUNT(&t->view, SITES); i++)
		if (target_site_number(t, t->view.sites[i].id) == number)
			return t->view.sites[i];
	return (struct nmt_site_info){};
}

TEST_F(nmt, the_peak_outlasts_the_memory)
{
	struct target *t = arena_target(MIB, 0);
	const __u64 began = now_ms();

	map_from(t, 1, GIB, 8 * MIB);
	map_from(t, 2, 2 * GIB, 64 * MIB);
	touch_from(t, 3, 2 * GIB, 48 * MIB);
	ASSERT_TRUE(EVENTUALLY(peak_is_counted(t)));
	target_unmap(t, SPARE + 2 * GIB, 64 * MIB);
	map_from(t, 1, 3 * GIB, 16 * MIB);
	touch_from(t, 4, 3 * GIB, 16 * MIB);
	ASSERT_EXACT(t);
	EXPECT_EQ(8 * MIB, shares_of(t, 1).committed_at_peak);
	EXPECT_EQ(0, shares_of(t, 1).resident_at_peak);
	EXPECT_EQ(64 * MIB, shares_of(t, 2).committed_at_peak);
	EXPECT_LT(42 * MIB, shares_of(t, 2).resident_at_peak);
	/* A count that was extended by touches is an estimate, which may be 4% too high. */
	EXPECT_GE(50 * MIB, shares_of(t, 2).resident_at_peak);
	EXPECT_LT(42 * MIB, shares_of(t, 3).touched_at_peak);
	EXPECT_EQ(0, shares_of(t, 4).touched_at_peak);
	EXPECT_LT(began - 100, t->view.head.peak_committed_at / 1000000);
	EXPECT_LE(t->view.head.peak_committed_at, t->view.head.counted_peak_at);
}

/* A count that was only extended by new touches would leave the first site all its pages. */
TEST_F(nmt, the_peak_leaves_out_what_was_given_back_on_the_way_up)
{
	struct target *t = arena_target(MIB, 0);

	map_from(t, 1, GIB, 32 * MIB);
	map_from(t, 2, 2 * GIB, 64 * MIB);
	touch_from(t, 3, GIB, 32 * MIB);
	for (__u64 step = 0; step < 32; step++) {
		ASSERT_TRUE(EVENTUALLY(peak_is_counted(t)));
		advise(t, GIB + step * MIB, MIB, MADV_DONTNEED);
		touch_from(t, 4, 2 * GIB + 2 * step * MIB, 2 * MIB);
	}
	ASSERT_TRUE(EVENTUALLY(peak_is_counted(t)));
	EXPECT_GT(t->view.process->peak_resident / 10 * 11, t->view.head.counted_peak);
	EXPECT_GT(10 * MIB, shares_of(t, 1).resident_at_peak);
	EXPECT_GT(10 * MIB, shares_of(t, 3).touched_at_peak);
	EXPECT_LT(48 * MIB, shares_of(t, 2).resident_at_peak);
	EXPECT_LT(48 * MIB, shares_of(t, 4).touched_at_peak);
}

/* Each of these mappings is far smaller than what one touch stands for. */
TEST_F(nmt, the_peak_has_the_pages_of_small_mappings)
{
	const __u64 size = 64 << 10;
	struct target *t = arena_target(32 * MIB, 0);

	touch_from(t, 1, 0, 32 * MIB);
	ASSERT_TRUE(EVENTUALLY(peak_is_counted(t)));
	for (__u64 i = 0; i < 512; i++) {
		map_from(t, 2, GIB + 2 * i * size, size);
		touch_from(t, 3, GIB + 2 * i * size, size);
	}
	ASSERT_TRUE(EVENTUALLY(peak_is_counted(t)));
	EXPECT_LT(24 * MIB, shares_of(t, 2).resident_at_peak);
	EXPECT_GE(32 * MIB, shares_of(t, 2).resident_at_peak);
}

TEST_F(nmt, the_peak_is_counted_without_touches_too)
{
	struct target *t = arena_target(16 * MIB, NMT_ATTACH_NO_TOUCH);

	touch_from(t, 1, 0, 16 * MIB);
	ASSERT_TRUE(EVENTUALLY(peak_is_counted(t)));
	EXPECT_LT(14 * MIB, view_site(&t->view, NMT_SITE_BEFORE_ATTACH)->resident_at_peak);
}

TEST_F(nmt, a_last_state_has_the_pages_of_its_end)
{
	struct target *t = arena_target(16 * MIB, 0);

	swap_enable();
	map_from(t, 1, 16 * MIB, 16 * MIB);
	touch_from(t, 2, 0, 28 * MIB);
	advise(t, 0, 10 * MIB, MADV_DONTNEED);
	advise(t, 16 * MIB, 4 * MIB, MADV_PAGEOUT);
	target_kill(t);
	MUST(view_take(&t->view, t->id));
	ASSERT_FINE(view_inconsistent(&t->view));
	EXPECT_EQ(0, t->view.head.last_count_age);
	EXPECT_EQ(6 * MIB, view_region(&t->view, SPARE)->resident);
	EXPECT_LT(0, view_region(&t->view, SPARE + 16 * MIB)->swapped);
	EXPECT_EQ(12 * MIB, view_region(&t->view, SPARE + 16 * MIB)->resident +
				    view_region(&t->view, SPARE + 16 * MIB)->swapped);
	EXPECT_EQ(18 * MIB, touched_by(t, 2));
}
