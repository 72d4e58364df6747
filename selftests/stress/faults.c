// SPDX-License-Identifier: GPL-2.0-only
/* Allocations and user copies that fail, on a kernel with fault injection. */
#include "churn.h"
#include "suite.h"

#define CODE SPARE
#define DATA (SPARE + GIB)

/* Only what has a module in its stack fails, and nmt is this kernel's only module. */
static void aim_at_the_module(void)
{
	static const char *const kinds[] = { "failslab", "fail_page_alloc", "fail_usercopy" };

	for (size_t i = 0; i < COUNT(kinds); i++) {
		setting_change(text(DEBUGFS "%s/verbose", kinds[i]), "0");
		setting_change(text(DEBUGFS "%s/require-start", kinds[i]), "0xffffffffa0000000");
		setting_change(text(DEBUGFS "%s/require-end", kinds[i]), "0xffffffffff000000");
	}
	setting_change(DEBUGFS "failslab/ignore-gfp-wait", "N");
	setting_change(DEBUGFS "fail_page_alloc/ignore-gfp-wait", "N");
	setting_change(DEBUGFS "fail_page_alloc/ignore-gfp-highmem", "N");
	setting_change(DEBUGFS "fail_page_alloc/min-order", "0");
}

static void fail_nth(pid_t task, unsigned int nth)
{
	MUST(file_write(text("/proc/%d/fail-nth", task), text("%u", nth)));
}

/* Ends fail_nth(), and tells whether it came to that allocation. */
static bool has_failed(pid_t task)
{
	const bool failed = !file_number(text("/proc/%d/fail-nth", task), "");

	fail_nth(task, 0);
	return failed;
}

struct scene {
	struct target *t, *thread;
	__u32 object;
	int file;
};

static int do_attach(struct scene *s)
{
	return TRY(DETACH, nmt_detach, .id = s->t->id) ?: TRY(ATTACH, nmt_attach, .pid = s->t->pid);
}

static int do_describe(struct scene *s)
{
	return TRY(STATS, nmt_stats) ?: TRY(PROCESS, nmt_process, .id = s->t->id);
}

static int do_snapshot(struct scene *s)
{
	const int error = view_take(&s->t->view, s->t->id);

	INSIST(error || !*view_inconsistent(&s->t->view));
	return error;
}

static int do_events(struct scene *s)
{
	struct nmt_event events[4];

	return TRY(EVENTS, nmt_events, .id = s->t->id, .array = ARRAY_OF(events, 4));
}

static int do_object(struct scene *s)
{
	char bytes[64];

	return TRY(OBJECT, nmt_object_info, .object = s->object, .path = ARRAY_OF(bytes, 64)) ?:
		       TRY(OBJECT_READ, nmt_object_read, .object = s->object,
			   .array = ARRAY_OF(bytes, 64));
}

static int do_table(struct scene *s)
{
	static const struct nmt_row rows[] = { { 0, { .cfa = NMT_CFA_END } } };

	return TRY(TABLE, nmt_table_load, .object = s->object, .rows = ARRAY_OF(rows, 1), .machine = OWN_MACHINE) ?:
		       do_snapshot(s);
}

static int do_probes(struct scene *s)
{
	const struct nmt_probe probes[] = { { 0, s->object, NMT_PROBE_MALLOC },
					    { STUB_SIZE, s->object, NMT_PROBE_FREE } };

	return TRY(PROBES, nmt_probes, .ids = ARRAY_OF(&s->t->id, 1),
		   .probes = ARRAY_OF(probes, 2));
}

static int do_tag(struct scene *s)
{
	return TRY(TAG, nmt_tag_range, .id = s->t->id, .start = CODE + PAGE, .length = 1,
		   .name = "tag");
}

static int do_helper(struct scene *s)
{
	return name_helper("/bin/true") ?: name_helper(NULL);
}

static int do_debugfs(struct scene *s)
{
	static const char *const files[] = { "summary", "regions", "sites", "staging" };

	for (size_t i = 0; i < COUNT(files); i++)
		if (!file_read(text(DEBUGFS "nmt/%d/%s", s->t->pid, files[i])))
			return -errno;
	return 0;
}

static int do_open(struct scene *s)
{
	const int fd = open(NMT_DEVICE, O_RDWR);

	return fd < 0 ? -errno : close(fd);
}

static int do_self(struct scene *s)
{
	return SELF(s->t, MALLOC, nmt_malloc_start)				?:
		       SELF(s->t, THREAD_TAG, nmt_thread_tag, .name = "thread") ?:
		       SELF(s->t, TAG, nmt_tag_range, .start = CODE + PAGE, .length = 1, .name = "tag") ?:
		       SELF(s->t, RECORD, nmt_block_record, .op = NMT_BLOCK_ALLOC, .address = DATA,
			    .length = 8);
}

static int do_block(struct scene *s)
{
	MUST(do_self(s));
	return TRY(BLOCK, nmt_block_info, .id = s->t->id, .address = DATA);
}

/* The target's own calls must work, whatever fails in the hooks. */
static int do_calls(struct scene *s)
{
	MUST(REMOTE(s->t, mmap, CODE + MIB, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, s->file));
	target_protect(s->t, CODE + PAGE, PAGE, PROT_NONE);
	s->thread = target_thread(s->t);
	return 0;
}

static int do_fork(struct scene *s)
{
	struct target *child = target_clone(s->t, 0);

	INSIST(child->id ? !*target_wrong(child) :
			   process_by_id(s->t->id).degraded & NMT_DEGRADED_CHILDREN);
	target_free(child);
	return 0;
}

/* A dynamic loader would only repeat do_calls() many times over. */
static int do_exec(struct scene *s)
{
	target_exec(s->t, "puppet-static");
	return 0;
}

static const struct step {
	const char *name;
	int (*run)(struct scene *scene);
	bool in_target;
} steps[] = {
	{ "open", do_open },	     { "detach and attach", do_attach },
	{ "describe", do_describe }, { "snapshot", do_snapshot },
	{ "events", do_events },     { "object", do_object },
	{ "table", do_table },	     { "probes", do_probes },
	{ "tag", do_tag },	     { "block", do_block },
	{ "debugfs", do_debugfs },   { "self", do_self, true },
	{ "calls", do_calls, true }, { "fork", do_fork, true },
	{ "exec", do_exec, true },   { "helper", do_helper },
};

static struct scene set_scene(void)
{
	struct scene s = { .file = stub_file() };

	s.t = target_tracked(NMT_ATTACH_FOLLOW);
	s.object = target_map_code(s.t, s.file, CODE);
	target_map_from(s.t, CODE, ADDRESS(s.t->box->data), 0, DATA);
	return s;
}

/* Returns whether there was an @nth allocation to fail. */
static bool play(const struct step *step, unsigned int nth)
{
	struct scene s = set_scene();
	const pid_t task = step->in_target ? s.t->pid : getpid();
	const char *fault;
	bool failed;
	int error;

	fail_nth(task, nth);
	error = step->run(&s);
	failed = has_failed(task);
	if (error && (!failed || (error != -ENOMEM && error != -EFAULT)))
		give_up("%s, failing allocation %u: %s", step->name, nth, strerror(-error));
	s.t->id = attach(s.t->pid, 0);
	target_map(s.t, DATA + GIB, PAGE, PROT_RW);
	fault = target_wrong(s.t);
	if (!*fault && s.t->view.process->repaired_bytes && !s.t->view.process->lost_events)
		fault = "something was lost without being counted";
	if (*fault)
		give_up("%s, after failing allocation %u: %s", step->name, nth, fault);
	if (s.thread)
		target_free(s.thread);
	target_free(s.t);
	close(s.file);
	MUST(name_helper(NULL));
	detach_all();
	MUST(device_open());
	return failed;
}

TEST_F(nmt, each_allocation_of_each_operation_fails_in_turn)
{
	aim_at_the_module();
	for (const struct step *step = steps; step < steps + COUNT(steps); step++) {
		unsigned int nth = 1;

		while (play(step, nth))
			ASSERT_GT(1000, ++nth);
		TH_LOG("%s: %u failures", step->name, nth - 1);
		EXPECT_LT(1, nth);
	}
}

/* No allocation fails that has this function of the kernel in its stack. */
static void spare_function(const char *name)
{
	static const char *const kinds[] = { "failslab", "fail_page_alloc" };
	char *symbols = file_read("/proc/kallsyms");
	const char *found = symbols ? strstr(symbols, text(" %s\n", name)) : NULL;
	__u64 start, end;

	INSIST(found);
	/* Each line is "ADDRESS TYPE NAME", in the order of the addresses. */
	start = strtoull(found - strlen("0123456789abcdef t"), NULL, 16);
	end = strtoull(strchr(found, '\n'), NULL, 16);
	INSIST(start && start < end);
	for (size_t i = 0; i < COUNT(kinds); i++) {
		setting_change(text(DEBUGFS "%s/reject-start", kinds[i]), text("%#llx", start));
		setting_change(text(DEBUGFS "%s/reject-end", kinds[i]), text("%#llx", end));
	}
	free(symbols);
}

static void fail_loading(struct __test_metadata *_metadata, unsigned int stride)
{
	unsigned int count = 0, refusals = 0;
	bool failed;

	device_close();
	ASSERT_EQ(0, module_unload());
	aim_at_the_module();
	/* When this fails, the kernel itself leaks the name of the new cache. */
	spare_function("sysfs_slab_add");
	do {
		int error;

		fail_nth(getpid(), 1 + stride * count++);
		error = module_load("");
		failed = has_failed(getpid());
		ASSERT_TRUE(failed || !error);
		refusals += !!error;
		if (!error)
			ASSERT_EQ(0, module_unload());
		ASSERT_EQ(-1, access(NMT_DEVICE, F_OK));
		ASSERT_EQ(-1, access(DEBUGFS "nmt", F_OK));
	} while (failed);
	TH_LOG("%u failures, of which %u refused the load", count - 1, refusals);
	EXPECT_LT(0, refusals);
}

/* Those that the module makes itself, or that the function which it calls does. */
TEST_F(nmt, each_near_allocation_of_loading_fails_in_turn)
{
	setting_change(DEBUGFS "failslab/stacktrace-depth", "5");
	setting_change(DEBUGFS "fail_page_alloc/stacktrace-depth", "5");
	fail_loading(_metadata, 1);
}

/* A load takes seconds, and sysfs and ftrace make hundreds of allocations for it. */
TEST_F(nmt, some_far_allocations_of_loading_fail)
{
	fail_loading(_metadata, env_number("NMT_LOAD_STRIDE", 17));
}

static void starve(const char *percent)
{
	setting_change(DEBUGFS "failslab/times", "-1");
	setting_change(DEBUGFS "failslab/probability", percent);
}

static void expect_recovery(struct __test_metadata *_metadata, struct target *t)
{
	ASSERT_FINE(target_wrong(t));
	EXPECT_EQ(!!t->view.process->lost_events,
		  !!(t->view.process->degraded & NMT_DEGRADED_LOST_EVENTS));
	EXPECT_TRUE(t->view.process->lost_events || !t->view.process->repaired_bytes);
	t->site = 1;
	target_map(t, DATA + GIB, PAGE, PROT_RW);
	ASSERT_FINE(target_wrong(t));
	EXPECT_EQ(1, target_site_number(t, view_region(&t->view, DATA + GIB)->commit_site));
}

TEST_F(nmt, one_process_cannot_allocate_in_its_hooks)
{
	struct target *t = target_tracked(NMT_ATTACH_FOLLOW), *bystander = target_tracked(0);

	aim_at_the_module();
	setting_change(DEBUGFS "failslab/task-filter", "Y");
	MUST(file_write(text("/proc/%d/make-it-fail", t->pid), "1"));
	starve("100");
	target_scatter(t, SPARE, 2000);
	target_churn(t, 1, 2, 500);
	target_scatter(bystander, SPARE, 200);
	target_wait(t);
	target_exit(target_clone(t, 0), 0);
	ASSERT_FINE(target_wrong(t));
	ASSERT_EXACT(bystander);
	machine_restore();
	expect_recovery(_metadata, t);
}

TEST_F(nmt, the_pools_run_dry)
{
	struct target *t = target_tracked(0);

	aim_at_the_module();
	starve("100");
	target_scatter(t, SPARE, 3000);
	machine_restore();
	EXPECT_LT(0, process_by_id(t->id).lost_events);
	/* No snapshot asks for this repair. Until it is done, committed is unknown. */
	EXPECT_TRUE(EVENTUALLY(process_by_id(t->id).committed != NMT_UNKNOWN));
	EXPECT_EQ(file_number(text("/proc/%d/status", t->pid), "VmSize:"),
		  process_by_id(t->id).reserved);
	expect_recovery(_metadata, t);
}

TEST_F(nmt, allocations_fail_at_random)
{
	struct target *t = target_tracked(0);

	aim_at_the_module();
	starve("30");
	target_churn(t, 1, 4, 3000);
	while (t->box->busy) {
		const int error = view_take(&t->view, t->id);

		ASSERT_TRUE(!error || error == -ENOMEM);
		ASSERT_FINE(error ? "" : view_inconsistent(&t->view));
		usleep(20000);
	}
	machine_restore();
	expect_recovery(_metadata, t);
}
