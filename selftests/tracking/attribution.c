// SPDX-License-Identifier: GPL-2.0-only
/* Who is charged for a range: reservations, commits, peaks, levels and tags. */
#include "suite.h"

#define AT(page) (SPARE + (page)*PAGE)

/* The numbered sites that reserved and committed a page. 0 is "not committed". */
#define EXPECT_OWNERS(t, address, reserver, committer)                                   \
	do {                                                                             \
		const struct nmt_region_info *r_ = view_region(&(t)->view, address);     \
                                                                                         \
		EXPECT_EQ(reserver, target_site_number(t, r_->reserve_site));            \
		EXPECT_EQ(committer,                                                     \
			  r_->commit_site ? target_site_number(t, r_->commit_site) : 0); \
	} while (0)

static struct target *from(struct target *t, unsigned int site)
{
	t->site = site;
	return t;
}

static const struct nmt_region_info *page(const struct target *t, unsigned int number)
{
	return view_region(&t->view, AT(number));
}

static const struct nmt_site_info *numbered_site(const struct target *t, unsigned int number)
{
	for (__u32 i = 0; i < VIEW_COUNT(&t->view, SITES); i++)
		if (target_site_number(t, t->view.sites[i].id) == number)
			return &t->view.sites[i];
	give_up("site %u is not listed", number);
}

TEST_F(nmt, a_reservation_outlives_mprotect)
{
	struct target *t = target_tracked(0);

	target_map(from(t, 1), AT(0), 16 * PAGE, PROT_NONE);
	target_protect(from(t, 2), AT(2), 4 * PAGE, PROT_RW);
	target_protect(from(t, 3), AT(4), 4 * PAGE, PROT_READ);
	target_protect(from(t, 4), AT(3), PAGE, PROT_NONE);
	ASSERT_EXACT(t);
	EXPECT_OWNERS(t, AT(0), 1, 0);
	EXPECT_OWNERS(t, AT(2), 1, 2);
	EXPECT_OWNERS(t, AT(3), 1, 0);
	/* Between two accessible protections the site stays. */
	EXPECT_OWNERS(t, AT(5), 1, 2);
	EXPECT_OWNERS(t, AT(6), 1, 3);
	for (int i = 0; i < 16; i++)
		EXPECT_EQ(page(t, 0)->reservation, page(t, i)->reservation);
}

TEST_F(nmt, a_reservation_outlives_anonymous_overlays)
{
	struct target *t = target_tracked(0);

	target_map(from(t, 1), AT(0), 16 * PAGE, PROT_NONE);
	target_map(from(t, 2), AT(2), 8 * PAGE, PROT_RW);
	target_map(from(t, 3), AT(4), 2 * PAGE, PROT_RW);
	target_map(from(t, 4), AT(8), PAGE, PROT_NONE);
	target_map(from(t, 5), AT(14), 4 * PAGE, PROT_RW);
	ASSERT_EXACT(t);
	EXPECT_OWNERS(t, AT(2), 1, 2);
	EXPECT_OWNERS(t, AT(4), 1, 3);
	EXPECT_OWNERS(t, AT(6), 1, 2);
	EXPECT_OWNERS(t, AT(8), 1, 0);
	EXPECT_OWNERS(t, AT(15), 1, 5);
	EXPECT_OWNERS(t, AT(16), 5, 5);
	EXPECT_EQ(page(t, 0)->reservation, page(t, 4)->reservation);
}

TEST_F(nmt, other_overlays_start_a_reservation)
{
	const int file = MUST(open("/proc/self/exe", O_RDONLY));
	struct target *t = target_tracked(0);

	target_map(from(t, 1), AT(0), 16 * PAGE, PROT_RW);
	MUST(REMOTE(from(t, 2), mmap, AT(2), 4 * PAGE, PROT_READ, MAP_PRIVATE | MAP_FIXED, file));
	target_map(from(t, 3), AT(3), PAGE, PROT_RW);
	target_unmap(from(t, 4), AT(8), 2 * PAGE);
	target_map(from(t, 5), AT(8), 2 * PAGE, PROT_RW);
	ASSERT_EXACT(t);
	EXPECT_OWNERS(t, AT(2), 2, 2);
	EXPECT_OWNERS(t, AT(3), 3, 3);
	EXPECT_OWNERS(t, AT(8), 5, 5);
	EXPECT_OWNERS(t, AT(10), 1, 1);
}

TEST_F(nmt, neighbours_that_the_kernel_merges_stay_apart)
{
	struct target *t = target_tracked(0);

	target_map(from(t, 1), AT(0), PAGE, PROT_RW);
	target_map(from(t, 2), AT(2), PAGE, PROT_RW);
	target_map(from(t, 3), AT(1), PAGE, PROT_RW);
	ASSERT_EXACT(t);
	EXPECT_OWNERS(t, AT(0), 1, 1);
	EXPECT_OWNERS(t, AT(1), 3, 3);
	EXPECT_OWNERS(t, AT(2), 2, 2);
	EXPECT_LT(page(t, 0)->sequence, page(t, 2)->sequence);
	EXPECT_LT(page(t, 2)->sequence, page(t, 1)->sequence);
	EXPECT_EQ(t->view.process->sequence, page(t, 1)->sequence);
	EXPECT_EQ(page(t, 1)->sequence, page(t, 1)->reservation);
}

TEST_F(nmt, ranges_merge_again)
{
	struct target *t = target_tracked(0);

	target_map(from(t, 1), AT(0), 64 * PAGE, PROT_NONE);
	for (int i = 0; i < 64; i++)
		target_protect(from(t, 2), AT(i * 5 % 64), PAGE, PROT_RW);
	ASSERT_EXACT(t);
	EXPECT_EQ(AT(64), page(t, 0)->end);
	target_protect(from(t, 3), AT(8), 8 * PAGE, PROT_NONE);
	target_protect(from(t, 4), AT(0), 64 * PAGE, PROT_NONE);
	ASSERT_EXACT(t);
	EXPECT_EQ(AT(64), page(t, 0)->end);
}

/* The numbered site that took a page's access away, or 0. */
static unsigned int uncommitter(const struct target *t, unsigned int number)
{
	const __u32 site = page(t, number)->uncommit_site;

	return site ? target_site_number(t, site) : 0;
}

TEST_F(nmt, a_hole_is_charged_to_the_site_that_made_it)
{
	struct target *t = target_tracked(NMT_ATTACH_FOLLOW), *child;

	target_map(from(t, 1), AT(0), 16 * PAGE, PROT_RW);
	target_protect(from(t, 2), AT(2), PAGE, PROT_NONE);
	target_protect(from(t, 3), AT(15), PAGE, PROT_NONE);
	target_map(from(t, 4), AT(4), PAGE, PROT_NONE);
	target_protect(from(t, 5), AT(8), 2 * PAGE, PROT_NONE);
	target_protect(from(t, 6), AT(8), PAGE, PROT_RW);
	child = target_clone(t, 0);
	for (struct target *each = t; each; each = each == t ? child : NULL) {
		ASSERT_EXACT(each);
		EXPECT_EQ(2, uncommitter(each, 2));
		EXPECT_EQ(3, uncommitter(each, 15));
		EXPECT_EQ(4, uncommitter(each, 4));
		EXPECT_EQ(5, uncommitter(each, 9));
		EXPECT_EQ(0, page(each, 8)->uncommit_site);
		EXPECT_OWNERS(each, AT(2), 1, 0);
		EXPECT_OWNERS(each, AT(8), 1, 6);
	}
}

/* A split is told from the number of mappings, which the attach and an unmap set as well. */
TEST_F(nmt, a_split_is_told_rightly_after_other_changes)
{
	struct target *t = target_start();

	target_map(t, AT(0), 4 * PAGE, PROT_RW);
	target_map(t, AT(8), 4 * PAGE, PROT_RW);
	t->id = attach(t->pid, 0);
	target_protect(from(t, 1), AT(0), 4 * PAGE, PROT_NONE);
	target_scatter(t, AT(100), 10);
	target_unmap(t, AT(100), 20 * PAGE);
	target_protect(from(t, 2), AT(9), PAGE, PROT_NONE);
	ASSERT_EXACT(t);
	EXPECT_EQ(0, page(t, 0)->uncommit_site);
	EXPECT_EQ(2, uncommitter(t, 9));
}

/* Since 6.12 the kernel counts the mappings that an overlay replaces until after its last hook. */
TEST_F(nmt, and_after_an_overlay)
{
	struct target *t = target_tracked(0);

	target_map(t, AT(0), 16 * PAGE, PROT_RW);
	target_map(t, AT(4), PAGE, PROT_READ);
	target_protect(from(t, 1), AT(15), PAGE, PROT_NONE);
	ASSERT_EXACT(t);
	EXPECT_EQ(1, uncommitter(t, 15));
}

TEST_F(nmt, a_range_that_was_never_accessible_or_split_has_no_such_site)
{
	struct target *t = target_tracked(0);

	target_map(from(t, 1), AT(0), 4 * PAGE, PROT_NONE);
	target_protect(from(t, 2), AT(1), PAGE, PROT_NONE);
	target_map(from(t, 3), AT(8), 4 * PAGE, PROT_RW);
	target_protect(from(t, 4), AT(8), 4 * PAGE, PROT_NONE);
	ASSERT_EXACT(t);
	EXPECT_EQ(0, page(t, 0)->uncommit_site);
	EXPECT_EQ(0, page(t, 1)->uncommit_site);
	EXPECT_EQ(0, page(t, 8)->uncommit_site);
}

TEST_F(nmt, growth_is_charged_to_its_cause)
{
	struct target *t = target_tracked(0);
	const __u64 heap = REMOTE(t, brk, 0);

	target_map(from(t, 1), AT(0), 4 * PAGE, PROT_RW);
	MUST(REMOTE(from(t, 2), mremap, AT(0), 4 * PAGE, 8 * PAGE, 0));
	MUST(REMOTE(from(t, 3), mremap, AT(0), PAGE, 2 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED,
		    AT(32)));
	REMOTE(from(t, 4), brk, heap + MIB);
	REMOTE(from(t, 5), brk, heap + 2 * MIB);
	ASSERT_EXACT(t);
	EXPECT_OWNERS(t, AT(3), 1, 1);
	EXPECT_OWNERS(t, AT(4), 2, 2);
	EXPECT_OWNERS(t, AT(32), 3, 3);
	EXPECT_OWNERS(t, AT(33), 3, 3);
	EXPECT_OWNERS(t, heap + MIB / 2, 4, 4);
	EXPECT_OWNERS(t, heap + 3 * MIB / 2, 5, 5);
}

TEST_F(nmt, a_commit_inside_an_imported_reservation)
{
	struct target *t = target_start();

	target_map(t, AT(0), 16 * PAGE, PROT_NONE);
	t->id = attach(t->pid, 0);
	target_map(from(t, 1), AT(4), PAGE, PROT_RW);
	ASSERT_EXACT(t);
	EXPECT_EQ(NMT_SITE_BEFORE_ATTACH, view_site(&t->view, page(t, 4)->reserve_site)->kind);
	EXPECT_EQ(1, target_site_number(t, page(t, 4)->commit_site));
	EXPECT_EQ(page(t, 0)->reservation, page(t, 4)->reservation);
}

TEST_F(nmt, peaks_outlast_the_memory)
{
	struct target *t = target_tracked(0);
	const struct nmt_process before = process_by_id(t->id);

	for (int i = 0; i < 3; i++) {
		target_map(from(t, 1), SPARE, GIB, PROT_NONE);
		target_protect(from(t, 2), SPARE, (64 >> i) * MIB, PROT_RW);
		target_unmap(t, SPARE, GIB);
	}
	ASSERT_EXACT(t);
	EXPECT_EQ(before.reserved, t->view.process->reserved);
	EXPECT_EQ(before.reserved + GIB, t->view.process->peak_reserved);
	EXPECT_EQ(before.committed + 64 * MIB, t->view.process->peak_committed);
	EXPECT_EQ(GIB, numbered_site(t, 1)->peak_reserved);
	EXPECT_EQ(0, numbered_site(t, 1)->peak_committed);
	EXPECT_EQ(0, numbered_site(t, 2)->peak_reserved);
	EXPECT_EQ(64 * MIB, numbered_site(t, 2)->peak_committed);
}

TEST_F(nmt, moves_and_overlays_do_not_raise_the_peak)
{
	struct target *t = target_tracked(0);
	const struct nmt_process before = process_by_id(t->id);

	target_map(t, SPARE, GIB, PROT_RW);
	target_map(t, SPARE, GIB, PROT_RW);
	MUST(REMOTE(t, mremap, SPARE, GIB, GIB, MREMAP_MAYMOVE | MREMAP_FIXED, SPARE + 2 * GIB));
	ASSERT_EXACT(t);
	EXPECT_EQ(before.reserved + GIB, t->view.process->peak_reserved);
	EXPECT_EQ(before.committed + GIB, t->view.process->peak_committed);
}

TEST_F(nmt, regions_have_a_thread_and_a_time)
{
	struct target *t = target_tracked(0), *thread = target_thread(t);
	const __u64 tick_ms = 20, began = now_ms();

	target_map(t, AT(0), 2 * PAGE, PROT_NONE);
	target_protect(thread, AT(1), PAGE, PROT_RW);
	ASSERT_EXACT(t);
	EXPECT_EQ(t->pid, page(t, 0)->tid);
	EXPECT_EQ(thread->pid, page(t, 1)->tid);
	EXPECT_LE(began - tick_ms * 50, page(t, 0)->time / 1000000);
	EXPECT_LE(t->view.process->started_at, page(t, 0)->time + tick_ms * 1000000);
	EXPECT_LE(page(t, 0)->time, page(t, 1)->time);
	EXPECT_LE(page(t, 1)->time, t->view.head.taken_at);
	EXPECT_LE(t->view.head.taken_at / 1000000, now_ms());
}

TEST_F(nmt, the_level_can_change)
{
	struct target *t = target_start();
	struct nmt_attach request = { .pid = t->pid, .level = NMT_LEVEL_SUMMARY };

	ASSERT_EQ(0, ASK(ATTACH, &request));
	t->id = request.id;
	target_map(from(t, 1), AT(0), PAGE, PROT_RW);
	ASSERT_EQ(0, TRY(ATTACH, nmt_attach, .pid = t->pid));
	EXPECT_EQ(NMT_LEVEL_SUMMARY, process_by_id(t->id).level);
	ASSERT_EQ(0, TRY(ATTACH, nmt_attach, .pid = t->pid, .level = NMT_LEVEL_DETAIL));
	target_map(t, AT(2), PAGE, PROT_RW);
	ASSERT_EXACT(t);
	EXPECT_EQ(NMT_SITE_SUMMARY, view_site(&t->view, page(t, 0)->reserve_site)->kind);
	EXPECT_OWNERS(t, AT(2), 1, 1);
}

TEST_F(nmt, a_tag_lasts_until_its_pages_are_unmapped)
{
	struct target *t = target_tracked(0);

	target_map(from(t, 1), AT(0), 16 * PAGE, PROT_RW);
	ASSERT_EQ(0, TRY(TAG, nmt_tag_range, .id = t->id, .start = AT(2) + 1, .length = 8 * PAGE,
			 .name = "cache"));
	ASSERT_EQ(0, TRY(TAG, nmt_tag_range, .id = t->id, .start = AT(3), .length = PAGE));
	target_protect(t, AT(4), PAGE, PROT_NONE);
	target_unmap(t, AT(6), PAGE);
	target_map(t, AT(6), PAGE, PROT_RW);
	ASSERT_EXACT(t);
	for (int i = 0; i < 16; i++)
		EXPECT_STREQ(i >= 2 && i <= 10 && i != 3 && i != 6 ? "cache" : "",
			     view_tag(&t->view, AT(i)));
	EXPECT_OWNERS(t, AT(2), 1, 1);
}

TEST_F(nmt, a_thread_tags_only_its_own_mappings)
{
	struct target *t = target_tracked(0), *thread = target_thread(t);

	ASSERT_EQ(0, SELF(thread, THREAD_TAG, nmt_thread_tag, .name = "worker"));
	target_map(thread, AT(0), PAGE, PROT_RW);
	target_map(t, AT(1), PAGE, PROT_RW);
	ASSERT_EQ(0, SELF(thread, THREAD_TAG, nmt_thread_tag));
	target_map(thread, AT(2), PAGE, PROT_RW);
	ASSERT_EXACT(t);
	EXPECT_STREQ("worker", view_tag(&t->view, AT(0)));
	EXPECT_STREQ("", view_tag(&t->view, AT(1)));
	EXPECT_STREQ("", view_tag(&t->view, AT(2)));
}
