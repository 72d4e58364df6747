// SPDX-License-Identifier: GPL-2.0-only
/* Stacks through a binary whose unwind table is late, refused or unreadable. */
#include "suite.h"

#define CODE SPARE
#define STACK (SPARE + GIB)
#define DATA (SPARE + 2 * GIB)
#define DEPTH 60
#define FRAME_WORDS 4

/* The binary's functions. Each is a stub, and all but the first frame's have the same frame. */
enum function {
	LEAK,
	RECURSE,
	ONE_CALLER,
	OTHER_CALLER,
	START
};

static const struct nmt_row rows[] = {
	{ 0, { FRAME_RULE(8 * FRAME_WORDS) } },
	{ START * STUB_SIZE, { .cfa = NMT_CFA_END } },
};

static __u64 return_into(enum function function)
{
	return function * STUB_SIZE + 1;
}

/* Lays out START, @caller, and DEPTH frames of RECURSE, with a counter and a pointer in each. */
static struct stub_frame build_stack(enum function caller, __u64 counter)
{
	__u64 *word = (__u64 *)STACK + 64;
	const struct stub_frame frame = { .sp = ADDRESS(word) };

	for (int depth = 0; depth < DEPTH + 2; depth++, word += FRAME_WORDS) {
		const enum function outer = depth == DEPTH ? caller : START;

		word[0] = counter;
		word[1] = DATA + counter * PAGE;
		word[FRAME_WORDS - 1] = CODE + return_into(depth < DEPTH ? RECURSE : outer);
	}
	return frame;
}

/* Arguments: the caller, the number of the first page, and how many to map one by one. */
static __s64 leak(struct mailbox *box)
{
	for (__u64 i = box->args[1]; i < box->args[1] + box->args[2]; i++) {
		const struct stub_frame frame = build_stack(box->args[0], i);

		MUST(stub_call(CODE, &frame, SYS_mmap,
			       ARGS(DATA + i * PAGE, PAGE, PROT_RW, MAP_PLAIN | MAP_FIXED, -1)));
	}
	return 0;
}

/* Everything else that the target maps has a table, so @object is the only one that is wanted. */
static struct target *target_with_binary(int file, __u32 *object)
{
	struct target *t = target_tracked(0);

	supply_empty_tables();
	target_map(t, STACK, 4 * PAGE, PROT_RW);
	*object = target_map_code(t, file, CODE);
	return t;
}

static int supply_table(__u32 object)
{
	return TRY(TABLE, nmt_table_load, .object = object, .rows = ARRAY_OF(rows, COUNT(rows)),
		   .machine = OWN_MACHINE);
}

static const char *site_is_not_of(const struct view *view, __u32 id, enum function caller)
{
	const struct nmt_site_info *site = view_site(view, id);

	if (site->kind != NMT_SITE_STACK || site->end != NMT_END_COMPLETE ||
	    site->frames != DEPTH + 3)
		return text("a site of kind %u ends for reason %u after %u frames", site->kind,
			    site->end, site->frames);
	if (view->frames[site->first_frame + DEPTH + 1].offset != return_into(caller))
		return "the site has another caller";
	return "";
}

static __u32 site_of_page(const struct target *t, __u64 page)
{
	return view_region(&t->view, DATA + page * PAGE)->commit_site;
}

static __u64 pages_of_site(const struct target *t, __u32 site)
{
	return view_committed_by(&t->view, site) / PAGE;
}

TEST_F(nmt, a_repeated_stack_shares_one_site_and_one_copy)
{
	const __u64 count = 2000;
	__u32 object;
	struct target *t = target_with_binary(stub_file(), &object);
	__u64 before, with_no_table, with_a_table;

	RUN(t, leak, ONE_CALLER, 0, 1);
	before = process_by_id(t->id).tracker_bytes;
	RUN(t, leak, ONE_CALLER, 1, count - 1);
	with_no_table = process_by_id(t->id).tracker_bytes - before;
	ASSERT_EXACT(t);
	EXPECT_EQ(NMT_END_NO_TABLE, view_site(&t->view, site_of_page(t, 0))->end);
	EXPECT_EQ(count, pages_of_site(t, site_of_page(t, 0)));

	ASSERT_EQ(0, supply_table(object));
	ASSERT_EXACT(t);
	ASSERT_FINE(site_is_not_of(&t->view, site_of_page(t, 0), ONE_CALLER));
	before = process_by_id(t->id).tracker_bytes;
	RUN(t, leak, ONE_CALLER, count, count);
	with_a_table = process_by_id(t->id).tracker_bytes - before;
	EXPECT_GE(with_a_table + 64 * KIB, with_no_table);
	ASSERT_EXACT(t);
	EXPECT_EQ(2 * count, pages_of_site(t, site_of_page(t, 0)));
}

/* The registers and the depth are the same, and the difference is 60 frames up. */
TEST_F(nmt, stacks_that_differ_in_one_caller_share_nothing)
{
	__u32 object;
	struct target *t = target_with_binary(stub_file(), &object);

	for (__u64 page = 0; page < 100; page += 5) {
		RUN(t, leak, ONE_CALLER, page, 2);
		RUN(t, leak, OTHER_CALLER, page + 2, 3);
	}
	ASSERT_EQ(0, supply_table(object));
	ASSERT_EXACT(t);
	for (__u64 page = 0; page < 100; page++)
		ASSERT_FINE(site_is_not_of(&t->view, site_of_page(t, page),
					   page % 5 < 2 ? ONE_CALLER : OTHER_CALLER));
}

static void expect_finished(struct __test_metadata *_metadata, struct target *t, __u32 object)
{
	RUN(t, leak, ONE_CALLER, 1, 49);
	ASSERT_EQ(0, supply_table(object));
	ASSERT_FINE(target_wrong(t));
	ASSERT_FINE(site_is_not_of(&t->view, site_of_page(t, 0), ONE_CALLER));
	EXPECT_EQ(50, pages_of_site(t, site_of_page(t, 0)));
}

TEST_F(nmt, a_repeated_stack_is_finished_at_max_sites)
{
	__u32 object;
	struct target *t = target_with_binary(stub_file(), &object);

	parameter_change("max_sites", 16);
	RUN(t, leak, ONE_CALLER, 0, 1);
	for (t->site = 1; t->site <= 20; t->site++)
		target_map(t, 0, PAGE, PROT_RW);
	ASSERT_TRUE(process_by_id(t->id).degraded & NMT_DEGRADED_SITES);
	expect_finished(_metadata, t, object);
}

/* New stacks are refused from three quarters of the limit, and new ranges only at the limit. */
TEST_F(nmt, a_repeated_stack_is_finished_when_new_ones_no_longer_fit)
{
	__u32 object;
	struct target *t = target_with_binary(stub_file(), &object);

	target_scatter(t, DATA + GIB, 2000);
	RUN(t, leak, ONE_CALLER, 0, 1);
	parameter_change("max_process_kb", process_by_id(t->id).tracker_bytes / KIB * 8 / 7);
	t->site = 1;
	target_map(t, 0, PAGE, PROT_RW);
	ASSERT_TRUE(process_by_id(t->id).degraded & NMT_DEGRADED_SITES);
	expect_finished(_metadata, t, object);
}

static __s64 record_block(struct mailbox *box)
{
	const struct stub_frame frame = build_stack(ONE_CALLER, 0);
	const struct nmt_block_record record = { sizeof(record), NMT_BLOCK_ALLOC, .address = DATA,
						 .length = 100 };

	return stub_call(CODE, &frame, SYS_ioctl,
			 ARGS(MUST(open(NMT_SELF_DEVICE, O_RDWR)), NMT_IOC_RECORD,
			      ADDRESS(&record)));
}

/* A descriptor that promises tables and brings none is all that a stopped nmtctl is. */
TEST_F(nmt, malloc_does_not_wait_for_a_server_that_has_stopped)
{
	struct nmt_block_info block = { .address = DATA };
	struct target *t;
	__u64 began;
	__u32 object;

	TRY(OBJECT, nmt_object_info, .flags = NMT_OBJECT_SERVE, .find = NMT_OBJECT_WANTED);
	t = target_with_binary(stub_file(), &object);
	MUST(SELF(t, MALLOC, nmt_malloc_start));
	began = now_ms();
	ASSERT_EQ(0, RUN(t, record_block));
	/* Half the time that a server is given for a table. */
	EXPECT_GT(10000, now_ms() - began);

	ASSERT_EQ(0, supply_table(object));
	ASSERT_EXACT(t);
	block.id = t->id;
	ASSERT_EQ(0, ASK(BLOCK, &block));
	ASSERT_FINE(site_is_not_of(&t->view, block.site, ONE_CALLER));
	EXPECT_EQ(100, view_site(&t->view, block.site)->malloc);
}

static void expect_one_site(struct __test_metadata *_metadata, struct target *t, __u32 object)
{
	const struct nmt_site_info *site;

	for (__u64 page = 0; page < 5; page++) {
		RUN(t, leak, ONE_CALLER, page, 1);
		ASSERT_FINE(target_inexact(t, NMT_DEGRADED_TABLES));
		EXPECT_FALSE(table_is_wanted());
	}
	EXPECT_EQ(5, pages_of_site(t, site_of_page(t, 4)));
	site = view_site(&t->view, site_of_page(t, 4));
	EXPECT_NE(NMT_END_NO_TABLE, site->end);
	EXPECT_EQ(object, t->view.frames[site->first_frame].object);
}

TEST_F(nmt, snapshots_do_not_ask_again_for_an_unreadable_binary)
{
	const int file = stub_file();
	__u32 object;
	struct target *t = target_with_binary(file, &object);

	ASSERT_EQ(0, TRY(TABLE, nmt_table_load, .flags = NMT_TABLE_UNREADABLE, .object = object,
			 .rows.stride = sizeof(struct nmt_row)));
	expect_one_site(_metadata, t, object);
	/* A new mapping does. */
	MUST(REMOTE(t, mmap, CODE + MIB, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED,
		    file));
	EXPECT_TRUE(EVENTUALLY(table_is_wanted()));
}

TEST_F(nmt, nor_for_one_whose_table_was_refused)
{
	__u32 object;
	struct target *t = target_with_binary(stub_file(), &object);

	parameter_change("max_table_kb", 0);
	ASSERT_EQ(-ENOSPC, supply_table(object));
	expect_one_site(_metadata, t, object);
	EXPECT_TRUE(t->view.process->degraded & NMT_DEGRADED_TABLES);
}
