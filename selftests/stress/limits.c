// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each module parameter at its limit: totals stay exact, the report says what is missing, another
 * process's report is whole, and tracking recovers by itself.
 */
#include "churn.h"
#include "suite.h"

#define FRESH (SPARE + 64 * GIB)

/* "" if a new mapping is charged to its site, and the whole map is right. */
static const char *not_attributing(struct target *t)
{
	const char *fault;

	t->site = 1;
	target_map(t, FRESH, PAGE, PROT_RW);
	fault = target_wrong(t);
	if (!*fault && target_site_number(t, view_region(&t->view, FRESH)->commit_site) != 1)
		fault = "a new mapping has no site";
	target_unmap(t, FRESH, PAGE);
	return fault;
}

#define ASSERT_UNAFFECTED(bystander)                     \
	do {                                             \
		ASSERT_FINE(not_attributing(bystander)); \
		ASSERT_EXACT(bystander);                 \
	} while (0)

#define ASSERT_DEGRADED(t, reason)                                               \
	do {                                                                     \
		ASSERT_FINE(target_wrong(t));                                    \
		ASSERT_TRUE((t)->view.process->degraded &NMT_DEGRADED_##reason); \
	} while (0)

TEST_F(nmt, max_processes)
{
	struct target *t = target_tracked(NMT_ATTACH_FOLLOW), *bystander = target_tracked(0);
	struct target *third = target_start(), *child;
	const __u64 missed = device_stats().missed_children;

	parameter_change("max_processes", 2);
	EXPECT_EQ(-ENOSPC, TRY(ATTACH, nmt_attach, .pid = third->pid));
	EXPECT_EQ(t->id, attach(t->pid, 0));
	EXPECT_EQ(0, target_clone(t, 0)->id);
	EXPECT_EQ(missed + 1, device_stats().missed_children);
	ASSERT_DEGRADED(t, CHILDREN);
	ASSERT_UNAFFECTED(bystander);

	/* An exec needs no place of its own, and a last state holds none. */
	target_exec(bystander, "puppet");
	ASSERT_EXACT(bystander);
	target_kill(bystander);
	child = target_clone(t, 0);
	ASSERT_EXACT(child);
}

static void outgrow(struct __test_metadata *_metadata, struct target *t, struct target *bystander)
{
	t->site = 2;
	target_scatter(t, SPARE, 10000);
	ASSERT_DEGRADED(t, MEMORY);
	ASSERT_EXACT(bystander);
	target_churn(t, 1, 2, 500);
	target_wait(t);
	ASSERT_DEGRADED(t, MEMORY);
}

/* The worker gives the memory back, shortly after the unmap. */
static void recover(struct __test_metadata *_metadata, struct target *t)
{
	target_unmap(t, SPARE, GIB);
	ASSERT_FINE(target_wrong(t));
	ASSERT_TRUE(EVENTUALLY(!*not_attributing(t)));
}

TEST_F(nmt, max_process_kb)
{
	struct target *t = target_tracked(0), *bystander = target_tracked(0);
	const __u64 limit = process_by_id(t->id).tracker_bytes / KIB + 256;

	parameter_change("max_process_kb", limit);
	outgrow(_metadata, t, bystander);
	EXPECT_GE(limit * KIB, process_by_id(t->id).tracker_bytes);
	ASSERT_UNAFFECTED(bystander);
	recover(_metadata, t);
}

/* What earlier cases held is freed a little after they end. */
static __u64 settled_tracker_bytes(void)
{
	INSIST(EVENTUALLY(device_stats().tracker_bytes < 256 * KIB));
	return device_stats().tracker_bytes;
}

TEST_F(nmt, max_total_kb)
{
	struct target *t = target_tracked(0), *bystander = target_tracked(0);
	const __u64 limit = settled_tracker_bytes() / KIB + 1024;

	parameter_change("max_total_kb", limit);
	EXPECT_EQ(limit * KIB, device_stats().max_tracker_bytes);
	outgrow(_metadata, t, bystander);
	ASSERT_UNAFFECTED(bystander);
	recover(_metadata, t);
}

TEST_F(nmt, the_last_state_has_true_totals_past_a_limit)
{
	struct target *t = target_tracked(0);
	const struct nmt_process before = process_by_id(t->id);

	parameter_change("max_process_kb", before.tracker_bytes / KIB + 64);
	target_scatter(t, SPARE, 3000);
	target_kill(t);
	ASSERT_EQ(0, view_take(&t->view, t->id));
	ASSERT_FINE(view_inconsistent(&t->view));
	EXPECT_TRUE(t->view.process->degraded & NMT_DEGRADED_MEMORY);
	EXPECT_EQ(before.reserved + 3000 * PAGE, t->view.process->reserved);
	EXPECT_EQ(before.committed + 3000 * PAGE, t->view.process->committed);
}

static __s64 record_blocks(struct mailbox *box)
{
	const int fd = MUST(open(NMT_SELF_DEVICE, O_RDWR));

	for (__u64 i = 0; i < box->args[1]; i++)
		TRY_ON(fd, RECORD, nmt_block_record, .op = box->args[0], .kind = NMT_BLOCK_CUSTOM,
		       .address = SPARE + 16 * i, .length = 16);
	return close(fd);
}

TEST_F(nmt, blocks_cannot_crowd_out_mappings)
{
	struct target *t = target_tracked(0), *bystander = target_tracked(0);
	const __u64 limit = process_by_id(t->id).tracker_bytes / KIB + 512;

	supply_empty_tables();
	parameter_change("max_process_kb", limit);
	RUN(t, record_blocks, NMT_BLOCK_ALLOC, 20000);
	ASSERT_FINE(not_attributing(t));
	ASSERT_FINE(target_inexact(t, NMT_DEGRADED_BLOCKS | NMT_DEGRADED_MEMORY));
	ASSERT_DEGRADED(t, BLOCKS);
	EXPECT_GE(limit * KIB, process_by_id(t->id).tracker_bytes);
	ASSERT_UNAFFECTED(bystander);

	RUN(t, record_blocks, NMT_BLOCK_FREE, 20000);
	RUN(t, record_blocks, NMT_BLOCK_ALLOC, 10);
	EXPECT_EQ(160, process_by_id(t->id).malloc);
}

TEST_F(nmt, max_sites)
{
	struct target *t = target_tracked(0), *bystander = target_tracked(0);
	const struct nmt_region_info *last;

	parameter_change("max_sites", 16);
	for (t->site = 1; t->site <= 40; t->site++)
		target_map(t, SPARE + t->site * PAGE, PAGE, PROT_RW);
	ASSERT_FINE(target_inexact(t, NMT_DEGRADED_SITES));
	ASSERT_DEGRADED(t, SITES);
	last = view_region(&t->view, SPARE + 40 * PAGE);
	EXPECT_EQ(NMT_SITE_UNKNOWN, view_site(&t->view, last->commit_site)->kind);
	/* The sites that are no stacks may come on top. */
	EXPECT_GE(16 + NMT_SITE_UNKNOWN, VIEW_COUNT(&t->view, SITES));
	ASSERT_FINE(not_attributing(t));
	ASSERT_UNAFFECTED(bystander);
}

static int load_table(__u32 object, __u32 count)
{
	struct nmt_row *rows = calloc(count, sizeof(*rows));

	for (__u32 i = 0; i < count; i++)
		rows[i] = (struct nmt_row){ i, { FRAME_RULE(8 + 8 * i) } };
	return TRY(TABLE, nmt_table_load, .object = object, .rows = ARRAY_OF(rows, count),
		   .machine = OWN_MACHINE);
}

TEST_F(nmt, max_table_kb)
{
	const int files[] = { stub_file(), stub_file() };
	struct target *t = target_tracked(0), *bystander = target_tracked(0);
	const __u64 limit = device_stats().table_bytes / KIB + 64;
	const __u32 object = target_map_code(t, files[0], SPARE);

	parameter_change("max_table_kb", limit);
	EXPECT_EQ(-ENOSPC, load_table(object, 100000));
	EXPECT_EQ(-EEXIST, load_table(object, 1));
	target_map_from(t, SPARE, 0, 0, SPARE + GIB);
	ASSERT_FINE(target_inexact(t, NMT_DEGRADED_TABLES));
	ASSERT_DEGRADED(t, TABLES);
	ASSERT_UNAFFECTED(bystander);
	EXPECT_EQ(0, load_table(target_map_code(t, files[1], SPARE + MIB), 100));
	EXPECT_GE(limit * KIB, device_stats().table_bytes);
}

static __s64 map_new_files(struct mailbox *box)
{
	for (__u64 i = 0; i < box->args[0]; i++) {
		const int file = MUST(memfd_create("code", 0));

		MUST(ftruncate(file, PAGE));
		INSIST(mmap((char *)SPARE + i * PAGE, PAGE, PROT_READ | PROT_EXEC,
			    MAP_PRIVATE | MAP_FIXED, file, 0) != MAP_FAILED);
		close(file);
	}
	return 0;
}

TEST_F(nmt, one_process_cannot_take_every_object)
{
	struct target *t = target_tracked(0), *bystander = target_tracked(0);
	const __u32 limit = 2048, before = device_stats().objects;

	RUN(t, map_new_files, limit + 50);
	ASSERT_FINE(target_inexact(t, NMT_DEGRADED_TABLES));
	ASSERT_DEGRADED(t, TABLES);
	/* The worker frees those that found no room in the process's map of code. */
	EXPECT_TRUE(EVENTUALLY(device_stats().objects <= before + limit));
	ASSERT_UNAFFECTED(bystander);
}

TEST_F(nmt, nor_can_one_family)
{
	struct target *t = target_tracked(NMT_ATTACH_FOLLOW), *child = NULL, *bystander;
	const __u32 limit = 4096, before = device_stats().objects;
	const int file = stub_file();

	/* Each stays within its own limit. */
	for (int i = 0; i < 3; i++) {
		child = target_clone(t, 0);
		RUN(child, map_new_files, limit / 3 + 50);
	}
	ASSERT_FINE(target_inexact(child, NMT_DEGRADED_TABLES));
	ASSERT_DEGRADED(child, TABLES);
	EXPECT_GE(before + limit, device_stats().objects);
	bystander = target_tracked(0);
	EXPECT_NE(0, target_map_code(bystander, file, SPARE));
	ASSERT_UNAFFECTED(bystander);
}

static int tag_page(struct target *t, unsigned int number)
{
	struct nmt_tag_range tag = { .start = SPARE + number * PAGE, .length = PAGE };

	strcpy(tag.name, text("tag %u", number));
	return target_ask(t, NMT_IOC_TAG, &tag, sizeof(tag));
}

static void run_out_of_tags(struct __test_metadata *_metadata, unsigned int limit)
{
	struct target *t = target_tracked(0), *bystander = target_tracked(0);

	target_map(t, SPARE, 512 * PAGE, PROT_RW);
	for (unsigned int i = 0; i < limit; i++)
		ASSERT_EQ(0, tag_page(t, i));
	EXPECT_EQ(-ENOSPC, tag_page(t, limit));
	EXPECT_EQ(-ENOSPC, SELF(t, THREAD_TAG, nmt_thread_tag, .name = "one more"));
	EXPECT_EQ(0, tag_page(t, 0));
	ASSERT_DEGRADED(t, TAGS);
	EXPECT_STREQ(text("tag %u", limit - 1), view_tag(&t->view, SPARE + (limit - 1) * PAGE));
	EXPECT_STREQ("", view_tag(&t->view, SPARE + limit * PAGE));
	EXPECT_EQ(0, tag_page(bystander, limit));
	ASSERT_UNAFFECTED(bystander);
}

TEST_F(nmt, max_tags)
{
	parameter_change("max_tags", 3);
	run_out_of_tags(_metadata, 3);
	parameter_change("max_tags", 255);
	run_out_of_tags(_metadata, 255);
}

TEST_F(nmt, max_threads)
{
	struct target *t = target_tracked(0), *bystander = target_tracked(0), *thread = NULL;

	parameter_change("max_threads", 4);
	for (int i = 0; i < 8; i++)
		thread = target_thread(t);
	ASSERT_FINE(not_attributing(thread));
	ASSERT_FINE(target_inexact(t, NMT_DEGRADED_THREADS));
	ASSERT_DEGRADED(t, THREADS);
	EXPECT_EQ(4, VIEW_COUNT(&t->view, THREADS));
	ASSERT_UNAFFECTED(bystander);
	target_exit(thread, 3);
	EXPECT_EQ(W_EXITCODE(3, 0), process_by_id(t->id).exit_status);
}

static __u64 end_processes(unsigned int count, __u64 mappings)
{
	__u64 id = 0;

	while (count--) {
		struct target *t = target_tracked(0);

		id = t->id;
		target_scatter(t, SPARE, mappings);
		target_exit(t, 0);
		target_free(t);
	}
	return id;
}

TEST_F(nmt, max_kept)
{
	struct target *bystander = target_tracked(0);
	const __u64 evicted = device_stats().evicted_processes;
	__u64 newest;

	parameter_change("max_kept", 3);
	newest = end_processes(8, 1);
	EXPECT_TRUE(EVENTUALLY(device_stats().kept_processes == 3));
	EXPECT_EQ(evicted + 5, device_stats().evicted_processes);
	EXPECT_EQ(NMT_STATE_EXITED, process_by_id(newest).state);
	ASSERT_UNAFFECTED(bystander);
}

TEST_F(nmt, max_kept_kb)
{
	struct target *bystander = target_tracked(0);
	__u64 newest;

	parameter_change("max_kept_kb", 256);
	newest = end_processes(8, 500);
	EXPECT_TRUE(EVENTUALLY(kept_bytes() <= 256 * KIB));
	EXPECT_GT(8, device_stats().kept_processes);
	EXPECT_EQ(NMT_STATE_EXITED, process_by_id(newest).state);
	ASSERT_UNAFFECTED(bystander);
}

/* All three defaults are scaled down alike, so this holds for their proportions. */
TEST_F(nmt, last_states_leave_their_family_room)
{
	static const char *const names[] = { "max_total_kb", "max_process_kb", "max_kept_kb" };
	const __u64 total = file_number(PARAMETERS "max_total_kb", ""), small = 4096;
	const __u64 evicted = device_stats().evicted_processes;
	struct target *parent = target_tracked(NMT_ATTACH_FOLLOW);

	supply_empty_tables();
	settled_tracker_bytes();
	for (size_t i = 0; i < COUNT(names); i++)
		parameter_change(names[i],
				 file_number(text(PARAMETERS "%s", names[i]), "") * small / total);
	for (int i = 0; i < 20; i++) {
		struct target *child = target_clone(parent, 0);

		ASSERT_NE(0, child->id);
		target_scatter(child, SPARE, 1000);
		ASSERT_FINE(not_attributing(child));
		ASSERT_EXACT(child);
		target_free(child);
		/* The worker drops last states a little after the end. */
		ASSERT_TRUE(EVENTUALLY(kept_bytes() <=
				       file_number(PARAMETERS "max_kept_kb", "") * KIB));
	}
	EXPECT_LT(evicted, device_stats().evicted_processes);
	ASSERT_UNAFFECTED(parent);
}

/* It counts as 128. The process promotes before the list is full, so that costs nothing. */
TEST_F(nmt, max_staged_is_not_reached_by_a_busy_process)
{
	struct target *t;

	parameter_change("max_staged", 1);
	t = target_tracked(0);
	target_churn(t, 1, 4, 4000);
	while (t->box->busy) {
		ASSERT_GE(128, device_stats().backlog);
		usleep(1000);
	}
	ASSERT_EXACT(t);
}

/*
 * A child's records wait until its parent's regions have been copied for it. The worker may win
 * the race to do that: hence several rounds.
 */
TEST_F(nmt, max_staged_is_reached_by_a_child_behind_its_parent)
{
	struct target *t = target_start(), *child = NULL;

	MUST(TRY(ATTACH, nmt_attach, .pid = t->pid, .flags = NMT_ATTACH_FOLLOW,
		 .level = NMT_LEVEL_SUMMARY));
	t->id = id_of_pid(t->pid);
	target_map_side_by_side(t, SPARE, 30000);
	parameter_change("max_staged", 128);
	for (int round = 0; !child || !process_by_id(child->id).lost_events; round++) {
		ASSERT_GT(5, round);
		if (child)
			target_free(child);
		/* To ask for the child's id now would promote all that it waits for. */
		device_close();
		child = target_clone(t, 0);
		target_scatter(child, SPARE + GIB, 200);
		MUST(device_open());
		child->id = id_of_pid(child->pid);
	}
	ASSERT_DEGRADED(child, LOST_EVENTS);
	EXPECT_GE(100, child->view.process->lost_events);
	EXPECT_EQ(0, process_by_id(t->id).lost_events);
	MUST(TRY(ATTACH, nmt_attach, .pid = child->pid, .level = NMT_LEVEL_DETAIL));
	ASSERT_FINE(not_attributing(child));
}

/* Without memory the map gets holes, and a later call may fill one with a neighbour's description. */
TEST_F(nmt, random_calls_without_memory_are_mended)
{
	const __u64 first = env_number("NMT_SEED", 1), rounds = env_number("NMT_ROUNDS", 40);

	for (__u64 seed = first; seed < first + rounds; seed++) {
		struct target *t = target_tracked(0);

		parameter_change("max_process_kb", 0);
		target_churn(t, seed, 1 + seed % 2, 500);
		target_wait(t);
		ASSERT_FINE(target_wrong(t)) TH_LOG("seed %llu", seed);
		machine_restore();
		ASSERT_FINE(target_wrong(t)) TH_LOG("seed %llu", seed);
		target_free(t);
	}
}

TEST_F(nmt, every_limit_at_zero)
{
	static const char *const names[] = { "max_processes", "max_process_kb", "max_total_kb",
					     "max_sites",     "max_table_kb",	"max_tags",
					     "max_threads",   "max_kept",	"max_kept_kb",
					     "max_staged" };
	struct target *t = target_tracked(NMT_ATTACH_FOLLOW);

	for (size_t i = 0; i < COUNT(names); i++)
		parameter_change(names[i], 0);
	target_churn(t, 1, 2, 500);
	target_wait(t);
	target_exit(target_clone(t, 0), 0);
	ASSERT_FINE(target_wrong(t));
	EXPECT_NE(0, t->view.process->degraded);
	machine_restore();
	ASSERT_FINE(target_wrong(t));
	ASSERT_FINE(not_attributing(t));
}
