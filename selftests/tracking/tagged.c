// SPDX-License-Identifier: GPL-2.0-only
/* Pointers with a tag in their top byte, which an arm64 CPU and its kernel ignore. */
#include "suite.h"

#define TAGGED(address, tag) ((address) | (__u64)(tag) << 56)
#define AT(page) TAGGED(SPARE + (page)*PAGE, 0xa5)
#define FAR (SPARE + GIB)

static struct target *tagging_target(void)
{
	struct target *t = target_tracked(0);

	MUST(REMOTE(t, prctl, PR_SET_TAGGED_ADDR_CTRL, PR_TAGGED_ADDR_ENABLE));
	target_map(t, SPARE, 16 * PAGE, PROT_RW);
	return t;
}

TEST_F(nmt, mprotect_and_munmap)
{
	struct target *t = tagging_target();

	target_protect(t, AT(2), PAGE, PROT_NONE);
	target_unmap(t, AT(4), PAGE);
	ASSERT_EXACT(t);
	EXPECT_EQ(0, view_region(&t->view, SPARE + 2 * PAGE)->prot);
	EXPECT_EQ(NULL, view_find(&t->view, SPARE + 4 * PAGE));
}

TEST_F(nmt, mremap_grows_shrinks_and_moves)
{
	struct target *t = tagging_target();

	t->site = 1;
	MUST(REMOTE(t, mremap, AT(0), 16 * PAGE, 32 * PAGE, 0));
	ASSERT_EXACT(t);
	EXPECT_EQ(1, target_site_number(t, view_region(&t->view, SPARE + 16 * PAGE)->commit_site));
	MUST(REMOTE(t, mremap, AT(0), 32 * PAGE, 8 * PAGE, 0));
	ASSERT_EXACT(t);
	MUST(REMOTE(t, mremap, AT(0), 4 * PAGE, 6 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, FAR));
	ASSERT_EXACT(t);
}

TEST_F(nmt, a_discard_is_an_event_at_the_plain_address)
{
	struct target *t = tagging_target();
	struct nmt_event events[2];
	struct nmt_events request = { .id = t->id, .array = ARRAY_OF(events, 2) };

	ASSERT_EXACT(t);
	MUST(ASK(EVENTS, &request));
	MUST(REMOTE(t, madvise, AT(3), 2 * PAGE, MADV_DONTNEED));
	request.array = ARRAY_OF(events, 2);
	request.timeout_ms = 30000;
	MUST(ASK(EVENTS, &request));
	ASSERT_EQ(1, request.array.count);
	EXPECT_EQ(NMT_EVENT_DISCARD, events[0].type);
	EXPECT_EQ(SPARE + 3 * PAGE, events[0].start);
	EXPECT_EQ(SPARE + 5 * PAGE, events[0].end);
}

static __s64 fill(struct mailbox *box)
{
	memset((void *)box->args[0], 1, box->args[1]);
	return 0;
}

TEST_F(nmt, touches_and_the_growth_of_a_stack)
{
	struct target *t = tagging_target();
	__u64 touched = 0;

	MUST(REMOTE(t, prctl, PR_SET_THP_DISABLE, 1));
	MUST(REMOTE(t, mmap, FAR, PAGE, PROT_RW, MAP_PLAIN | MAP_FIXED | MAP_GROWSDOWN, -1));
	attach(t->pid, NMT_ATTACH_TOUCH);
	RUN(t, fill, TAGGED(FAR - 4 * MIB, 0x5a), 4 * MIB);
	ASSERT_EXACT(t);
	EXPECT_EQ(NMT_KIND_STACK, view_region(&t->view, FAR - 4 * MIB)->kind);
	for (__u32 i = 0; i < VIEW_COUNT(&t->view, TOUCHES); i++)
		if (t->view.touches[i].address - (FAR - 4 * MIB) < 4 * MIB)
			touched += t->view.head.touch_bytes;
	EXPECT_EQ(4 * MIB, touched);
}

TEST_F(nmt, a_range_is_named_through_a_tagged_pointer)
{
	struct target *t = tagging_target();

	ASSERT_EQ(0, SELF(t, TAG, nmt_tag_range, .start = AT(1), .length = PAGE, .name = "cache"));
	ASSERT_EXACT(t);
	EXPECT_STREQ("cache", view_tag(&t->view, SPARE + PAGE));
	EXPECT_STREQ("", view_tag(&t->view, SPARE));
}

TEST_F(nmt, a_block_is_found_and_freed_whatever_its_tag)
{
	struct target *t = tagging_target();

	MUST(SELF(t, RECORD, nmt_block_record, .op = NMT_BLOCK_ALLOC, .address = TAGGED(SPARE, 1),
		  .length = 100));
	ASSERT_EXACT(t);
	EXPECT_EQ(100, t->view.process->malloc);
	EXPECT_EQ(0, TRY(BLOCK, nmt_block_info, .id = t->id, .address = SPARE + 50));
	EXPECT_EQ(0, TRY(BLOCK, nmt_block_info, .id = t->id, .address = TAGGED(SPARE + 50, 1)));
	MUST(SELF(t, RECORD, nmt_block_record, .op = NMT_BLOCK_FREE, .address = TAGGED(SPARE, 2)));
	ASSERT_EXACT(t);
	EXPECT_EQ(0, t->view.process->malloc);
}
