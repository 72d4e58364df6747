// SPDX-License-Identifier: GPL-2.0-only
/* Touches in transparent huge pages, which a PREEMPT_RT kernel does not have. */
#include "touched.h"

#define THP "/sys/kernel/mm/transparent_hugepage/"
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

static struct target *huge_target(__u64 size)
{
	struct target *t = arena_target(size, 0);

	setting_change(THP "enabled", "madvise");
	MUST(REMOTE(t, prctl, PR_SET_THP_DISABLE, 0));
	return t;
}

/* From args[0], for args[1] bytes, writes one byte in each args[2]. */
static __s64 write_bytes(struct mailbox *box)
{
	for (__u64 offset = 0; offset < box->args[1]; offset += box->args[2])
		*(char *)(SPARE + box->args[0] + offset) = 1;
	return 0;
}

static __u64 unused_in(const struct target *t, __u64 offset, __u64 size)
{
	return touched_in(t, ANY_SITE, offset, size, NMT_TOUCH_UNUSED);
}

static __u8 shift_of_first_touch(const struct target *t)
{
	__u32 i = 0;

	while (i < VIEW_COUNT(&t->view, TOUCHES) && t->view.touches[i].address < SPARE)
		i++;
	INSIST(i < VIEW_COUNT(&t->view, TOUCHES));
	return t->view.touches[i].huge_shift;
}

TEST_F(nmt, only_huge_pages_that_were_barely_written_are_unused)
{
	struct target *t = huge_target(24 * MIB);

	advise(t, 0, 24 * MIB, MADV_HUGEPAGE);
	RUN(t, write_bytes, 77 * PAGE, 8 * MIB - 77 * PAGE, HUGE_PAGE);
	RUN(t, write_bytes, 8 * MIB, 8 * MIB, PAGE);
	touch_from(t, 1, 16 * MIB, 8 * MIB);
	ASSERT_EXACT(t);
	ASSERT_EQ(24 * MIB, view_region(&t->view, SPARE)->huge);
	EXPECT_EQ(24 * MIB, touched_by(t, ANY_SITE));
	EXPECT_EQ(21, shift_of_first_touch(t));
	EXPECT_LE(7 * MIB, unused_in(t, 0, 8 * MIB));
	EXPECT_EQ(0, unused_in(t, 8 * MIB, 16 * MIB));

	/* A part that is given back and touched again is its new toucher's. */
	advise(t, 16 * MIB, MIB, MADV_DONTNEED);
	touch_from(t, 2, 16 * MIB, MIB);
	target_kill(t);
	MUST(view_take(&t->view, t->id));
	EXPECT_EQ(7 * MIB, touched_by(t, 1));
	EXPECT_EQ(MIB, touched_by(t, 2));
	EXPECT_LE(7 * MIB, unused_in(t, 0, 8 * MIB));
}

/* Before Linux 6.8 there is one size, and the same writes bring in pages of that. */
TEST_F(nmt, huge_pages_of_a_smaller_size)
{
	const bool has_sizes = !access(THP "hugepages-64kB/enabled", F_OK);
	struct target *t = huge_target(16 * MIB);

	if (has_sizes)
		setting_change(THP "hugepages-64kB/enabled", "always");
	else
		advise(t, 0, 16 * MIB, MADV_HUGEPAGE);
	RUN(t, write_bytes, 0, 16 * MIB, 64 * KIB);
	ASSERT_EXACT(t);
	ASSERT_EQ(16 * MIB, view_region(&t->view, SPARE)->resident);
	EXPECT_EQ(16 * MIB, touched_by(t, ANY_SITE));
	EXPECT_EQ(has_sizes ? 16 : 21, shift_of_first_touch(t));
	EXPECT_LE(11 * MIB, unused_in(t, 0, 16 * MIB));
}

static __u64 touched_by_khugepaged(const struct target *t)
{
	__u64 bytes = 0;

	for (__u32 i = 0; i < VIEW_COUNT(&t->view, TOUCHES); i++)
		if (t->view.touches[i].address - SPARE < GIB &&
		    view_site(&t->view, t->view.touches[i].site)->kind == NMT_SITE_KHUGEPAGED)
			bytes += SAMPLE;
	return bytes;
}

static bool is_all_huge(struct target *t, __u64 size)
{
	MUST(view_take(&t->view, t->id));
	return view_region(&t->view, SPARE)->huge == size;
}

TEST_F(nmt, a_collapse_owns_only_the_gaps_that_it_fills)
{
	/* Before Linux 6.1 only khugepaged collapses. */
	const __u64 own = kernel_has_advice(MADV_COLLAPSE) ? MIB : 0;
	struct target *t = target_start();

	setting_change(THP "enabled", "madvise");
	setting_change(THP "khugepaged/scan_sleep_millisecs", "10");
	setting_change(THP "khugepaged/alloc_sleep_millisecs", "10");
	target_map(t, SPARE, 8 * MIB, PROT_RW);
	RUN(t, write_bytes, 0, MIB / 2, PAGE);
	t->id = attach(t->pid, NMT_ATTACH_TOUCH);
	touch_from(t, 1, MIB / 2, 8 * MIB - MIB / 2);
	advise(t, MIB, MIB, MADV_DONTNEED);
	advise(t, 3 * MIB, MIB, MADV_DONTNEED);
	advise(t, 7 * MIB, MIB, MADV_DONTNEED);
	t->site = 2;
	ASSERT_TRUE(!own ||
		    EVENTUALLY(!REMOTE(t, madvise, SPARE + 6 * MIB, 2 * MIB, MADV_COLLAPSE)));
	advise(t, 0, 8 * MIB, MADV_HUGEPAGE);
	ASSERT_TRUE(EVENTUALLY(is_all_huge(t, 8 * MIB)));
	ASSERT_EXACT(t);
	EXPECT_EQ(4 * MIB + MIB / 2, touched_by(t, 1));
	EXPECT_EQ(own, touched_by(t, 2));
	EXPECT_EQ(3 * MIB - own, touched_by_khugepaged(t));
	EXPECT_EQ(MIB, unused_in(t, MIB, MIB));
	/* These hold only zeros too, but each had a fault of its own. */
	EXPECT_EQ(0, unused_in(t, MIB / 2, MIB / 2));
}
