// SPDX-License-Identifier: GPL-2.0-only
/* Resident, swapped, huge and lazily freed bytes. */
#include "pages.h"

static struct target *small_paged_target(__u64 size)
{
	struct target *t = target_tracked(0);

	MUST(REMOTE(t, prctl, PR_SET_THP_DISABLE, 1));
	target_map(t, SPARE, size, PROT_RW);
	return t;
}

TEST_F(nmt, each_region_has_its_own_pages)
{
	struct target *t = small_paged_target(64 * PAGE);

	/* The kernel makes one VMA of these two. */
	target_map(t, SPARE + 64 * PAGE, 64 * PAGE, PROT_RW);
	target_touch(t, SPARE + 60 * PAGE, 10 * PAGE);
	/* Reading maps the zero page, which is nobody's. */
	target_read(t, SPARE, 8 * PAGE);
	ASSERT_EXACT(t);
	EXPECT_EQ(4 * PAGE, at(t, 0)->resident);
	EXPECT_EQ(6 * PAGE, at(t, 64 * PAGE)->resident);

	target_protect(t, SPARE + 62 * PAGE, 2 * PAGE, PROT_NONE);
	ASSERT_EXACT(t);
	EXPECT_EQ(2 * PAGE, at(t, 62 * PAGE)->resident);
}

TEST_F(nmt, lazily_freed_pages)
{
	struct target *t = small_paged_target(8 * MIB);

	target_touch(t, SPARE, 8 * MIB);
	MUST(REMOTE(t, madvise, SPARE, 4 * MIB, MADV_FREE));
	target_touch(t, SPARE, MIB);
	ASSERT_EXACT(t);
	EXPECT_EQ(8 * MIB, at(t, 0)->resident);
	EXPECT_LT(2 * MIB, at(t, 0)->lazy_free);
	EXPECT_GE(3 * MIB, at(t, 0)->lazy_free);
}

TEST_F(nmt, swapped_pages)
{
	struct target *t = small_paged_target(4 * MIB);

	swap_enable();
	target_touch(t, SPARE, 4 * MIB);
	MUST(REMOTE(t, madvise, SPARE, 2 * MIB, MADV_PAGEOUT));
	ASSERT_EXACT(t);
	EXPECT_LT(MIB, at(t, 0)->swapped);
	EXPECT_EQ(4 * MIB, at(t, 0)->swapped + at(t, 0)->resident);
	target_touch(t, SPARE, 4 * MIB);
	ASSERT_EXACT(t);
	EXPECT_EQ(0, at(t, 0)->swapped);
}

TEST_F(nmt, hugetlb_pages)
{
	const int flags = MAP_ANONYMOUS | MAP_HUGETLB | MAP_FIXED;
	struct target *t = target_tracked(NMT_ATTACH_FOLLOW), *child;

	setting_change("/proc/sys/vm/nr_hugepages", "12");
	MUST(REMOTE(t, mmap, SPARE, 4 * HUGE_PAGE, PROT_RW, flags | MAP_PRIVATE, -1));
	MUST(REMOTE(t, mmap, SPARE + GIB, HUGE_PAGE + 1, PROT_RW, flags | MAP_SHARED, -1));
	target_touch(t, SPARE, 3 * HUGE_PAGE);
	target_touch(t, SPARE + GIB, HUGE_PAGE);
	ASSERT_EXACT(t);
	EXPECT_EQ(NMT_KIND_HUGETLB, at(t, 0)->kind);
	EXPECT_EQ(3 * HUGE_PAGE, at(t, 0)->huge);
	EXPECT_EQ(0, at(t, 0)->resident);
	EXPECT_EQ(4 * HUGE_PAGE, t->view.head.hugetlb);

	target_protect(t, SPARE, HUGE_PAGE, PROT_NONE);
	target_unmap(t, SPARE + HUGE_PAGE, HUGE_PAGE);
	EXPECT_EQ(-EINVAL, REMOTE(t, munmap, SPARE + 2 * HUGE_PAGE, PAGE));
	/* Linux 5.10 cannot move these pages. */
	ASSERT_EQ(strcmp(getenv("NMT_KERNEL"), "oldest") ? (__s64)(SPARE + 2 * GIB) : -EINVAL,
		  REMOTE(t, mremap, SPARE + 2 * HUGE_PAGE, HUGE_PAGE, HUGE_PAGE,
			 MREMAP_MAYMOVE | MREMAP_FIXED, SPARE + 2 * GIB));
	ASSERT_EXACT(t);
	child = target_clone(t, 0);
	ASSERT_EXACT(child);
}

TEST_F(nmt, a_sparse_reservation_of_16_tib)
{
	const __u64 size = 16 * 1024 * GIB, step = size / 64;
	struct target *t = target_tracked(0);

	target_map(t, SPARE, size, PROT_NONE);
	ASSERT_EXACT(t);
	for (__u64 offset = step - PAGE; offset < size; offset += step) {
		target_protect(t, SPARE + offset, PAGE, PROT_RW);
		target_touch(t, SPARE + offset, PAGE);
	}
	ASSERT_EXACT(t);
	target_protect(t, SPARE, size, PROT_READ);
	ASSERT_EXACT(t);
	EXPECT_LT(size, t->view.process->committed);
	target_unmap(t, SPARE, size);
	ASSERT_EXACT(t);
}
