// SPDX-License-Identifier: GPL-2.0-only
/* What tracking one process may cost the other processes, and the machine. */
#include <limits.h>
#include <sys/eventfd.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "hardship.h"
#include "suite.h"

/* Each is the child of the last, so that no limit on one parent would do. Returns their number. */
static unsigned int fork_until_not_followed(struct target *t)
{
	unsigned int count = 0;

	while ((t = target_clone(t, 0))->id)
		count++;
	return count;
}

TEST_F(nmt, one_family_leaves_room_for_anothers_children)
{
	struct target *greedy = target_tracked(NMT_ATTACH_FOLLOW);
	struct target *modest = target_tracked(NMT_ATTACH_FOLLOW), *child;

	parameter_change("max_processes", 32);
	/* One family gets three quarters, and the children of all leave an eighth for attaches. */
	EXPECT_EQ(24, 1 + fork_until_not_followed(greedy));
	child = target_clone(modest, 0);
	ASSERT_NE(0, child->id);
	ASSERT_EXACT(child);
	ASSERT_EXACT(modest);
	fork_until_not_followed(modest);
	EXPECT_EQ(28, device_stats().live_processes);
	child = target_tracked(0);
	ASSERT_EXACT(child);
}

static __s64 detach(struct mailbox *box)
{
	MUST(device_open());
	return TRY(DETACH, nmt_detach, .id = box->args[0]);
}

/* Several times the three seconds after which the module ends a wait. */
static bool answers(const struct target *t)
{
	const __u64 deadline = now_ms() + 15000;

	while (t->box->busy && now_ms() < deadline)
		usleep(10000);
	return !t->box->busy;
}

/* To remove a probe the kernel waits for each process that maps the file, and holds up all forks. */
TEST_F(nmt, a_detach_does_not_wait_for_anothers_probes)
{
	const int file = stub_file();
	struct target *probed = target_tracked(0), *other = target_tracked(0);
	struct target *stuck = target_start(), *first = target_start(), *second = target_start();
	const struct nmt_probe probe = { 0, target_map_code(probed, file, SPARE), NMT_PROBE_FREE };
	struct target *writer;

	MUST(REMOTE(stuck, mmap, 0, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, file));
	MUST(TRY(PROBES, nmt_probes, .ids = ARRAY_OF(&probed->id, 1),
		 .probes = ARRAY_OF(&probe, 1)));
	writer = stall_with_mmap_lock(stuck);
	target_post(first, detach, 0, ARGS(probed->id));
	ASSERT_TRUE(EVENTUALLY(!id_of_pid(probed->pid)));
	target_post(second, detach, 0, ARGS(other->id));
	EXPECT_TRUE(answers(second));
	EXPECT_TRUE(answers(first));
	EXPECT_TRUE(stuck->box->busy);
	unstall_mmap_lock(stuck, writer);
	EXPECT_EQ(0, target_wait(first));
	EXPECT_EQ(0, target_wait(second));
}

/* The tracepoints name the caller of the allocator, and add the module that it is in. */
static __u64 largest_allocation_by_module(char *trace)
{
	__u64 largest = 0;

	for (const char *line; (line = strsep(&trace, "\n"));) {
		const __u64 size = strstr(line, "[nmt]") ? number_after(line, "bytes_alloc=") : 0;

		if (size > PAGE && size > largest)
			fprintf(stderr, "# %s\n", line);
		largest = size > largest ? size : largest;
	}
	return largest;
}

/* A hook cannot wait for compaction, so anything above a page may fail, and wakes kswapd. */
TEST_F(nmt, hooks_ask_for_no_more_than_a_page)
{
	static const char *const events[] = { "kmem/kmalloc", "kmem/kmem_cache_alloc" };
	const int file = stub_file();
	struct target *t = target_tracked(NMT_ATTACH_FOLLOW), *child;
	__u64 largest;

	MUST(TRY(TAG, nmt_tag_range, .id = t->id, .start = ADDRESS(t->box), .length = 1,
		 .name = "tag"));
	trace_create();
	MUST(file_write(TRACE "/set_event_pid", text("%d", t->pid)));
	MUST(file_write(TRACE "/options/event-fork", "1"));
	for (size_t i = 0; i < COUNT(events); i++) {
		MUST(file_write(text(TRACE "/events/%s/filter", events[i]), "bytes_alloc > 256"));
		MUST(file_write(text(TRACE "/events/%s/enable", events[i]), "1"));
	}
	for (__u64 i = 0; i < 300; i++)
		MUST(REMOTE(t, mmap, SPARE + i * MIB, PAGE, PROT_READ | PROT_EXEC,
			    MAP_PRIVATE | MAP_FIXED, file));
	target_unmap(t, SPARE + 100 * MIB, PAGE);
	target_map_from(t, SPARE + 299 * MIB, ADDRESS(t->box->data), 0, SPARE + GIB);
	target_thread(t);
	child = target_clone(t, 0);
	target_scatter(child, SPARE + 2 * GIB, 100);
	target_exec(child, "puppet");
	target_exit(child, 0);
	largest = largest_allocation_by_module(file_read(TRACE "/trace"));
	EXPECT_LT(0, largest);
	EXPECT_GE(PAGE, largest);
	ASSERT_EXACT(t);
}

#define FILES 40
#define NESTING 12

TEST_F(nmt, a_snapshot_has_each_path_once)
{
	char directory[] = "/tmp/nmt-test.XXXXXX", name[251] = {};
	int files[FILES];
	struct target *t;
	__u64 before;

	MUST(chdir(mkdtemp(directory)));
	memset(name, 'x', sizeof(name) - 1);
	for (int i = 0; i < NESTING; i++)
		MUST(mkdir(name, 0700) ?: chdir(name));
	for (int i = 0; i < FILES; i++)
		files[i] = MUST(open(text("%d", i), O_RDONLY | O_CREAT, 0600));
	t = target_tracked(0);
	supply_empty_tables();
	ASSERT_EXACT(t);
	before = VIEW_COUNT(&t->view, STRINGS);
	for (int i = 0; i < 25 * FILES; i++)
		MUST(REMOTE(t, mmap, SPARE + i * MIB, PAGE, PROT_READ, MAP_PRIVATE | MAP_FIXED,
			    files[i % FILES]));
	ASSERT_EXACT(t);
	TH_LOG("the tracker has %llu bytes", t->view.process->tracker_bytes);
	EXPECT_GE(before + FILES * (strlen(view_string(&t->view,
						       view_region(&t->view, SPARE)->path)) +
				    2),
		  VIEW_COUNT(&t->view, STRINGS));
}

/* Copies the static puppet into the current directory, under a name of @length characters. */
static int copy_puppet(char *name, size_t length)
{
	const int from =
		MUST(open(text("%s/tracking/puppet-static", getenv("NMT_BUILD")), O_RDONLY));
	int to;

	memset(name, 'y', length);
	name[length] = '\0';
	to = MUST(open(name, O_WRONLY | O_CREAT, 0700));
	while (MUST(sendfile(to, from, NULL, MIB)))
		;
	close(from);
	close(to);
	return MUST(open(name, O_RDONLY));
}

/* With its header such a path is more than a page. A hook that asks for that logs a warning. */
TEST_F(nmt, the_longest_paths_are_mapped_and_run)
{
	char directory[] = "/tmp/nmt-test.XXXXXX", name[NAME_MAX + 1] = {};
	size_t length = strlen(directory);

	MUST(chdir(mkdtemp(directory)));
	for (memset(name, 'x', 200); length + 201 < PATH_MAX - 40; length += 201)
		MUST(mkdir(name, 0700) ?: chdir(name));
	for (size_t total = PATH_MAX - 26; total < PATH_MAX; total++) {
		const int file = copy_puppet(name, total - length - 1);
		struct target *t = target_tracked(0);

		MUST(REMOTE(t, mmap, SPARE, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED,
			    file));
		ASSERT_EQ(0, view_take(&t->view, t->id));
		ASSERT_FINE(view_inconsistent(&t->view));
		EXPECT_EQ(NMT_KIND_FILE, view_region(&t->view, SPARE)->kind);
		target_exec(t, text("/proc/self/fd/%d", file));
		ASSERT_EQ(0, view_take(&t->view, t->id));
		ASSERT_FINE(view_unhealthy(&t->view, 0));
		EXPECT_EQ(1, t->view.process->execs);
		EXPECT_EQ(file_number(text("/proc/%d/status", t->pid), "VmSize:"),
			  t->view.process->reserved);
		target_free(t);
		close(file);
		MUST(unlink(name));
	}
}

static __s64 record_blocks(struct mailbox *box)
{
	const int fd = MUST(open(NMT_SELF_DEVICE, O_RDWR));

	for (__u64 i = box->args[0]; i < box->args[0] + box->args[1]; i++)
		MUST(TRY_ON(fd, RECORD, nmt_block_record, .op = NMT_BLOCK_ALLOC,
			    .kind = NMT_BLOCK_CUSTOM, .address = SPARE + 16 * i, .length = 16));
	return close(fd);
}

/* Returns the tracker's memory once it refuses the blocks of a process, or has passed @most. */
static __u64 fill_tracker_from_cgroup(__u64 limit, __u64 most)
{
	const __u64 batch = 10000;
	struct target *t = target_start();
	struct nmt_process now = {};

	cgroup_enter(t->pid);
	MUST(file_write(CGROUP "/memory.max", text("%llu", limit)));
	t->id = attach(t->pid, 0);
	supply_empty_tables();
	for (__u64 first = 0; !(now.degraded & NMT_DEGRADED_BLOCKS) && now.tracker_bytes <= most;
	     first += batch) {
		RUN(t, record_blocks, first, batch);
		now = process_by_id(t->id);
	}
	return now.tracker_bytes;
}

/* The tracker's memory is charged to no cgroup, so the module has to keep to the limit by itself. */
TEST_F(nmt, a_container_cannot_make_the_module_hold_more_than_its_own_limit)
{
	const __u64 bytes = fill_tracker_from_cgroup(64 * MIB, 64 * MIB);

	EXPECT_GE(64 * MIB, bytes);
	EXPECT_LT(32 * MIB, bytes);
}

TEST_F(nmt, but_a_small_one_is_allowed_32_mib)
{
	const __u64 bytes = fill_tracker_from_cgroup(8 * MIB, 32 * MIB);

	EXPECT_GE(32 * MIB, bytes);
	EXPECT_LT(16 * MIB, bytes);
}

TEST_F(nmt, last_states_take_a_quarter_of_a_containers_share)
{
	struct target *parent = target_start();
	__u64 ended = 0;

	cgroup_enter(parent->pid);
	MUST(file_write(CGROUP "/memory.max", "32M"));
	parent->id = attach(parent->pid, NMT_ATTACH_FOLLOW);
	supply_empty_tables();
	while (ended < 16 * MIB) {
		struct target *child = target_clone(parent, 0);

		target_map_side_by_side(child, SPARE, 10000);
		ASSERT_EXACT(child);
		ended += child->view.process->tracker_bytes;
		target_free(child);
	}
	EXPECT_TRUE(EVENTUALLY(kept_bytes() <= 8 * MIB));
	EXPECT_LT(0, device_stats().kept_processes);
	ASSERT_EXACT(parent);
}

static __s64 move_for_ever(struct mailbox *box)
{
	for (__u64 i = 0;; i ^= 1)
		INSIST(mremap((char *)SPARE + i * GIB, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED,
			      SPARE + !i * GIB) != MAP_FAILED);
}

static __s64 open_files(struct mailbox *box)
{
	for (__u64 i = 0; i < box->args[0]; i++)
		MUST(eventfd(0, 0));
	return 0;
}

static unsigned int works_of_module_in_a_second(void)
{
	unsigned int count = 0;
	char *trace;

	MUST(file_write(TRACE "/trace", ""));
	sleep(1);
	trace = file_read(TRACE "/trace");
	for (const char *at = trace; (at = strstr(at, "[nmt]")); at++)
		count++;
	free(trace);
	return count;
}

/* A move has two halves. The process may end between them if another that shares its map moves. */
TEST_F(nmt, workers_rest_once_every_process_has_ended)
{
	pin_to_cpu(0, 0);
	parameter_change("max_kept", 256);
	trace_create();
	MUST(file_write(TRACE "/events/workqueue/workqueue_execute_start/enable", "1"));
	for (int round = 0; round < 100; round++) {
		struct target *t = target_tracked(0), *sharer = target_clone(t, CLONE_VM);

		target_map(t, SPARE, PAGE, PROT_RW);
		/* The exit holds the sharer up at the mmap lock. It resumes while these are closed. */
		RUN(t, open_files, 200);
		pin_to_cpu(sharer->pid, 1);
		target_post(sharer, move_for_ever, 0, ARGS());
		usleep(10000);
		target_free(t);
		target_free(sharer);
	}
	ASSERT_LT(0, works_of_module_in_a_second());
	/* Housekeeping comes once a second. */
	EXPECT_TRUE(EVENTUALLY(works_of_module_in_a_second() < 5));
}
