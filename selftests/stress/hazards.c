// SPDX-License-Identifier: GPL-2.0-only
/* Ways in which other tracers have brought a machine down, each set up on purpose. */
#include <sys/mount.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/time.h>

#include "churn.h"
#include "suite.h"

#define KPROBE_EVENTS "/sys/kernel/tracing/kprobe_events"

TEST_F(nmt, unload_while_processes_are_busy)
{
	struct target *busy = target_tracked(NMT_ATTACH_FOLLOW), *burst = target_tracked(0);

	target_agitate(busy);
	/* This leaves promotion, and a last state, for the workers. */
	target_scatter(burst, SPARE, 500);
	target_exit(target_tracked(0), 0);
	device_close();
	ASSERT_EQ(0, module_unload());
	target_calm(busy);
	target_touch(burst, SPARE, PAGE);
	target_exit(target_clone(busy, 0), 0);
	target_exec(burst, "puppet");
}

TEST_F(nmt, a_cpu_is_offline_at_load)
{
	struct target *t;

	device_close();
	ASSERT_EQ(0, module_unload());
	setting_change(SECOND_CPU, "0");
	ASSERT_EQ(0, module_load(""));
	MUST(device_open());
	t = target_tracked(0);
	MUST(file_write(SECOND_CPU, "1"));
	pin_to_cpu(t->pid, 1);
	target_scatter(t, SPARE, 500);
	/* Work that was queued on it must go elsewhere. */
	MUST(file_write(SECOND_CPU, "0"));
	target_scatter(t, SPARE + GIB, 500);
	ASSERT_EXACT(t);
}

TEST_F(nmt, a_walk_never_faults_a_page_in)
{
	const int file = stub_file();
	const __u64 stack = SPARE + GIB, mapped = SPARE + 2 * GIB;
	struct target *t = target_tracked(0);

	target_map_code(t, file, SPARE);
	target_map(t, stack, 4 * PAGE, PROT_RW);
	/* First the stack is copied for later, and then it is walked. */
	target_map_from(t, SPARE, stack, stack + PAGE, mapped);
	supply_empty_tables();
	target_map_from(t, SPARE, stack, stack + PAGE, mapped + PAGE);
	ASSERT_EXACT(t);
	MUST(REMOTE(t, mincore, stack, 4 * PAGE, ADDRESS(t->box->data)));
	EXPECT_EQ(0, memcmp(t->box->data, "\0\0\0", 4));
	for (__u64 at = mapped; at <= mapped + PAGE; at += PAGE)
		EXPECT_NE(NMT_END_COMPLETE,
			  view_site(&t->view, view_region(&t->view, at)->commit_site)->end);
}

/* Writing here faults, and also grows a stack, which runs a hook under the mmap lock. */
static void *below_a_stack(void)
{
	static char *next = (char *)SPARE;

	next += GIB;
	INSIST(mmap(next, PAGE, PROT_RW, MAP_PLAIN | MAP_FIXED | MAP_GROWSDOWN, -1, 0) == next);
	return next - 16 * PAGE;
}

TEST_F(nmt, a_process_asks_about_itself_into_untouched_memory)
{
	static const char *const files[] = { "summary", "regions", "sites", "staging" };
	const __u64 id = attach(getpid(), 0);
	struct nmt_object_info code = { .find = NMT_OBJECT_ADDRESS, .address = ADDRESS(attach) };
	struct view view = {};

	MUST(TRY(EVENTS, nmt_events, .id = id, .array.stride = sizeof(struct nmt_event)));
	ASSERT_EQ(0, view_take(&view, id));
	EXPECT_EQ(0, TRY(READ, nmt_read, .section = NMT_SECTION_REGIONS,
			 .array = ARRAY_OF((struct nmt_region_info *)below_a_stack(), 100)));
	EXPECT_EQ(0, TRY(EVENTS, nmt_events, .id = id,
			 .array = ARRAY_OF((struct nmt_event *)below_a_stack(), 100)));
	code.path = ARRAY_OF((char *)below_a_stack(), PAGE);
	EXPECT_EQ(0, ASK(OBJECT, &code));
	EXPECT_EQ(0, TRY(OBJECT_READ, nmt_object_read, .object = code.object,
			 .array = ARRAY_OF((char *)below_a_stack(), 8 * PAGE)));
	for (size_t i = 0; i < COUNT(files); i++) {
		const int fd = MUST(open(text(DEBUGFS "nmt/%d/%s", getpid(), files[i]), O_RDONLY));

		EXPECT_LE(0, read(fd, below_a_stack(), 8 * PAGE));
	}
	ASSERT_EQ(0, view_take(&view, id));
	ASSERT_FINE(view_inconsistent(&view));
	ASSERT_FINE(view_unhealthy(&view, 0));
}

static atomic_uint interruptions;

static void map_in_handler(int signal)
{
	const int saved = errno;

	munmap(mmap(NULL, PAGE, PROT_RW, MAP_PLAIN, -1, 0), PAGE);
	interruptions++;
	errno = saved;
}

static __s64 churn_under_a_timer(struct mailbox *box)
{
	const struct itimerval often = { { .tv_usec = 2000 }, { .tv_usec = 2000 } };

	signal(SIGALRM, map_in_handler);
	MUST(setitimer(ITIMER_REAL, &often, NULL));
	while (interruptions < 200)
		churn(interruptions, 2, 200);
	return setitimer(ITIMER_REAL, &(struct itimerval){}, NULL);
}

TEST_F(nmt, interrupts_and_signal_handlers_land_in_the_hooks)
{
	struct target *t = target_tracked(0);

	MUST(RUN(t, churn_under_a_timer));
	ASSERT_EXACT(t);
}

/* The guest's soft-lockup and RCU-stall detectors judge this one too. */
TEST_F(nmt, a_large_map_is_forked_cleared_and_dropped)
{
	struct target *t = target_tracked(NMT_ATTACH_FOLLOW), *child;

	setting_change("/proc/sys/kernel/watchdog_thresh", "5");
	supply_empty_tables();
	target_scatter(t, SPARE, 10000);
	child = target_clone(t, 0);
	target_unmap(t, SPARE, GIB);
	ASSERT_EXACT(t);
	ASSERT_EXACT(child);
	target_kill(child);
	ASSERT_EQ(0, TRY(DETACH, nmt_detach, .id = child->id));
}

/* Each copy of the regions needs the one before, and the last child may help only its nearest. */
TEST_F(nmt, a_long_line_of_forks_ends_exact)
{
	struct target *t = target_tracked(NMT_ATTACH_FOLLOW);

	supply_empty_tables();
	target_map_side_by_side(t, SPARE, 3000);
	for (int generation = 0; generation < 24; generation++)
		t = target_clone(t, 0);
	ASSERT_EXACT(t);
}

static __s64 exit_soon(struct mailbox *box)
{
	usleep(box->args[0]);
	_exit(0);
}

/* A teardown waits for the process's unfinished AIO, which could be for ever. */
TEST_F(nmt, a_reader_never_tears_an_address_space_down)
{
	bool by_worker = false, by_reader = false;
	int round;

	trace_create();
	MUST(file_write(KPROBE_EVENTS, "p:nmt/teardown exit_mmap"));
	MUST(file_write(TRACE "/events/nmt/teardown/enable", "1"));
	pin_to_cpu(0, 0);
	/* Until a process exits while the reader is the only other user of its address space. */
	for (round = 0; round < 100 && !by_worker && !by_reader; round++) {
		struct target *t = target_tracked(0);
		char *trace;

		pin_to_cpu(t->pid, 1);
		target_scatter(t, SPARE, 1000);
		target_post(t, exit_soon, 0, ARGS(50000 + 1000 * round));
		while (process_by_id(t->id).state == NMT_STATE_LIVE)
			TRY(SNAPSHOT, nmt_snapshot, .id = t->id);
		target_free(t);
		trace = file_read(TRACE "/trace");
		by_worker = strstr(trace, "kworker");
		by_reader = strstr(trace, text("-%d ", getpid()));
		free(trace);
	}
	MUST(file_write(TRACE "/events/nmt/teardown/enable", "0"));
	MUST(file_write(KPROBE_EVENTS, ""));
	TH_LOG("%d rounds", round);
	EXPECT_FALSE(by_reader);
	EXPECT_TRUE(by_worker);
}

TEST_F(nmt, calls_from_different_cpus_are_applied_in_order)
{
	struct target *t = target_tracked(0), *threads[] = { t, target_thread(t) };

	for (int cpu = 0; cpu < 2; cpu++)
		pin_to_cpu(threads[cpu]->pid, cpu);
	for (unsigned int i = 0; i < 200; i++) {
		struct target *first = threads[i % 2], *second = threads[!(i % 2)];

		first->site = 1;
		second->site = 2;
		target_map(first, SPARE + i * PAGE, PAGE, PROT_RW);
		target_unmap(second, SPARE + i * PAGE, PAGE);
		target_map(second, SPARE + i * PAGE, PAGE, PROT_NONE);
		target_protect(first, SPARE + i * PAGE, PAGE, PROT_READ);
	}
	ASSERT_EXACT(t);
	for (unsigned int i = 0; i < 200; i++) {
		const struct nmt_region_info *region = view_region(&t->view, SPARE + i * PAGE);

		ASSERT_EQ(2, target_site_number(t, region->reserve_site));
		ASSERT_EQ(1, target_site_number(t, region->commit_site));
	}
}

TEST_F(nmt, a_mapped_file_is_not_held_afterwards)
{
	char directory[] = "/tmp/nmt-test.XXXXXX";
	const int stubs = stub_file();
	struct target *t = target_tracked(0);
	int file;

	MUST(mount("tmpfs", mkdtemp(directory), "tmpfs", 0, NULL));
	file = MUST(open(text("%s/code", directory), O_RDWR | O_CREAT, 0700));
	MUST(sendfile(file, stubs, &(off_t){ 0 }, STUB_FILE_SIZE));
	close(file);
	strcpy(t->box->data, text("%s/code", directory));
	file = MUST(REMOTE(t, openat, AT_FDCWD, ADDRESS(t->box->data), O_RDONLY));
	MUST(REMOTE(t, mmap, SPARE, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, file));
	target_map_from(t, SPARE, 0, 0, SPARE + GIB);
	ASSERT_EXACT(t);
	target_kill(t);
	EXPECT_TRUE(EVENTUALLY(!umount(directory)));
	rmdir(directory);
}
