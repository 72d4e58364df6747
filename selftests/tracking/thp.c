// SPDX-License-Identifier: GPL-2.0-only
/* Transparent huge pages, which a PREEMPT_RT kernel does not have. */
#include "pages.h"

#define THP "/sys/kernel/mm/transparent_hugepage/"

TEST_F(nmt, transparent_huge_pages)
{
	struct target *t = target_tracked(0);

	setting_change(THP "enabled", "madvise");
	target_map(t, SPARE, 5 * HUGE_PAGE, PROT_RW);
	MUST(REMOTE(t, madvise, SPARE, 5 * HUGE_PAGE, MADV_HUGEPAGE));
	target_touch(t, SPARE, 4 * HUGE_PAGE);
	target_read(t, SPARE + 4 * HUGE_PAGE, HUGE_PAGE);
	ASSERT_EXACT(t);
	ASSERT_EQ(4 * HUGE_PAGE, rollup(t, "AnonHugePages:"));
	EXPECT_EQ(4 * HUGE_PAGE, at(t, 0)->huge);

	/* A region can end inside a huge page, and a huge page can be lazy or split. */
	MUST(TRY(TAG, nmt_tag_range, .id = t->id, .start = SPARE, .length = PAGE, .name = "part"));
	MUST(REMOTE(t, madvise, SPARE + 2 * HUGE_PAGE, HUGE_PAGE, MADV_FREE));
	target_unmap(t, SPARE + 3 * HUGE_PAGE + PAGE, PAGE);
	ASSERT_EXACT(t);
	EXPECT_EQ(PAGE, at(t, 0)->huge);
	EXPECT_EQ(3 * HUGE_PAGE, at(t, PAGE)->resident);
	EXPECT_EQ(3 * HUGE_PAGE - PAGE, at(t, PAGE)->huge);
	EXPECT_EQ(0, at(t, 3 * HUGE_PAGE + 2 * PAGE)->huge);

	/* 6.1's smaps overlooks an inaccessible huge page, though VmRSS counts it. */
	target_protect(t, SPARE + HUGE_PAGE, HUGE_PAGE, PROT_NONE);
	ASSERT_EQ(0, view_take(&t->view, t->id));
	EXPECT_EQ(HUGE_PAGE, at(t, HUGE_PAGE)->resident);
	EXPECT_EQ(HUGE_PAGE, at(t, HUGE_PAGE)->huge);
}
