// SPDX-License-Identifier: GPL-2.0-only
/* What differs between kernels: the lock of a growing stack, the order of an exit, absent functions. */
#include <sys/klog.h>

#include "suite.h"

#define STACK_PAGES 100

/* Grows a stack page by page and cuts it back, until the mailbox's data says to stop. */
static __s64 grow_again_and_again(struct mailbox *box)
{
	char *const top = (char *)box->args[0];

	while (!__atomic_load_n(box->data, __ATOMIC_RELAXED)) {
		MUST(munmap(top - STACK_PAGES * PAGE, STACK_PAGES * PAGE));
		for (int page = 1; page <= STACK_PAGES; page++)
			(void)*(volatile char *)(top - page * PAGE);
	}
	return 0;
}

TEST_F(nmt, a_stack_grows_during_attaches_and_snapshots)
{
	struct target *t = target_start();

	MUST(REMOTE(t, mmap, SPARE, PAGE, PROT_RW, MAP_PLAIN | MAP_FIXED | MAP_GROWSDOWN, -1));
	t->box->data[0] = 0;
	target_post(t, grow_again_and_again, 0, ARGS(SPARE));
	for (int round = 0; round < 20; round++) {
		if (round)
			MUST(TRY(DETACH, nmt_detach, .id = t->id));
		t->id = attach(t->pid, 0);
		for (int i = 0; i < 20; i++) {
			ASSERT_EQ(0, view_take(&t->view, t->id));
			ASSERT_FINE(view_inconsistent(&t->view));
			ASSERT_FINE(view_unhealthy(&t->view, 0));
		}
	}
	__atomic_store_n(t->box->data, 1, __ATOMIC_RELAXED);
	target_wait(t);
	ASSERT_EXACT(t);
	EXPECT_EQ(NMT_KIND_STACK, view_region(&t->view, SPARE - STACK_PAGES * PAGE)->kind);
}

/* Freeing that many pages takes long enough for several snapshots. */
TEST_F(nmt, a_dying_process_has_snapshots_and_then_its_counts)
{
	const __u64 size = 128 * MIB;
	struct target *t = target_tracked(0);

	target_map(t, SPARE, size, PROT_RW);
	REMOTE(t, madvise, SPARE, size, MADV_NOHUGEPAGE);
	target_touch(t, SPARE, size);
	MUST(kill(t->pid, SIGKILL));
	do {
		ASSERT_EQ(0, view_take(&t->view, t->id));
	} while (t->view.process->state == NMT_STATE_LIVE);
	target_await_end(t);
	ASSERT_EQ(0, view_take(&t->view, t->id));
	EXPECT_EQ(0, t->view.head.last_count_age);
	EXPECT_EQ(size, view_region(&t->view, SPARE)->resident);
	EXPECT_LE(size - MIB, t->view.process->resident);
}

/* Whether the kernel's log has @line among its last. */
static bool was_logged(const char *line)
{
	char log[1024] = "";

	MUST(klogctl(3 /* SYSLOG_ACTION_READ_ALL */, log, sizeof(log) - 1));
	return strstr(log, line);
}

/* Attaches with touches, writes to some pages and discards one. Returns the target. */
static struct target *touch_and_discard(void)
{
	struct target *t = target_start();

	target_map(t, SPARE, 16 * MIB, PROT_RW);
	t->id = attach(t->pid, NMT_ATTACH_TOUCH);
	target_touch(t, SPARE, 16 * MIB);
	MUST(REMOTE(t, madvise, SPARE, PAGE, MADV_DONTNEED));
	return t;
}

TEST_F(nmt, no_feature_is_missing_here)
{
	struct target *t = touch_and_discard();

	EXPECT_EQ(0, device_stats().missing_features);
	ASSERT_EXACT(t);
	EXPECT_LT(0, VIEW_COUNT(&t->view, TOUCHES));
	EXPECT_EQ(1, t->view.process->sequence);
}

TEST_F(nmt, touches_are_turned_off_and_the_rest_works)
{
	struct target *t;

	suite_reload("hide_function=folio_add_new_anon_rmap,page_add_new_anon_rmap");
	EXPECT_EQ(NMT_FEATURE_TOUCHES, device_stats().missing_features);
	EXPECT_TRUE(was_logged("nmt: touches are off: cannot hook page_add_new_anon_rmap()\n"));
	t = touch_and_discard();
	ASSERT_EXACT(t);
	EXPECT_EQ(0, t->view.process->flags);
	EXPECT_EQ(0, t->view.head.touch_bytes);
	EXPECT_EQ(1, t->view.process->sequence);
	device_close();
	ASSERT_TRUE(EVENTUALLY(!module_unload()));
}

TEST_F(nmt, discards_are_turned_off_and_the_rest_works)
{
	struct target *t;

	suite_reload("hide_function=do_madvise,do_madvise.part.0");
	EXPECT_EQ(NMT_FEATURE_DISCARDS, device_stats().missing_features);
	EXPECT_TRUE(was_logged("nmt: discards are off: cannot hook do_madvise()\n"));
	t = touch_and_discard();
	ASSERT_EXACT(t);
	EXPECT_LT(0, VIEW_COUNT(&t->view, TOUCHES));
	EXPECT_EQ(0, t->view.process->sequence);
	device_close();
	ASSERT_TRUE(EVENTUALLY(!module_unload()));
}

TEST_F(nmt, the_load_is_refused_without_a_function_that_it_needs)
{
	device_close();
	ASSERT_TRUE(EVENTUALLY(!module_unload()));
	EXPECT_EQ(-ENODEV, module_load("hide_function=copy_vma"));
	EXPECT_TRUE(was_logged("nmt: cannot hook copy_vma(): this kernel is not supported\n"));
}
