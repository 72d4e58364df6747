// SPDX-License-Identifier: GPL-2.0-only
/* Each ioctl's own rules, and the errno for each way to break them. */
#include <sys/time.h>

#include "suite.h"

#define NO_ID (1ULL << 40)
#define CODE SPARE
#define DATA (SPARE + GIB)

TEST_F(nmt, attach)
{
	struct target *t = target_start(), *zombie = target_start();
	struct nmt_attach first = { .pid = t->pid }, again = first;

	target_kill(zombie);
	EXPECT_EQ(-ESRCH, TRY(ATTACH, nmt_attach, .pid = zombie->pid));
	EXPECT_EQ(-ESRCH, TRY(ATTACH, nmt_attach, .pid = 1 << 30));
	EXPECT_GT(0, TRY(ATTACH, nmt_attach, .pid = 0));
	EXPECT_GT(0, TRY(ATTACH, nmt_attach, .pid = -t->pid));
	EXPECT_EQ(-ENXIO, TRY(ATTACH, nmt_attach, .pid = 2));
	EXPECT_EQ(-EOPNOTSUPP, TRY(ATTACH, nmt_attach, .pid = t->pid, .level = 3));
	EXPECT_EQ(0, device_stats().live_processes);

	again.flags = NMT_ATTACH_FOLLOW;
	ASSERT_EQ(0, ASK(ATTACH, &first));
	ASSERT_EQ(0, ASK(ATTACH, &again));
	EXPECT_TRUE(first.created);
	EXPECT_FALSE(again.created);
	EXPECT_EQ(first.id, again.id);
	attach(t->pid, 0);
	EXPECT_EQ(NMT_ATTACH_FOLLOW, process_by_id(first.id).flags);
}

TEST_F(nmt, hooks_are_armed_only_while_needed)
{
	struct target *t = target_tracked(0);
	int refusal;

	EXPECT_TRUE(device_stats().hooks_armed);
	refusal = file_write("/proc/sys/kernel/ftrace_enabled", "0");
	ASSERT_TRUE(refusal == -EBUSY || refusal == -EOPNOTSUPP);
	target_exit(t, 0);
	ASSERT_TRUE(EVENTUALLY(!device_stats().hooks_armed));

	t = target_start();
	/* On the newest kernels ftrace cannot be turned off at all. */
	if (refusal == -EBUSY) {
		MUST(file_write("/proc/sys/kernel/ftrace_enabled", "0"));
		EXPECT_EQ(-EBUSY, TRY(ATTACH, nmt_attach, .pid = t->pid));
		MUST(file_write("/proc/sys/kernel/ftrace_enabled", "1"));
	}
	t->id = attach(t->pid, 0);
	target_map(t, SPARE, PAGE, PROT_RW);
	ASSERT_EXACT(t);
}

TEST_F(nmt, unknown_ids)
{
	struct target *t = target_start();

	EXPECT_EQ(-ENOENT, TRY(DETACH, nmt_detach, .id = NO_ID));
	EXPECT_EQ(-ENOENT, TRY(PROCESS, nmt_process, .id = NO_ID));
	EXPECT_EQ(-ENOENT, TRY(PROCESS, nmt_process, .find = NMT_FIND_PID, .pid = t->pid));
	EXPECT_EQ(-ENOENT, TRY(PROCESS, nmt_process, .find = NMT_FIND_NEXT, .id = ~0ULL));
	EXPECT_EQ(-EOPNOTSUPP, TRY(PROCESS, nmt_process, .find = 99));
	EXPECT_EQ(-ENOENT, TRY(SNAPSHOT, nmt_snapshot, .id = NO_ID));
	EXPECT_EQ(-ENOENT, TRY(READ, nmt_read, .array.stride = 1));
	EXPECT_EQ(-ENOENT, TRY(EVENTS, nmt_events, .id = NO_ID, .array.stride = 48));
	EXPECT_EQ(-ENOENT, TRY(BLOCK, nmt_block_info, .id = NO_ID));
	EXPECT_EQ(-ENOENT, TRY(TAG, nmt_tag_range, .id = NO_ID, .length = PAGE));
	EXPECT_EQ(-ENOENT, TRY(OBJECT, nmt_object_info, .object = 1U << 30));
	EXPECT_EQ(-ENOENT,
		  TRY(OBJECT_READ, nmt_object_read, .object = 1U << 30, .array.stride = 1));
	EXPECT_EQ(-ENOENT, TRY(TABLE, nmt_table_load, .object = 1U << 30, .rows.stride = 16));
}

TEST_F(nmt, listing_goes_by_id)
{
	const struct target *targets[] = { target_tracked(0), target_tracked(0),
					   target_tracked(0) };
	struct nmt_process process = { .find = NMT_FIND_NEXT };

	for (size_t i = 0; i < COUNT(targets); i++) {
		process.find = NMT_FIND_NEXT;
		ASSERT_EQ(0, ASK(PROCESS, &process));
		EXPECT_EQ(targets[i]->id, process.id);
		EXPECT_EQ(targets[i]->pid, process.pid);
		EXPECT_EQ(process.id, process.root_id);
	}
	EXPECT_EQ(-ENOENT, TRY(PROCESS, nmt_process, .find = NMT_FIND_NEXT, .id = process.id));
	EXPECT_EQ(3, device_stats().live_processes);
}

TEST_F(nmt, a_snapshot_belongs_to_its_descriptor)
{
	const int other = MUST(open(NMT_DEVICE, O_RDONLY));
	struct target *t = target_tracked(0);
	struct nmt_process kept[1];

	ASSERT_EXACT(t);
	EXPECT_EQ(-ENOENT, TRY_ON(other, READ, nmt_read, .array = ARRAY_OF(kept, 1)));
	EXPECT_EQ(-EOPNOTSUPP,
		  TRY(READ, nmt_read, .section = NMT_SECTION_MAX, .array = ARRAY_OF(kept, 1)));
	target_map(t, SPARE, MIB, PROT_RW);
	MUST(TRY(DETACH, nmt_detach, .id = t->id));
	ASSERT_EQ(0, TRY(READ, nmt_read, .array = ARRAY_OF(kept, 1)));
	EXPECT_EQ(0, memcmp(kept, t->view.process, sizeof(kept)));
}

static void on_alarm(int signal)
{
}

TEST_F(nmt, a_signal_ends_a_wait)
{
	const struct itimerval repeating = { { .tv_usec = 200000 }, { .tv_usec = 200000 } };
	struct target *t = target_tracked(0);
	struct nmt_event events[1];

	MUST(sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, NULL));
	MUST(setitimer(ITIMER_REAL, &repeating, NULL));
	EXPECT_EQ(-EINTR, TRY(EVENTS, nmt_events, .id = t->id, .array = ARRAY_OF(events, 1),
			      .timeout_ms = ~0U));
	EXPECT_EQ(-EINTR, TRY(OBJECT, nmt_object_info, .find = NMT_OBJECT_WANTED,
			      .object = 1U << 30, .timeout_ms = ~0U));
	MUST(setitimer(ITIMER_REAL, &(struct itimerval){}, NULL));
}

TEST_F(nmt, tag)
{
	struct target *t = target_tracked(0);
	struct nmt_tag_range endless = { .id = t->id, .start = SPARE, .length = PAGE };

	target_map(t, SPARE, PAGE, PROT_RW);
	memset(endless.name, 'x', sizeof(endless.name));
	EXPECT_EQ(-EINVAL, ASK(TAG, &endless));
	EXPECT_EQ(-EINVAL, TRY(TAG, nmt_tag_range, .id = t->id, .start = SPARE, .length = ~0ULL,
			       .name = "wraps"));
	endless.name[NMT_TAG_SIZE - 1] = '\0';
	ASSERT_EQ(0, ASK(TAG, &endless));
	ASSERT_EXACT(t);
	EXPECT_STREQ(endless.name, view_tag(&t->view, SPARE));
}

TEST_F(nmt, record)
{
	struct target *t = target_tracked(0);

	EXPECT_EQ(-EOPNOTSUPP, SELF(t, RECORD, nmt_block_record, .op = 6, .address = SPARE));
	EXPECT_EQ(-EOPNOTSUPP, SELF(t, RECORD, nmt_block_record, .op = NMT_BLOCK_ALLOC, .kind = 3,
				    .address = 8));
	EXPECT_EQ(-EINVAL, SELF(t, RECORD, nmt_block_record, .op = NMT_BLOCK_ALLOC,
				.kind = NMT_BLOCK_CUSTOM, .address = 8, .length = 1ULL << 48));
	EXPECT_EQ(-EINVAL, SELF(t, RECORD, nmt_block_record, .op = NMT_BLOCK_ALLOC,
				.kind = NMT_BLOCK_CUSTOM, .address = 8, .weight = 1ULL << 48));
	EXPECT_EQ(0, SELF(t, RECORD, nmt_block_record, .op = NMT_BLOCK_FREE,
			  .kind = NMT_BLOCK_CUSTOM, .address = SPARE));
}

TEST_F(nmt, a_process_lists_its_code)
{
	const int files[] = { stub_file(), stub_file() };
	struct target *t = target_tracked(0);
	struct nmt_object_info info = { .address = CODE };

	for (size_t i = 0; i < COUNT(files); i++) {
		const __u32 object = target_map_code(t, files[i], CODE + i * MIB);

		info = (struct nmt_object_info){ .find = NMT_OBJECT_MAPPED,
						 .process_id = t->id,
						 .address = info.address };
		ASSERT_EQ(0, ASK(OBJECT, &info));
		EXPECT_EQ(object, info.object);
		EXPECT_EQ(CODE + i * MIB + STUB_FILE_SIZE, info.address);
	}
	EXPECT_EQ(-ENOENT, TRY(OBJECT, nmt_object_info, .find = NMT_OBJECT_MAPPED,
			       .process_id = t->id, .address = 1ULL << 53));
	EXPECT_EQ(-ENOENT,
		  TRY(OBJECT, nmt_object_info, .find = NMT_OBJECT_MAPPED, .process_id = NO_ID));
}

TEST_F(nmt, objects_serve_the_mapped_file)
{
	const int file = stub_file();
	struct target *t = target_tracked(0);
	char path[64], served[100], expected[40];
	const __u32 object = target_map_code(t, file, CODE);
	struct nmt_object_info info = { .object = object, .path = ARRAY_OF(path, sizeof(path)) };
	struct nmt_object_read read = {
		.object = object,
		.offset = STUB_FILE_SIZE - sizeof(expected),
		.array = ARRAY_OF(served, sizeof(served)),
	};

	ASSERT_EQ(0, ASK(OBJECT, &info));
	EXPECT_STREQ("/memfd:stubs (deleted)", path);
	EXPECT_EQ(STUB_FILE_SIZE, info.file_size);
	EXPECT_EQ(t->id, info.process_id);
	EXPECT_EQ(0, info.flags);
	EXPECT_EQ(-EOPNOTSUPP, TRY(OBJECT, nmt_object_info, .find = 99));
	EXPECT_EQ(-ENOENT, TRY(OBJECT, nmt_object_info, .find = NMT_OBJECT_ADDRESS, .address = 8));
	EXPECT_EQ(-EFAULT, TRY(OBJECT, nmt_object_info, .object = object, .path = { 8, 64, 1 }));

	ASSERT_EQ(0, ASK(OBJECT_READ, &read));
	ASSERT_EQ(sizeof(expected), read.array.count);
	MUST(pread(file, expected, sizeof(expected), read.offset));
	EXPECT_EQ(0, memcmp(expected, served, sizeof(expected)));
	EXPECT_EQ(-EFAULT,
		  TRY(OBJECT_READ, nmt_object_read, .object = object, .array = { 8, 1, 1 }));

	/* A frame keeps the object, but not its file. */
	target_map_from(t, CODE, 0, 0, DATA);
	target_unmap(t, CODE, STUB_FILE_SIZE);
	ASSERT_EXACT(t);
	EXPECT_EQ(-ESTALE, ASK(OBJECT_READ, &read));
}

#define SECOND_ROW 4096

static const struct nmt_row good_rows[] = {
	{ 0, { FRAME_RULE(16) } },
	{ SECOND_ROW, { .cfa = NMT_CFA_END } },
};

static int load_rows(__u32 object, const struct nmt_row *rows, __u32 count)
{
	return TRY(TABLE, nmt_table_load, .object = object, .rows = ARRAY_OF(rows, count),
		   .machine = OWN_MACHINE);
}

TEST_F(nmt, tables_are_checked)
{
	const struct nmt_row repeated[] = { { 8 }, { 8 } }, strange[] = { { 0, { .cfa = 99 } } };
	const struct nmt_row foreign[] = { { 0, { .cfa = FOREIGN_CFA } } };
	const int file = stub_file();
	const __u32 object = target_map_code(target_tracked(0), file, CODE);
	struct nmt_object_info info = { .object = object };

	EXPECT_EQ(-EINVAL, load_rows(object, repeated, 2));
	EXPECT_EQ(-EOPNOTSUPP, load_rows(object, strange, 1));
	EXPECT_EQ(-EOPNOTSUPP, load_rows(object, foreign, 1));
	EXPECT_EQ(-EOPNOTSUPP, TRY(TABLE, nmt_table_load, .object = object,
				   .rows = ARRAY_OF(good_rows, 2), .machine = !OWN_MACHINE));
	EXPECT_EQ(-EFAULT, load_rows(object, NULL, 1));
	EXPECT_EQ(-EINVAL, TRY(TABLE, nmt_table_load, .object = object,
			       .rows = { ADDRESS(good_rows), 1, 32 }, .machine = OWN_MACHINE));
	EXPECT_EQ(-EINVAL, TRY(TABLE, nmt_table_load, .object = object, .build_id_size = 33,
			       .rows = ARRAY_OF(good_rows, 2), .machine = OWN_MACHINE));

	ASSERT_EQ(0, TRY(TABLE, nmt_table_load, .object = object, .build_id_size = 3,
			 .build_id = "id", .rows = ARRAY_OF(good_rows, 2), .machine = OWN_MACHINE));
	EXPECT_EQ(-EEXIST, load_rows(object, good_rows, 2));
	ASSERT_EQ(0, ASK(OBJECT, &info));
	EXPECT_EQ(NMT_OBJECT_HAS_TABLE, info.flags);
	EXPECT_STREQ("id", (char *)info.build_id);
}

static int load_layout(__u32 object, __u32 kind, const struct nmt_runtime *layout, __u32 stride)
{
	return TRY(TABLE, nmt_table_load, .object = object, .runtime_kind = kind,
		   .runtime_version = 7, .runtime = { ADDRESS(layout), 1, stride });
}

TEST_F(nmt, layouts_are_checked)
{
	const struct nmt_runtime far = { .python.code_name = NMT_MAX_FIELD + 1 },
				 far_part = { .hotspot = { .pc_size = 1, .pcs.add32 = 0xffff } },
				 many = { .slots[3].count = NMT_MAX_THREAD_SLOTS + 1 },
				 later = { .python.lines = NMT_PYTHON_LOCATIONS + 1 }, zeros = {};
	const int file = stub_file();
	const __u32 object = target_map_code(target_tracked(0), file, CODE), size = sizeof(zeros);
	struct nmt_object_info info = { .object = object };

	EXPECT_EQ(-EINVAL, load_layout(object, NMT_RUNTIME_PYTHON, &far, size));
	EXPECT_EQ(-EINVAL, load_layout(object, NMT_RUNTIME_HOTSPOT, &far_part, size));
	EXPECT_EQ(-EINVAL, load_layout(object, NMT_RUNTIME_HOTSPOT, &zeros, size));
	EXPECT_EQ(-EINVAL, load_layout(object, NMT_RUNTIME_PYTHON, &many, size));
	EXPECT_EQ(-EINVAL, load_layout(object, NMT_RUNTIME_NONE, &zeros, size));
	EXPECT_EQ(-EINVAL, load_layout(object, NMT_RUNTIME_PYTHON, &zeros, 8));
	EXPECT_EQ(-EOPNOTSUPP, load_layout(object, NMT_RUNTIME_PYTHON, &later, size));
	EXPECT_EQ(-EOPNOTSUPP, load_layout(object, 99, &zeros, size));
	EXPECT_EQ(-EFAULT, load_layout(object, NMT_RUNTIME_PYTHON, NULL, size));

	ASSERT_EQ(0, load_layout(object, NMT_RUNTIME_PYTHON, &zeros, size));
	ASSERT_EQ(0, ASK(OBJECT, &info));
	EXPECT_EQ(NMT_OBJECT_HAS_TABLE | NMT_OBJECT_DESCRIBED, info.flags);
	EXPECT_EQ(NMT_RUNTIME_PYTHON, info.runtime_kind);
	EXPECT_EQ(7, info.runtime_version);
}

TEST_F(nmt, too_many_rows_leave_an_empty_table)
{
	const int file = stub_file();
	const __u32 object = target_map_code(target_tracked(0), file, CODE);

	EXPECT_EQ(-ENOSPC, load_rows(object, good_rows, NMT_MAX_ROWS + 1));
	EXPECT_EQ(-EEXIST, load_rows(object, good_rows, 2));
}

static const struct nmt_site_info *site_of(const struct target *t, __u64 address)
{
	return view_site(&t->view, view_region(&t->view, address)->reserve_site);
}

TEST_F(nmt, a_late_table_finishes_a_waiting_stack)
{
	const int file = stub_file();
	struct target *t = target_tracked(0);
	const __u32 object = target_map_code(t, file, CODE);
	__u64 *stack = (__u64 *)t->box->data;
	const struct nmt_site_info *site;

	stack[1] = CODE + SECOND_ROW + 8;
	target_map_from(t, CODE, ADDRESS(stack), 0, DATA);
	stack[1] = 0;
	ASSERT_EXACT(t);
	EXPECT_EQ(NMT_END_NO_TABLE, site_of(t, DATA)->end);

	ASSERT_EQ(0, load_rows(object, good_rows, 2));
	ASSERT_EXACT(t);
	site = site_of(t, DATA);
	EXPECT_EQ(NMT_END_COMPLETE, site->end);
	ASSERT_EQ(2, site->frames);
	EXPECT_EQ(object, t->view.frames[site->first_frame + 1].object);
	EXPECT_EQ(SECOND_ROW + 8, t->view.frames[site->first_frame + 1].offset);
}

TEST_F(nmt, a_last_state_keeps_the_blocks_of_waiting_stacks)
{
	struct target *t = target_tracked(0);
	__u64 bytes = 0;

	MUST(SELF(t, RECORD, nmt_block_record, .op = NMT_BLOCK_ALLOC, .address = DATA,
		  .length = 9));
	target_kill(t);
	ASSERT_TRUE(EVENTUALLY(TRY(BLOCK, nmt_block_info, .id = t->id, .address = DATA)));
	ASSERT_EQ(0, view_take(&t->view, t->id));
	for (__u32 i = 0; i < VIEW_COUNT(&t->view, SITES); i++)
		if (t->view.sites[i].end == NMT_END_NO_TABLE)
			bytes += t->view.sites[i].malloc;
	EXPECT_EQ(9, bytes);
}

static int probe(__u64 id, const struct nmt_probe *probes, __u32 count)
{
	return TRY(PROBES, nmt_probes, .ids = ARRAY_OF(&id, 1), .probes = ARRAY_OF(probes, count));
}

TEST_F(nmt, probes)
{
	const int file = stub_file();
	struct target *t = target_tracked(0);
	const __u32 object = target_map_code(t, file, CODE);
	const struct nmt_probe twice[] = { { 0, object, NMT_PROBE_FREE },
					   { 0, object, NMT_PROBE_MALLOC } };

	EXPECT_EQ(-ENOENT, probe(NO_ID, twice, 1));
	EXPECT_EQ(-EINVAL, probe(t->id, twice, 2));
	EXPECT_EQ(-EINVAL, probe(t->id, twice, NMT_MAX_PROBES + 1));
	EXPECT_EQ(-EFAULT, probe(t->id, NULL, 1));
	EXPECT_EQ(-EOPNOTSUPP, probe(t->id, &(struct nmt_probe){ 0, object, 8 }, 1));
	EXPECT_EQ(-ENOENT, probe(t->id, &(struct nmt_probe){ 0, 1U << 30, NMT_PROBE_FREE }, 1));
	EXPECT_GT(0, probe(t->id, &(struct nmt_probe){ GIB, object, NMT_PROBE_FREE }, 1));
	EXPECT_EQ(NMT_MALLOC_OFF, process_by_id(t->id).malloc_source);

	ASSERT_EQ(0, probe(t->id, twice + 1, 1));
	EXPECT_EQ(NMT_MALLOC_PROBES, process_by_id(t->id).malloc_source);
	EXPECT_EQ(-EEXIST, probe(t->id, twice, 1));
	EXPECT_EQ(-EEXIST, SELF(t, MALLOC, nmt_malloc_start));
	/* The first hit maps the kernel's page for probed instructions. */
	target_map_from(t, CODE, 0, 0, DATA);
	ASSERT_FINE(target_inexact(t, NMT_DEGRADED_MALLOC_PARTIAL));
}
